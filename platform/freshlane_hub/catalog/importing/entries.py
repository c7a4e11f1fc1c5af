"""Groups a file's lines into entries: the lines that a camera cannot tell apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from freshlane_hub.catalog.importing.lines import Line
from freshlane_hub.catalog.items import checked_kind
from freshlane_hub.errors import RefusedError
from freshlane_vision.codes import organic_twin
from freshlane_vision.items import item_key, name_key
from freshlane_vision.kinds.matching import match_kinds
from freshlane_vision.kinds.qualifying import KindMatch

TwinKey = tuple[str, frozenset[str]]
"""A kind and the words of a variety. Lines and items with the same one look the same."""


def twin_key(kind: str, variety: str, *, is_guess: bool) -> TwinKey | None:
    return (kind, frozenset(variety.split())) if kind and not is_guess else None


@dataclass(eq=False)
class Entry:
    """The lines that make one item, with the match of each."""

    matches: dict[Line, KindMatch] = field(default_factory=dict)
    chosen: set[Line] = field(default_factory=set)
    """Those whose kind a person chose."""
    name: str = ""
    group: str = ""

    def __str__(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name

    @property
    def key(self) -> str:
        return item_key(self.name, self.group)

    @property
    def match(self) -> KindMatch:
        return next(iter(self.matches.values()))

    @property
    def twin_key(self) -> TwinKey | None:
        return twin_key(self.match.kind, self.match.variety, is_guess=self.match.is_guess)


def group_lines(lines: Sequence[Line], kinds: Mapping[str, str]) -> dict[Line, Entry]:
    """Return each line's entry. `kinds` has those that a person chose, by the line's name."""
    if unknown := kinds.keys() - set(map(str, lines)):
        raise RefusedError(f"A kind was chosen for {min(unknown)!r}, but no line has that name.")
    found = match_kinds([line.name for line in lines], [line.group for line in lines])
    matches = {
        line: _with_known_kind(line, match, kinds) for line, match in zip(lines, found, strict=True)
    }
    conventional = {organic_twin(code): line for line in lines for code in line.codes}

    by_identity: dict[object, Entry] = {}
    entries = {}
    for line, match in matches.items():
        # An organic PLU joins the line of the conventional one, whatever else its name says.
        twins = (conventional[code] for code in line.codes if code in conventional)
        leader = next((one for one in twins if names_match(str(one), str(line))), line)
        if str(line) in kinds or line.kind is not None:
            leader = line
        entry = entries[line] = by_identity.setdefault(_identity(leader, matches[leader]), Entry())
        entry.matches[line] = match if leader is line else replace(matches[leader], is_organic=True)
        if str(line) in kinds:
            entry.chosen.add(line)

    # No entry's shortened name may be the whole name of another's line.
    owners = {
        item_key(line.name, line.group): entry
        for line, entry in entries.items()
        if line not in entry.chosen
    }
    for entry in sorted(by_identity.values(), key=lambda one: len(one.chosen) == len(one.matches)):
        _give_name(entry, owners)
        owners[entry.key] = entry
    return entries


def _with_known_kind(line: Line, match: KindMatch, kinds: Mapping[str, str]) -> KindMatch:
    """Put a person's choice, or the kind in an export, in place of the match."""
    if str(line) in kinds:
        kind = checked_kind(kinds[str(line)])
        match = replace(match, kind=kind, variety="", is_guess=False, is_doubtful=False)
        return match if kind else replace(match, name=line.name, bare_name=line.name)
    if line.kind is None:
        return match
    if line.kind != match.kind:
        match = replace(match, kind=line.kind, variety="")
    return replace(match, name=line.name, bare_name=line.name, is_guess=False, is_doubtful=False)


def _identity(line: Line, match: KindMatch) -> object:
    key = twin_key(match.kind, match.variety, is_guess=match.is_guess)
    return key if key and line.kind is None else item_key(match.bare_name, line.group)


def _give_name(entry: Entry, owners: Mapping[str, Entry]) -> None:
    """Name an entry by its plainest line. The brand or origin stays only if all lines have it."""
    lines = [line for line in entry.matches if line not in entry.chosen] or list(entry.matches)
    lines.sort(
        key=lambda line: (
            entry.matches[line].is_doubtful,
            "." in entry.matches[line].bare_name,
            len(re.findall(r"\w+", str(line))),
        )
    )
    is_one_name = len({name_key(entry.matches[line].name) for line in lines}) == 1
    names = [
        (entry.matches[line].name if is_one_name else entry.matches[line].bare_name, line.group)
        for line in lines
    ]
    # Its lines' whole names are a fallback, for when another entry has the plain one.
    options = [
        *names,
        *((one.name, one.group) for one in lines),
    ]
    entry.name, entry.group = next(
        (one for one in options if owners.get(item_key(*one), entry) is entry), options[0]
    )


def names_match(first: str, second: str) -> bool:
    """Return whether all the words of one name are in the other.

    "Gala" and "Apple/Gala" match in this way. "Apple/Gala" and "Apple/Fuji" do not.
    """

    def is_within(ours: set[str], theirs: set[str]) -> bool:
        # A word's start is enough: "kiwi" is in "kiwifruit".
        return all(
            any(word[:4] == other[:4] and (word in other or other in word) for other in theirs)
            for word in ours
        )

    ours, theirs = _words(first), _words(second)
    return bool(ours and theirs) and (is_within(ours, theirs) or is_within(theirs, ours))


def _words(name: str) -> set[str]:
    """Return a name's words, without plural endings."""
    return {word.rstrip("es") for word in re.findall(r"\w+", name_key(name))}
