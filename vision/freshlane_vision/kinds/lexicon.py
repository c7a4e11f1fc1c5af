"""Loads the kinds, their varieties, and the words that qualify them, in nine languages.

The files in `data` are tables with `|` between the cells, and commas between synonyms. A final dot
marks till shorthand, and `+` the place where a compound may be written apart or turned round.
"""

import csv
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from freshlane_vision.kinds.tokens import fold

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "pl")
ANY_LANGUAGE = ""
COLOURS = frozenset({
    "red", "green", "yellow", "orange", "white", "black", "blue", "purple", "pink",
    "brown", "golden",
})  # fmt: skip

_DATA = Path(__file__).with_name("data")
# Qualifiers whose own name no till writes.
_HEADINGS = ("condition", "department", "filler")


class Role(StrEnum):
    """What a phrase says about a line."""

    KIND = "kind"
    MARK = "mark"
    """A word of a variety's name, such as "gala", which is the same in every language."""
    VISIBLE = "visible"
    """What a camera can see, such as a colour."""
    HIDDEN = "hidden"
    """What it cannot, such as origin or brand."""
    TRADE = "trade"
    """Size, grade or promotion, which is never part of an item's name."""
    ORGANIC = "organic"
    PIECE = "piece"
    WEIGHT = "weight"
    FILLER = "filler"


@dataclass(frozen=True)
class Phrase:
    """Words that stand for a kind or a qualifier. `meaning` is its English name."""

    words: tuple[str, ...]
    meaning: str
    role: Role
    language: str
    is_shorthand: bool = False


@dataclass(frozen=True)
class Variety:
    """A rule: a name of `parent` together with all of `marks` means `kind`.

    Where the two kinds are the same, the marks are what that kind usually looks like.
    """

    kind: str
    parent: str
    marks: tuple[str, ...]


class Lexicon:
    """The phrases and varieties, indexed for matching."""

    def __init__(self) -> None:
        roles = [(row, Role(row["role"])) for row in _rows("qualifiers")]
        fillers = {
            (phrase.language, *phrase.words)
            for row, role in roles
            if role == Role.FILLER
            for phrase in _phrases(row, row["qualifier"], role)
        }
        qualifiers = [
            phrase
            for row, role in roles
            for phrase in _phrases(
                row, row["qualifier"], role, fillers if role == Role.VISIBLE else None
            )
        ]
        self.varieties = [
            Variety(row["kind"], row["of"], tuple(marks.split()))
            for row in _rows("varieties")
            for marks in row["marks"].split(",")
        ]
        rows = [row for table in ("fruit", "vegetables", "nuts", "bakery") for row in _rows(table)]
        self.kinds = sorted({row["kind"] for row in rows} | {one.kind for one in self.varieties})
        names = [
            phrase for row in rows for phrase in _phrases(row, row["kind"], Role.KIND, fillers)
        ]
        marks = sorted({mark for variety in self.varieties for mark in variety.marks})
        self.phrases = [
            *names,
            *qualifiers,
            *(Phrase(_words(mark), mark, Role.MARK, ANY_LANGUAGE) for mark in marks),
        ]

        self.parents = {one.kind: one.parent for one in self.varieties if one.kind != one.parent}
        self.bakery = {row["kind"] for row in _rows("bakery")}
        self.fruit = {row["kind"] for row in _rows("fruit")}
        self.varieties_of: dict[str, list[Variety]] = defaultdict(list)
        # A variety's own name may stand beside its parent's, as in "Melone gialletto".
        by_name = [Variety(kind, parent, (kind,)) for kind, parent in self.parents.items()]
        for variety in [*self.varieties, *by_name]:
            if variety.marks:
                self.varieties_of[variety.parent].append(variety)
        # Under its rarest word alone, so that a common word brings few phrases to try.
        counts = Counter(word for phrase in self.phrases for word in phrase.words)
        self.phrases_with: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in self.phrases:
            self.phrases_with[min(phrase.words, key=counts.__getitem__)].append(phrase)

    def ancestry(self, kind: str) -> list[str]:
        """Return the kind, then the kind that it is a variety of, and so on."""
        return [kind, *(self.ancestry(self.parents[kind]) if kind in self.parents else ())]

    @functools.cache  # noqa: B019 - there is one lexicon.
    def marks_of(self, kind: str) -> frozenset[str]:
        """Return the meanings that add nothing to this kind: its marks, and its parents' names."""
        ancestry = self.ancestry(kind)
        marks = (mark for one in self.varieties if one.kind in ancestry for mark in one.marks)
        return frozenset([*ancestry, *marks])


@functools.cache
def lexicon() -> Lexicon:
    return Lexicon()


def _rows(table: str) -> list[dict[str, str]]:
    lines = (_DATA / f"{table}.csv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="|"))


def _phrases(
    row: dict[str, str], meaning: str, role: Role, fillers: set[tuple[str, ...]] | None = None
) -> Iterator[Phrase]:
    for language in LANGUAGES:
        is_a_word = language == "en" and meaning not in _HEADINGS
        names = [meaning if is_a_word else "", *row[language].split(",")]
        for name in filter(None, map(str.strip, names)):
            for form in dict.fromkeys([name.replace("+", ""), name]):
                kept = tuple(w for w in _words(form) if (language, w) not in (fillers or ()))
                words = kept if len(kept) > 1 else _words(form)
                yield Phrase(words, meaning, role, language, is_shorthand=name.endswith("."))


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", fold(name).replace("'s", "")))
