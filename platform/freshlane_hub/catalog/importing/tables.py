"""Finds the table in each sheet, and sorts its cells into fields."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from openpyxl.utils import get_column_letter
from pydantic import BaseModel

from freshlane_hub.catalog.importing.headings import (
    FIELDS,
    REPEATABLE,
    Columns,
    heading_key,
    known_columns,
)
from freshlane_hub.catalog.importing.sheets import Cells, Sheet, is_workbook, read_sheets
from freshlane_hub.errors import RefusedError

MAX_ROWS = 50_000

_ROWS_SEARCHED = 50
_ROWS_SHOWN = 4

Choices = Mapping[str, str]
"""Each field's column, by heading, letter or number. A blank one leaves the field out."""


class Layout(BaseModel):
    """A file's columns, and what each was taken for."""

    key: str
    """Equal for files with the same headings or, if they have none, the same kinds of cells."""
    headings: dict[str, str]
    """By column letter. A column may have none."""
    first_rows: list[Cells]
    columns: dict[str, list[str]]
    """The letters of each field's columns."""
    is_remembered: bool = False

    def title_of(self, letter: str) -> str:
        return self.headings[letter] or f"column {letter}"


class ColumnsNeededError(RefusedError):
    """The file does not say which column is which. `layout` is what it does show."""

    def __init__(self, reason: str, layout: Layout) -> None:
        columns = ", ".join(
            f"{letter} {heading}".strip() for letter, heading in layout.headings.items()
        )
        super().__init__(f"{reason} The columns are: {columns}.")
        self.reason, self.layout = reason, layout


@dataclass(frozen=True)
class Row:
    """One row of a table. `cells` has each field that the table has a column for."""

    sheet: str
    number: int
    cells: dict[str, list[str]]
    has_stray_cells: bool
    headings: dict[str, str]

    def __getitem__(self, field: str) -> str:
        return next(iter(self.cells.get(field, ())), "")


@dataclass(frozen=True)
class Table:
    """The rows of every sheet that has a code and a name, and what was left unread."""

    rows: list[Row]
    layout: Layout
    unused_columns: list[str]
    unused_sheets: list[str]


