"""Matches a shop's names to kinds, and tells which of them a camera cannot tell apart."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from freshlane_vision.items import Item
from freshlane_vision.kinds.lexicon import LANGUAGES, lexicon
from freshlane_vision.kinds.parsing import Parse
from freshlane_vision.kinds.qualifying import KindMatch, QualifiedName, may_be_short_tag
from freshlane_vision.kinds.spelling import languages_of, may_be_visible
from freshlane_vision.kinds.tokens import Token, tokenize

_WEIGHT_OF_THE_LIST = 1.5
_KINDS_WITH_A_SHORT_TAG = 2
_KINDS_WITH_A_LONG_TAG = 6


def match_kinds(names: Sequence[str], groups: Sequence[str] | None = None) -> list[KindMatch]:
    """Match the names of one list. Together they show its language, and the shop's own tags."""
    written = [
        (unicodedata.normalize("NFC", name), unicodedata.normalize("NFC", group))
        for name, group in zip(names, groups or [""] * len(names), strict=True)
    ]
    tokens = {one: list(tokenize(" , ".join(one))) for one in dict.fromkeys(written)}
    votes = {one: _votes(tokens[one]) for one in tokens}
    totals = {language: sum(one[language] for one in votes.values()) for language in LANGUAGES}
    lines = {
        one: QualifiedName(one[0], Parse(tokens[one], _languages(votes[one], totals)))
        for one in tokens
    }
    tags = _tags(lines.values())
    matches = {one: line.match(tags) for one, line in lines.items()}
    return [matches[one] for one in written]


def _votes(tokens: Iterable[Token]) -> Counter[str]:
    """Count the words that each language knows."""
    return Counter(language for token in tokens for language in languages_of(token.written.lower()))


def _languages(votes: Counter[str], totals: dict[str, int]) -> frozenset[str]:
    """Return a name's likeliest languages, by its own words and by those of the whole list."""
    most = max(totals.values()) or 1
    scores = {one: votes[one] + _WEIGHT_OF_THE_LIST * (totals[one] / most) ** 2 for one in totals}
    best = max(scores.values())
    return frozenset(language for language, score in scores.items() if score == best)


def _tags(lines: Iterable[QualifiedName]) -> set[str]:
    """Return the shop's own tags, such as a supplier's initials or its own brand.

    They are unknown words that stand with too many different kinds to name a variety.
    """
    families, needed = defaultdict(set), {}
    for line in lines:
        for word in line.unknown_words() if line.kind else ():
            if word.token.is_word and word.text == word.token.text and len(word.text) > 1:
                families[word.text].add(lexicon().ancestry(line.kind)[-1])
                if may_be_short_tag(word, line):
                    needed[word.text] = _KINDS_WITH_A_SHORT_TAG
                elif not may_be_visible(word.text, line.parse.languages):
                    needed[word.text] = _KINDS_WITH_A_LONG_TAG
    # A long word that stands with fruit alone may be a product, such as yoghurt.
    return {
        word
        for word, count in needed.items()
        if len(families[word]) >= count
        and (count == _KINDS_WITH_A_SHORT_TAG or len(families[word] - lexicon().fruit) > 1)
    }


def with_kinds(items: Sequence[Item]) -> list[Item]:
    """Return the items with the kinds that their names match."""
    matches = match_kinds([item.name for item in items], [item.group or "" for item in items])
    return [
        item.model_copy(update={"kind": match.kind, "variety": match.variety})
        for item, match in zip(items, matches, strict=True)
    ]
