"""Finds the item that each line of a file already is, if the catalogue has one."""

from collections import defaultdict
from collections.abc import Mapping

from freshlane_hub.catalog.importing.draft import Draft, DraftItem
from freshlane_hub.catalog.importing.entries import Entry, TwinKey, names_match
from freshlane_hub.catalog.importing.lines import Line
from freshlane_vision.codes import code_key
from freshlane_vision.items import item_key, name_key
from freshlane_vision.kinds.lexicon import lexicon


class Identities:
    """Matches lines to items, in two steps.

    First, each line stays where an earlier import left it, so that a feed undoes nothing that a
    manager arranged. `changed` has the items whose every line has a new name or kind. Once they are
    renamed, `match_the_rest` goes by name, code and kind. `items` has each line's item.
    """

    def __init__(self, draft: Draft, entries: Mapping[Line, Entry]) -> None:
        self._draft, self._entries = draft, entries
        self._file_keys = {entry.key for entry in entries.values()}
        self._by_key = {code.key: (one, code) for one, code in draft.known_codes}
        self._by_article = {
            code_key(code.article): one for one, code in draft.known_codes if code.article
        }
        self._by_twin_key: dict[TwinKey | None, list[DraftItem]] = defaultdict(list)
        for one in sorted(draft.items, key=lambda one: (not one.listing, not one.item.store_id)):
            self._by_twin_key[one.twin_key].append(one)

        self.items: dict[Line, DraftItem] = {}
        self.changed: dict[DraftItem, Entry] = {}
        altered = defaultdict(list)
        for line, entry in entries.items():
            holder = self._holder_under_its_name(line)
            if holder and (line not in entry.chosen or _is_same_kind(holder, entry)):
                self.items[line] = holder
            elif holder := holder or self._holder_of_its_article(line):
                altered[holder].append(line)
        steady = set(self.items.values())
        for one, lines in altered.items():
            self.items |= dict.fromkeys(self._staying(one, lines, is_steady=one in steady), one)

    def match_the_rest(self) -> None:
        for find in (self._with_its_twins, self._by_name, self._by_code, self._by_kind):
            self._claimed = {one: self._entries[line] for line, one in self.items.items()}
            for entry in dict.fromkeys(self._entries.values()):
                find(entry)

    def _holder_under_its_name(self, line: Line) -> DraftItem | None:
        """Return the item that has one of the line's codes under the same name."""
        for one, code in filter(None, map(self._by_key.get, map(code_key, line.codes))):
            if not code.label:
                is_same = one.named.key == item_key(line.name, line.group)
            else:
                # A label has no group, so Pepper/Red and Onion/Red have the same.
                is_other = (
                    line.group and one.named.group and not _are_related(one, self._entries[line])
                )
                is_same = name_key(code.label) == name_key(line.label) and not is_other
            if is_same and self._can_be_listed(one):
                return one
        return None

    def _holder_of_its_article(self, line: Line) -> DraftItem | None:
        """Return the item that has the line's article number, unless that is now other produce."""
        article = line.details.get("article")
        one = self._by_article.get(code_key(article)) if article else None
        is_same = one and self._can_be_listed(one) and _are_related(one, self._entries[line])
        return one if is_same else None

    def _can_be_listed(self, one: DraftItem) -> bool:
        """Return false for an unsold item whose name is another's, as after it was kept apart."""
        return bool(one.listing) or self._draft.by_key.get(one.item.key, one) is one

    def _staying(self, one: DraftItem, lines: list[Line], *, is_steady: bool) -> list[Line]:
        """Return which of an item's altered lines stay with it. A steady item has other lines."""
        entries = {line: self._entries[line] for line in lines}
        same = [line for line in lines if one.twin_key and entries[line].twin_key == one.twin_key]
        if is_steady:
            vague = [
                line
                for line, entry in entries.items()
                if not (entry.twin_key or line in entry.chosen)
            ]
            return same + vague
        heir = entries[(same or lines)[0]]
        if heir.chosen and heir.twin_key and not same and self._by_twin_key[heir.twin_key]:
            return []  # A person has put it with another item.
        self.changed[one] = heir
        return [line for line in lines if entries[line] is heir]

    def _with_its_twins(self, entry: Entry) -> None:
        if one := next((self.items[line] for line in entry.matches if line in self.items), None):
            self._claim(entry, one)

    def _by_name(self, entry: Entry) -> None:
        one = self._draft.by_key.get(entry.key)
        # A Spanish store's Pepino is not the Pepino that a German one shared.
        if one and (one.listing or one.item.store == self._draft.store or _are_related(one, entry)):
            self._claim(entry, one)

    def _by_code(self, entry: Entry) -> None:
        """Match "Apples/Cripps Pink" with Pink Lady's code to the Pink Lady that is there."""
        aliases = [
            f"{line.group} {alias}"
            for line in entry.matches
            for alias in line.aliases
            if name_key(alias)
        ]
        for line in entry.matches.keys() - self.items.keys() - entry.chosen:
            for one, code in filter(None, map(self._by_key.get, map(code_key, line.codes))):
                # The chain's Plum, typed by hand, keeps the codes of black and red plums.
                is_broad = not (self._draft.store or code.label) and _are_related(one, entry)
                is_of_its_kind = (
                    not (one.twin_key and entry.twin_key) or one.item.kind == entry.match.kind
                )
                is_named = any(names_match(str(one), name) for name in (str(entry), *aliases))
                is_twin = entry.twin_key and entry.twin_key == one.twin_key
                if (
                    (is_twin or (is_named and (is_of_its_kind or is_broad)))
                    and (is_broad or self._claimed.get(one, entry) is entry)
                    and one.named.key not in self._file_keys
                    and self._can_be_listed(one)
                ):
                    self.items[line], self._claimed[one] = one, entry
        self._with_its_twins(entry)

    def _by_kind(self, entry: Entry) -> None:
        twins = self._by_twin_key[entry.twin_key] if entry.twin_key else ()
        is_exported = next(iter(entry.matches)).kind is not None
        one = next((one for one in twins if one not in self._claimed), None)
        if one and not (is_exported and one.listing):
            self._claim(entry, one)

    def _claim(self, entry: Entry, one: DraftItem) -> None:
        for line in entry.matches:
            if line in self._entries and line not in self.items:
                self.items[line], self._claimed[one] = one, entry


def _is_same_kind(one: DraftItem, entry: Entry) -> bool:
    return (one.item.kind, one.twin_key) == (entry.match.kind, entry.twin_key)


def _are_related(one: DraftItem, entry: Entry) -> bool:
    """Return whether both are of one family, or the kind of either is not known."""
    if not (one.twin_key and entry.twin_key):
        return True
    return lexicon().ancestry(one.item.kind)[-1] == lexicon().ancestry(entry.match.kind)[-1]
