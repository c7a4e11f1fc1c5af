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
    """Matches lines to items: by what an earlier import left, then by name, code and kind.

    `items` has the item of each line that has one. `renamed` are the lines that an item's article
    number or a person's choice of kind shows to have changed.
    """

    def __init__(self, draft: Draft, entries: Mapping[Line, Entry]) -> None:
        self._draft, self._entries = draft, entries
        self._file_keys = {entry.key for entry in entries.values()}
        self._by_article = {
            code_key(code.article): one
            for one in draft.items
            for code in one.codes.values()
            if code.article
        }
        self._by_twin_key: dict[TwinKey | None, list[DraftItem]] = defaultdict(list)
        for one in sorted(draft.items, key=lambda one: (not one.listing, not one.item.store_id)):
            self._by_twin_key[one.twin_key].append(one)

        self.items: dict[Line, DraftItem] = {}
        self.renamed: dict[Line, DraftItem] = {}
        self._follow_earlier_imports()
        for find in (self._with_its_twins, self._by_name, self._by_code, self._by_kind):
            self._claimed = {one: entries[line] for line, one in self.items.items()}
            for entry in dict.fromkeys(entries.values()):
                find(entry)

    def _follow_earlier_imports(self) -> None:
        """Keep each line with its item, so that a feed undoes nothing that a manager arranged."""
        changed = {}
        for line, entry in self._entries.items():
            one = self._unchanged_holder(line)
            if one and (line not in entry.chosen or _is_same_kind(one, entry)):
                self.items[line] = one
            elif one := one or self._by_article.get(code_key(line.details.get("article") or "-")):
                changed[line] = one
        steady = set(self.items.values())
        lines_of = defaultdict(list)
        for line, one in changed.items():
            lines_of[one].append(line)
        for one, lines in lines_of.items():
            same = [
                line
                for line in lines
                if self._entries[line].twin_key == one.twin_key and one.twin_key
            ]
            # A line that became something else leaves, if the item goes on without it.
            heir = self._entries[(same or lines)[0]]
            for line in lines:
                entry = self._entries[line]
                joins_another = (
                    line in entry.chosen and entry.twin_key and self._by_twin_key[entry.twin_key]
                )
                if one in steady:
                    if line in same or (entry.twin_key is None and line not in entry.chosen):
                        self.items[line] = one
                elif entry is heir and not joins_another:
                    self.items[line] = self.renamed[line] = one

    def _unchanged_holder(self, line: Line) -> DraftItem | None:
        """Return the item that has one of the line's codes under the same name."""
        for key in map(code_key, line.codes):
            if one := self._draft.holders.get(key):
                label = one.codes[key].label
                if (
                    label
                    and name_key(label) == name_key(line.label)
                    and self._is_in_its_group(line, one)
                ):
                    return one
                if not label and one.named.key == item_key(line.name, line.group):
                    return one
        return None

    def _is_in_its_group(self, line: Line, one: DraftItem) -> bool:
        """Return false for "Pepper/Red" where the item is "Onion/Red", whose label is the same."""
        return not (line.group and one.named.group) or _are_related(one, self._entries[line])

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
        aliases = (
            f"{line.group} {alias}"
            for line in entry.matches
            for alias in line.aliases
            if name_key(alias)
        )
        names = [str(entry), *aliases]
        for line in entry.matches:
            for key in map(code_key, line.codes) if line not in self.items else ():
                one = self._draft.holders.get(key) or self._draft.in_the_chain.get(key)
                if not one or one.named.key in self._file_keys or line in entry.chosen:
                    continue
                # The chain's Plum keeps the codes of black and red plums. A store gets two items.
                is_free = self._claimed.get(one, entry) is entry or not self._draft.store
                is_named = any(names_match(str(one), name) for name in names) and _are_related(
                    one, entry
                )
                if is_free and (is_named or (entry.twin_key and entry.twin_key == one.twin_key)):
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