def read_table(data: bytes, choices: Choices, recall: Callable[[str], Choices]) -> Table:
    """Read a file's rows. `recall` gives the choices that were made before for a layout's key."""
    if unknown := sorted(choices.keys() - FIELDS.keys()):
        raise RefusedError(f"{unknown[0]!r} is not a field. The fields are: {', '.join(FIELDS)}.")
    found = [_Found(sheet, choices, recall) for sheet in read_sheets(data)]
    found = [one for one in found if one.top]
    if not found:
        raise RefusedError("The file is empty: it has no headings and no rows.")
    likeliest = max(found, key=lambda one: (not one.problem, len(one.columns), one.row_count))
    if likeliest.problem:
        raise ColumnsNeededError(likeliest.problem, likeliest.layout)
    used = [likeliest]
    if is_workbook(data):
        # A column's letter means nothing in a sheet that is laid out differently.
        used = [
            one
            for one in found
            if not one.problem
            and (one.layout.key == likeliest.layout.key or not one.is_by_position)
        ]
    rows = list(islice(chain(*(one.rows(is_workbook(data)) for one in used)), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise RefusedError(f"The file has more than {MAX_ROWS:,} rows below its headings.")
    if not rows:
        raise RefusedError("There are headings, but no rows below them.")
    return Table(
        rows,
        likeliest.layout,
        unused_columns=list(dict.fromkeys(name for one in used for name in one.unused_columns())),
        unused_sheets=[one.title for one in found if one not in used and one.title],
    )


class _Found:
    """A sheet's likeliest headings and columns, judged by its first rows."""

    def __init__(self, sheet: Sheet, choices: Choices, recall: Callable[[str], Choices]) -> None:
        self.title, self._rest = sheet.title, sheet.rows
        self.top = list(islice(sheet.rows, _ROWS_SEARCHED))
        self._headings, self._start = self._find_headings(choices)
        below = [cells for _, cells in self.top[self._start :]]
        self.row_count = sum(map(_is_data, below))
        self._width = max(map(len, [self._headings, *below]))
        shape = self._headings or [str(_is_number(cell)) for cells in below[:1] for cell in cells]
        key = hashlib.sha256(repr(list(map(heading_key, shape))).encode()).hexdigest()

        remembered = recall(key)
        self.problem, self.is_by_position = "", False
        self.columns = self._choose({**remembered, **choices}, _numeric_columns(below))
        self.layout = Layout(
            key=key,
            headings={_letter(place): self._heading(place) for place in range(self._width)},
            first_rows=below[:_ROWS_SHOWN],
            columns={field: list(map(_letter, places)) for field, places in self.columns.items()},
            is_remembered=bool(remembered),
        )

    def rows(self, is_workbook: bool) -> Iterator[Row]:
        headings = {field: self._heading(places[0]) for field, places in self.columns.items()}
        for number, cells in chain(self.top[self._start :], self._rest):
            values = {
                field: [cells[place] for place in places if place < len(cells) and cells[place]]
                for field, places in self.columns.items()
            }
            if any(values.values()) and cells != self._headings:
                has_stray_cells = not is_workbook and len(cells) > len(self._headings) > 0
                yield Row(self.title, number, values, has_stray_cells, headings)

    def unused_columns(self) -> list[str]:
        unused = set(range(self._width)).difference(*self.columns.values())
        filled = {
            place
            for _, cells in self.top[self._start :]
            for place, cell in enumerate(cells)
            if cell
        }
        return [
            self.layout.title_of(_letter(place))
            for place in sorted(unused)
            if place in filled or self._heading(place)
        ]

    def _heading(self, place: int) -> str:
        return self._headings[place] if place < len(self._headings) else ""

    def _find_headings(self, choices: Choices) -> tuple[Cells, int]:
        """Return the row of headings, which may be missing, and the index of the row below it."""
        rows = [cells for _, cells in self.top]
        chosen = {heading_key(heading) for heading in choices.values()} - {""}
        for index, cells in enumerate(rows):
            known = known_columns(cells, _numeric_columns(rows[index + 1 :]))
            is_chosen = len(chosen.intersection(map(heading_key, cells))) >= 2 and not _is_data(
                cells
            )
            if is_chosen or not _missing(known):
                return cells, index + 1
        start = next((index for index, cells in enumerate(rows) if _is_data(cells)), 0)
        # A heading such as "FRUIT" may stand between the headings and the first line.
        above = [cells for cells in rows[:start] if sum(map(bool, cells)) >= 2]
        return (above[-1], rows.index(above[-1]) + 1) if above else ([], start)

    def _choose(self, choices: Choices, numeric: set[int]) -> Columns:
        columns = known_columns(self._headings, numeric)
        chosen = {field: self._place_of(column) for field, column in choices.items()}
        taken = {place for places in chosen.values() for place in places}
        columns = {
            field: [one for one in places if one not in taken] for field, places in columns.items()
        }
        columns = {field: places for field, places in (columns | chosen).items() if places}
        for field, places in list(columns.items()):
            if len(places) > 1 and field not in REPEATABLE:
                del columns[field]
                if field in ("name", "group"):
                    both = " and ".join(repr(self._heading(place)) for place in places)
                    self.problem = f"{both} could each be the {field}."
        if missing := _missing(columns):
            self.problem = self.problem or f"The headings do not say which column is the {missing}."
        return columns

    def _place_of(self, column: str) -> list[int]:
        if not column.strip():
            return []
        keys = list(map(heading_key, self._headings))
        letters = [_letter(place) for place in range(self._width)]
        if (key := heading_key(column)) in keys:
            return [keys.index(key)]
        self.is_by_position = True
        for names in (
            [letter.lower() for letter in letters],
            [str(n + 1) for n in range(self._width)],
        ):
            if key in names:
                return [names.index(key)]
        self.problem = f"No column is headed {column!r}."
        return []


def _missing(columns: Columns) -> str:
    lacking = {
        "code": not ("code" in columns or "article" in columns),
        "name": not ("name" in columns or "group" in columns),
    }
    return " and which the ".join(field for field in lacking if lacking[field])


def _letter(place: int) -> str:
    return get_column_letter(place + 1)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\d+([.,]\d+)?", cell))


def _is_data(cells: Cells) -> bool:
    """Return whether a row may be a line of the list: it has a number and some words."""
    return any(map(_is_number, cells)) and any(re.search(r"[^\W\d]", cell) for cell in cells)


def _numeric_columns(rows: list[Cells]) -> set[int]:
    cells = [
        (place, cell) for row in filter(_is_data, rows) for place, cell in enumerate(row) if cell
    ]
    return {place for place, _ in cells} - {place for place, cell in cells if not _is_number(cell)}
