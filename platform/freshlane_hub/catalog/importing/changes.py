"""Works out what a file's lines change, and describes each change."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import Any

from freshlane_hub.catalog.importing.draft import Draft, DraftItem
from freshlane_hub.catalog.importing.entries import Entry
from freshlane_hub.catalog.importing.identities import Identities
from freshlane_hub.catalog.importing.lines import Line
from freshlane_hub.catalog.importing.results import ImportResult, ReadRow
from freshlane_hub.catalog.importing.variants import VariantChanges
from freshlane_hub.catalog.items import name_fields
from freshlane_hub.catalog.models import Item, Listing
from freshlane_vision.codes import code_key


class Changes:
    """Applies a file to a draft, and records each change in `result`.

    With a store, the codes are that store's and the items join its assortment. New items are the
    chain's if `share` is set.
    """

    def __init__(self, draft: Draft, result: ImportResult, *, share: bool) -> None:
        self._draft, self._result, self._share = draft, result, share
        self._lines_of: dict[DraftItem, list[Line]] = defaultdict(list)

    def apply(self, entries: Mapping[Line, Entry]) -> None:
        """Match each line to an item or add one, and give that its codes and details."""
        known, added = Identities(self._draft, entries), dict[str, DraftItem]()
        edits = {one: self._follow_its_lines(one, entry) for one, entry in known.changed.items()}
        known.match_the_rest()
        variants = VariantChanges(self._draft, entries, self._result)
        items = {}
        for line, entry in entries.items():
            if line not in known.items and entry.key not in added:
                added[entry.key] = self._add(entry)
            one = items[line] = known.items.get(line) or added[entry.key]
            self._lines_of[one].append(line)
            if self._draft.store and not one.listing:
                self._list(one, entry)
            variants.assign(line, one)
        twins = variants.add_organic_twins(items)
        variants.drop_standard_plus(self._lines_of)

        for one, lines in self._lines_of.items():
            if described := edits.get(one, []) + self._update(one, lines):
                one.is_edited = True
                if one.named.pk:
                    self._result.items_changed += 1
                    self._result.changes += described
        self._result.rows = [
            _read_row(line, code, entries[line], one, twins.get(code))
            for line, one in items.items()
            for code in line.codes or [""]
        ]

    def note_fallbacks(self) -> None:
        """Say which items have lost their last code in the store, and so have the chain's."""
        for one in self._draft.items:
            free = [code.value for code in one.chain_codes if code.key not in self._draft.holders]
            if free and one.is_recoded and not (one.codes or one.is_delisted):
                note = (
                    f"{one} is left with no code of its own, so has the chain's: {', '.join(free)}."
                )
                self._result.changes.insert(0, note)

    def delist_missing(self, keys: Set[str], articles: Set[str], *, even_most: bool) -> None:
        """Delist the items, and remove the codes, that the file lacks.

        `keys` are those of its codes, and `articles` of the article numbers that have no code.
        """
        held = (one.codes[key] for key, one in self._draft.holders.items())
        keys = keys | {
            code.key for code in held if code.article and code_key(code.article) in articles
        }
        listed = [one for one in self._draft.items if one.listing and one.listing.pk]
        gone = {
            one
            for one in listed
            if one not in self._lines_of and not any(key in keys for key in one.codes)
        }
        for one in listed:
            if one in gone:
                one.is_delisted = True
                self._result.items_delisted += 1
                self._result.changes.insert(0, f"Stop selling {one}.")
            elif any(key in keys for key in one.codes):
                for key in [key for key in one.codes if key not in keys]:
                    self._result.codes_removed += 1
                    self._result.changes.append(f"Take the code {one.codes[key].value} from {one}.")
                    self._draft.remove(key)
        if 2 * len(gone) > len(listed) and not even_most:
            self._result.refusal = (
                f"This would delist {len(gone)} of the store's {len(listed)} items. "
                "The file may be cut short, or another store's."
            )

    def _add(self, entry: Entry) -> DraftItem:
        is_shared = self._share and entry.key not in self._draft.shared_keys
        self._result.items_added += 1
        self._result.changes.append(f"Add the item {entry}.")
        return self._draft.add(
            Item(
                store=None if is_shared else self._draft.store,
                description=next(
                    (line.description for line in entry.matches if line.description), ""
                ),
                **name_fields(entry.name, entry.group),
                **_kind_of(entry),
            )
        )

    def _list(self, one: DraftItem, entry: Entry) -> None:
        rival = self._draft.by_key.get(entry.key)
        named = one.item if rival and rival.listing else entry
        one.listing = Listing(
            store=self._draft.store, item=one.item, **name_fields(named.name, named.group)
        )
        self._draft.by_key[one.listing.key] = one
        self._result.items_listed += 1
        same = f", as the chain's {one.item}" if one.item.key != one.listing.key else ""
        self._result.changes.append(f"Sell {one} in {one.listing.store.name}{same}.")

    def _follow_its_lines(self, one: DraftItem, entry: Entry) -> list[str]:
        """Give an item the name and kind of its lines, which have all changed.

        An item that other stores sell, or that has the chain's codes, changes only its name here.
        """
        if self._draft.store and not one.listing:
            return []
        edits, old = [], str(one)
        is_ours = bool(one.item.store_id) or (
            self._share and not (one.is_sold_elsewhere or one.chain_codes)
        )
        if old != str(entry) and self._draft.rename(
            one, entry.name, entry.group, for_the_chain=is_ours
        ):
            edits.append(f"Rename {old} to {entry}.")
        is_new_kind = (entry.match.kind, entry.twin_key) != (one.item.kind, one.twin_key)
        if is_ours and is_new_kind and (entry.twin_key or entry.chosen):
            self._draft.change_kind(one, **_kind_of(entry))
            edits.append(f"Change the kind of {one} to {entry.match.kind or 'none'}.")
        return edits

    def _update(self, one: DraftItem, lines: list[Line]) -> list[str]:
        """Take over the lines' plain words and sales, and keep a listing that a sale added."""
        edits, named = [], one.named
        description = next((line.description for line in lines if line.description), "")
        if description and description != (named.description or one.item.description):
            named.description = description
            edits.append(f"Describe {one} as {description}.")
        sold = [line.units_sold for line in lines if line.units_sold is not None]
        if sold and sum(sold) != named.units_sold:
            named.units_sold = sum(sold)
            edits.append(f"Note that {one} has sold {named.units_sold:,.0f}.")
        if one.listing and one.listing.added_at_till:
            one.listing.added_at_till = False
            edits.append(f"Keep {one}, which a sale added, in the assortment.")
        return edits


def _kind_of(entry: Entry) -> dict[str, Any]:
    match = entry.match
    return {"kind": match.kind, "variety": match.variety, "is_kind_a_guess": match.is_guess}


def _read_row(line: Line, code: str, entry: Entry, one: DraftItem, twin: str | None) -> ReadRow:
    match, variant = entry.matches[line], one.codes.get(code_key(code))
    kind = one.item.kind
    return ReadRow(
        **dict(line.where),
        code=code or None,
        name=str(line),
        item=str(one),
        kind=kind or None,
        variety=one.item.variety,
        is_doubtful=not kind or (match.is_doubtful and kind == match.kind),
        organic=bool(variant and variant.organic),
        organic_twin=twin,
    )
