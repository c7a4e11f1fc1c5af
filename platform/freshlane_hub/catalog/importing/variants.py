"""Gives each line's codes to its item, with their labels, prices and organic twins."""

from collections.abc import Iterable, Mapping
from typing import Any

from freshlane_hub.catalog.importing.draft import Draft, DraftItem
from freshlane_hub.catalog.importing.entries import Entry
from freshlane_hub.catalog.importing.lines import Line
from freshlane_hub.catalog.importing.numbering import uses_standard_plus
from freshlane_hub.catalog.importing.results import ImportResult
from freshlane_hub.catalog.models import MAX_LABEL_LENGTH, VARIANT_FIELDS, Code
from freshlane_vision.codes import code_key, is_organic_plu, organic_twin
from freshlane_vision.items import name_key

# A file with one of these is an export of what the till sells, so it lacks no code.
_OF_A_TILL = {"article", "organic"}


class VariantChanges:
    """Changes a draft's codes, and records each change in `result`."""

    def __init__(self, draft: Draft, entries: Mapping[Line, Entry], result: ImportResult) -> None:
        self._draft, self._entries, self._result = draft, entries, result
        self._file_keys = {code_key(code) for line in entries for code in line.codes}
        self._assigned = set[str]()
        coded = [(code, entry.match.kind) for line, entry in entries.items() for code in line.codes]
        # What earlier files brought counts too, since a night's changes may be a single line.
        earlier = [
            (key, one.item.kind)
            for key, one in draft.holders.items()
            if one.codes[key].label and key not in self._file_keys
        ]
        # The standard has no organic line among the conventional codes.
        has_own_organic_codes = any(
            entry.matches[line].is_organic and line.codes and all(map(organic_twin, line.codes))
            for line, entry in entries.items()
        )
        self._is_standard = uses_standard_plus(coded + earlier) and not has_own_organic_codes

    def assign(self, line: Line, one: DraftItem) -> None:
        """Give a line's codes to its item. A code's organic twin goes where the code goes."""
        for code in line.codes:
            key = code_key(code)
            if key in self._assigned:
                continue
            self._assigned.add(key)
            holder, twin = self._draft.holders.get(key), organic_twin(code) or ""
            before = one.codes[key].details if holder is one else {}
            self._give(one, Code(value=code, key=key, **before | self._details(line, code, before)))
            if (
                holder
                and holder is not one
                and twin in holder.codes
                and twin not in self._file_keys
            ):
                self._give(one, _twin_of(one.codes[key], one))

    def add_organic_twins(self, items: Mapping[Line, DraftItem]) -> dict[str, str]:
        """Add the twin of each standard PLU that lacks one, and return the twins by code."""
        twins = {}
        for line, one in items.items():
            may_lack_twins = self._is_standard and not _OF_A_TILL & line.details.keys()
            for code in filter(organic_twin, line.codes) if may_lack_twins else ():
                if (variant := one.codes.get(code)) and not variant.organic:
                    twin = _twin_of(variant, one)
                    twins[code] = twin.key
                    if (
                        twin.key not in self._file_keys
                        and self._draft.holders.get(twin.key, one) is one
                    ):
                        self._give(one, twin)
        return twins

    def drop_standard_plus(self, items: Iterable[DraftItem]) -> None:
        """Take the chain's standard PLUs from the items of a store that has its own numbering."""
        for one in () if self._is_standard else items:
            if inherited := [code for code in one.codes.values() if code in one.chain_codes]:
                is_unused = all(
                    organic_twin(code.key.removeprefix("9")) and code.key not in self._file_keys
                    for code in inherited
                )
                for code in inherited if is_unused and len(one.codes) > len(inherited) else ():
                    self._result.codes_removed += 1
                    self._result.changes.append(f"Take the chain's code {code.value} from {one}.")
                    self._draft.remove(code.key)

    def _details(self, line: Line, code: str, before: Mapping[str, Any]) -> dict[str, Any]:
        """Return what the line says of a code: in its columns, or else in its name."""
        match, details = self._entries[line].matches[line], dict(line.details)
        if line.kind is not None:
            return details
        stated = {name: details.pop(name, None) for name in ("organic", "unit")}
        # The name is read only when it changes, so that it does not overrule a manager's edit.
        if details["label"] != before.get("label"):
            by_code = self._is_standard if is_organic_plu(code) else None
            details["organic"] = match.is_organic or by_code
            details["unit"] = match.unit or line.sheet_unit or before.get("unit", "")
        return details | {name: value for name, value in stated.items() if value not in (None, "")}

    def _give(self, one: DraftItem, code: Code) -> None:
        holder, changes = self._draft.holders.get(code.key), self._result.changes
        if holder is None:
            self._result.codes_added += 1
            changes.append(f"Give {one} the code {code.value}.")
        elif holder is not one:
            self._result.codes_moved += 1
            changes.insert(0, f"Move the code {code.value} from {holder} to {one}.")
        elif edits := _differences(one.codes[code.key], code, one):
            self._result.codes_changed += 1
            changes.append(f"Update {code.value} of {one} ({'; '.join(edits)}).")
        else:
            return
        self._draft.give(one, code)


def _twin_of(code: Code, one: DraftItem) -> Code:
    """Return a code's organic twin. One that the item has already keeps its details."""
    key = organic_twin(code.key) or ""
    label = f"Organic {code.label}"[:MAX_LABEL_LENGTH] if code.label else ""
    known = one.codes[key].details if key in one.codes else {}
    return Code(value=key, key=key, **{"label": label, "organic": True, "unit": code.unit} | known)


def _differences(old: Code, new: Code, one: DraftItem) -> list[str]:
    before, after = old.details, new.details
    if "label" not in before and name_key(new.label) == name_key(one.named.name):
        after.pop("label", None)
    return [
        f"{name.removesuffix('_g')}: {before.get(name, 'none')} → {after.get(name, 'none')}"
        for name in VARIANT_FIELDS
        if before.get(name) != after.get(name)
    ]
