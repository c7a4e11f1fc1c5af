"""Parses a spreadsheet's rows into items, each with the codes of its sizes and organic form."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field

from pydantic import BaseModel

from freshlane_hub.catalog.importing.sheets import Row
from freshlane_vision.items import MAX_NAME_LENGTH, Item, code_key, item_key, name_key, name_problem

_SIZE_OR_ORGANIC = r"(?:extra large|small|medium|large|organic)"
_QUALIFIED = re.compile(
    rf"^(?:{_SIZE_OR_ORGANIC} )+|(?:,? (?:- )?{_SIZE_OR_ORGANIC}| \({_SIZE_OR_ORGANIC}\))+$", re.I
)
_PLACEHOLDER = re.compile(r"retailer[ -]assigned", re.I)
_PARENTHESES = re.compile(r" ?\([^()]*\)| \(.*(?= \S+$)")
_TOTAL = re.compile(r"(grand |sub ?)?totals?\b|sum$", re.I)
_MAX_DESCRIPTION = 200


class ReadRow(BaseModel):
    """One code that was read from the file, and the item that it was taken to mean."""

    row: int
    code: str | None
    name: str
    """The name as it is written in the file."""
    item: str
    organic_twin: str | None = None


class Rejection(BaseModel):
    """A row that was not imported, and why. A note or a total does not stop the import."""

    row: int
    reason: str
    stops_the_import: bool = True


@dataclass
class Entries:
    """The items that a file describes, with its accepted and rejected rows."""

    items: dict[str, Item] = field(default_factory=dict)
    """The items by key, each with the codes that the file gives it."""
    aliases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The other names that the file gives each item, by its key."""
    rows: list[ReadRow] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)


class _RowError(Exception):
    """A row cannot be imported. The message says why."""

    pass


def group_rows(rows: list[Row]) -> Entries:
    """Group rows into items. A row with an organic PLU joins the item of the conventional one."""
    entries = Entries()
    read = []
    for row in rows:
        if reason := _reason_to_skip(row):
            entries.rejected.append(
                Rejection(row=row.number, reason=reason, stops_the_import=False)
            )
            continue
        try:
            read.append(
                (row, _parse_item(row), [code for cell in row.codes for code in _parse_codes(cell)])
            )
        except _RowError as error:
            entries.rejected.append(Rejection(row=row.number, reason=str(error)))

    conventional = {organic_twin(code): item for _, item, codes in read for code in codes}
    owners: dict[str, tuple[str, int]] = {}
    for row, row_item, codes in read:
        twins = (conventional[code] for code in codes if code in conventional)
        item = next((twin for twin in twins if names_match(str(twin), str(row_item))), row_item)
        item = entries.items.setdefault(item.id, item)
        aliases = filter(_words, row.aliases)  # A dash for "none" would match any name.
        entries.aliases[item.id].update(f"{item.group or ''} {alias}" for alias in aliases)
        written = f"{row.group}/{row.name}" if row.group and row.name else row.name or row.group
        if not codes:
            entries.rows.append(ReadRow(row=row.number, code=None, name=written, item=str(item)))
        for code in codes:
            owner, first_row = owners.setdefault(code_key(code), (item.id, row.number))
            if owner != item.id:
                other = entries.items[owner]
                reason = f"The code {code} is {item} here, but {other} in row {first_row}."
                entries.rejected.append(Rejection(row=row.number, reason=reason))
            elif code_key(code) not in map(code_key, item.codes):
                item = entries.items[item.id] = item.model_copy(
                    update={"codes": (*item.codes, code)}
                )
                entries.rows.append(
                    ReadRow(
                        row=row.number,
                        code=code,
                        name=written,
                        item=str(item),
                        organic_twin=organic_twin(code),
                    )
                )
    entries.rejected.sort(key=lambda rejection: rejection.row)
    return entries


def organic_twin(code: str) -> str | None:
    """Return the organic form of a conventional PLU (3000 to 4999): the same with a leading 9."""
    return f"9{code}" if re.fullmatch(r"[34][0-9]{3}", code) else None


def _words(name: str) -> set[str]:
    """Return a name's words, without plural endings."""
    return {word.rstrip("es") for word in re.findall(r"\w+", name_key(name))}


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

    return is_within(_words(first), _words(second)) or is_within(_words(second), _words(first))


def _reason_to_skip(row: Row) -> str | None:
    """Return why a row is skipped as not being an item, or None if it is one."""
    if _PLACEHOLDER.search(f"{row.name} {row.group}"):
        return "A placeholder: each chain gives this code its own meaning."
    if any(_TOTAL.match(cell) for cell in (*row.codes, row.name)):
        return "A total, not an item."
    if not (row.name or row.group) and not any(re.match(r"[\d\s.,]+$", cell) for cell in row.codes):
        return "A note, not an item."
    if not (row.codes or row.is_from_an_export):
        return "It has no code, so it may be a heading. If it is an item, teach it by its name."
    return None


def _parse_item(row: Row) -> Item:
    """Return the item that a row names, without words for size or organic."""
    if row.has_stray_cells:
        raise _RowError(
            "It has more cells than there are headings. Put a name with a comma in quotes."
        )
    # Code lists write their commodities in capitals.
    group = row.group.capitalize() if row.group.isupper() else row.group
    name, group = (row.name, group) if row.name else (group, "")
    if len(name) > MAX_NAME_LENGTH:
        name = _PARENTHESES.sub("", name) if not group else name.partition(" (")[0]
    name = unicodedata.normalize("NFC", _QUALIFIED.sub("", name) or name)
    for word in (name, group) if group else (name,):
        if problem := name_problem(word):
            raise _RowError(f"Its name cannot be used: {problem}.")
    if len(row.description) > _MAX_DESCRIPTION or "\0" in row.description:
        raise _RowError(f"Its plain words are not text of up to {_MAX_DESCRIPTION} characters.")
    return Item(
        id=item_key(name, group), name=name, group=group or None, description=row.description
    )


def _parse_codes(cell: str) -> list[str]:
    """Return the PLUs and GTINs in one cell."""
    text = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d[.,]?\d*e\+?\d+", text, re.I):
        raise _RowError(f"A spreadsheet has rounded the code to {cell}. Format the column as text.")
    if re.fullmatch(r"\d{1,3}([., '\u2019]\d{3})+([.,]0{1,2})?", text):
        raise _RowError(f"The code {cell} is written as an amount. Write it without separators.")
    codes = re.split(r"[ ,;/]+", re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text))
    shortest = 1 if len(codes) == 1 else 4
    if not all(re.fullmatch(rf"[0-9]{{{shortest},64}}", code) for code in codes):
        raise _RowError(f"{cell!r} is not a PLU or a GTIN, which are digits only.")
    # A GTIN's leading zeros are part of it. A PLU's are a till's padding.
    return [code_key(code) if len(code_key(code)) <= 5 else code for code in codes]
