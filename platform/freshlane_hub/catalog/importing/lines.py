"""Parses a table's rows into lines: a name, its codes, and what the file says of them."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain
from typing import Any

from freshlane_hub.catalog.importing import values
from freshlane_hub.catalog.importing.results import Placed, Rejection
from freshlane_hub.catalog.importing.tables import Row
from freshlane_hub.catalog.importing.values import CellError
from freshlane_hub.catalog.models import MAX_LABEL_LENGTH
from freshlane_vision.items import MAX_NAME_LENGTH, name_problem
from freshlane_vision.kinds.lexicon import lexicon
from freshlane_vision.kinds.matching import match_kinds

_PLACEHOLDER = re.compile(r"retailer[ -]assigned", re.I)
_PARENTHESES = re.compile(r" ?\([^()]*\)| \(.*(?= \S+$)")
_TOTAL = re.compile(
    r"(grand |sub ?)?totals?\b|(sum|summe|gesamt|totale|totaal|summa|totalt|razem|suma):?$", re.I
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]{3,8}[!?])")
_PER_100_G = re.compile(r"/(per |pro |je )? ?(100 ?gr?|hg)\b", re.I)
_MAX_DESCRIPTION = 200
_MAX_TARE_G = 100_000


@dataclass(frozen=True, eq=False)
class Line:
    """One row that names an item."""

    where: Placed
    name: str
    group: str
    codes: list[str]
    details: dict[str, Any]
    """The fields of its variants that the file has a column for, even where a cell is blank."""
    sheet_unit: str
    """The unit of sale that its sheet's title names, if any."""
    description: str
    aliases: list[str]
    units_sold: float | None
    kind: str | None
    """Set if Freshlane exported the file, whose names and kinds are then taken as they are."""

    def __str__(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name

    @property
    def label(self) -> str:
        return str(self.details["label"])


def parse_lines(rows: list[Row]) -> tuple[list[Line], list[Rejection]]:
    """Return the rows that name an item, and the reason for each other."""
    titles = list(dict.fromkeys(row.sheet for row in rows))
    units = {title: match.unit for title, match in zip(titles, match_kinds(titles), strict=True)}
    mark = values.decimal_mark_of(
        row[field] for row in rows for field in ("price", "tare", "units_sold")
    )
    lines, rejected = [], []
    for row in rows:
        where = Placed(row=row.number, sheet=row.sheet if len(titles) > 1 else "")
        try:
            if reason := _reason_to_skip(row):
                rejected.append(Rejection(**dict(where), reason=reason, stops_the_import=False))
            else:
                lines.append(
                    _parse_line(row, where, sheet_unit=units[row.sheet], decimal_mark=mark)
                )
        except CellError as error:
            rejected.append(Rejection(**dict(where), reason=str(error)))
    return lines, rejected


def _code_cells(row: Row) -> list[str]:
    """Return the row's codes as written. In a file without any, its article number serves."""
    return row.cells["code"] if "code" in row.cells else row.cells["article"]


def _reason_to_skip(row: Row) -> str | None:
    """Return why a row is skipped as not being an item, or None if it is one."""
    codes, name = _code_cells(row), row["name"]
    if _PLACEHOLDER.search(f"{name} {row['group']}"):
        return "A placeholder: each chain gives this code its own meaning."
    if any(_TOTAL.match(cell) for cell in (*codes, name, row["article"])):
        return "A total, not an item."
    if not (name or row["group"]) and not any(re.match(r"[\d\s.,]+$", cell) for cell in codes):
        return "A note, not an item."
    if not (codes or "description" in row.cells):
        return "It has no code, so it may be a heading. If it is an item, teach it by its name."
    return None


def _parse_line(row: Row, where: Placed, *, sheet_unit: str, decimal_mark: str) -> Line:
    if row.has_stray_cells:
        raise CellError(
            "It has more cells than there are headings. Put a name with a comma in quotes."
        )
    if error := next(filter(_SPREADSHEET_ERROR.fullmatch, chain(*row.cells.values())), None):
        raise CellError(f"It holds a spreadsheet's error, {error}.")
    is_exported = {"description", "kind", "label"} <= row.cells.keys()
    name, group = _parse_name(row, is_exported)
    for field, limit in (("description", _MAX_DESCRIPTION), ("label", MAX_LABEL_LENGTH)):
        if len(row[field]) > limit or "\0" in row[field]:
            raise CellError(
                f"Its {row.headings[field] or field} is not text of up to {limit} characters."
            )
    if row["kind"] and row["kind"].lower() not in lexicon().kinds:
        raise CellError(f"{row['kind']!r} is not on the list of kinds.")

    details = _parse_details(row, decimal_mark)
    size = row["size"] if row["size"].isprintable() and row["size"].lower() != "all sizes" else ""
    details["label"] = row["label"] or (
        "" if is_exported else f"{name} {size}".strip()[:MAX_LABEL_LENGTH]
    )
    if "code" in row.cells or row["article"].isdecimal():
        codes = [code for cell in _code_cells(row) for code in values.parse_codes(cell)]
    else:
        codes = list(filter(None, [details["article"]]))
    sold = values.parse_amount(row["units_sold"], field="number sold", decimal_mark=decimal_mark)
    return Line(
        where=where,
        name=name,
        group=group,
        codes=codes,
        details=details,
        sheet_unit=sheet_unit,
        description=row["description"],
        aliases=row.cells.get("aka", []),
        units_sold=None if sold is None else float(sold),
        kind=row["kind"].lower() if is_exported else None,
    )


def _parse_name(row: Row, is_exported: bool) -> tuple[str, str]:
    # Code lists write their commodities in capitals.
    group = (
        row["group"].capitalize() if row["group"].isupper() and not is_exported else row["group"]
    )
    name, group = (row["name"], group) if row["name"] else (group, "")
    if len(name) > MAX_NAME_LENGTH:
        name = _PARENTHESES.sub("", name) if not group else name.partition(" (")[0]
    for word in (name, group) if group else (name,):
        if problem := name_problem(word):
            raise CellError(f"Its name cannot be used: {problem}.")
    return unicodedata.normalize("NFC", name), unicodedata.normalize("NFC", group)


def _parse_details(row: Row, decimal_mark: str) -> dict[str, Any]:
    details: dict[str, Any] = {}
    if "article" in row.cells:
        details["article"] = values.parse_article(row["article"])
    if "organic" in row.cells:
        details["organic"] = values.parse_flag(row["organic"])
    if "unit" in row.cells:
        details["unit"] = values.parse_unit(row["unit"])
    if "price" in row.cells:
        price = values.parse_amount(row["price"], field="price", decimal_mark=decimal_mark)
        if price and _PER_100_G.search(f"{row['price']} /{row['unit']}"):
            price *= 10
        details["price"] = price and price.quantize(Decimal("0.01"), ROUND_HALF_UP)
    if "tare" in row.cells:
        tare = values.parse_amount(row["tare"], field="tare", decimal_mark=decimal_mark)
        details["tare_g"] = (
            None if tare is None else _in_grams(tare, f"{row['tare']} {row.headings['tare']}")
        )
    return details


def _in_grams(tare: Decimal, written: str) -> float:
    """Convert by the unit in the cell or the heading. With none, a tare under 1 is in kilograms."""
    unit = re.search(r"(?<![a-z])(kg|gr?|grams?|gramm)\b", written.lower().replace("_", " "))
    grams = float(tare * 1000 if (unit[1] == "kg" if unit else tare < 1) else tare)
    if grams > _MAX_TARE_G:
        raise CellError(f"Its tare is more than {_MAX_TARE_G // 1000} kg.")
    return grams
