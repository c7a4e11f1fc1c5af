"""Reads the table of codes and names from a CSV or xlsx file, skipping any lines above it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from zipfile import BadZipFile, ZipFile

import charset_normalizer
import openpyxl

from freshlane_hub.errors import RefusedError

MAX_BYTES = 10_000_000
MAX_ROWS = 50_000

_MAX_UNPACKED_BYTES = 100_000_000
_MAX_COLUMNS = 200
_MAX_HEADER_ROW = 50
_CODE = r"(plu|gtin|ean|upc|bar ?code)( ?\d+)?( (code|number|no|nr))?|(item |product |till )?codes?"
# For each field, the headings that may stand for it, best first.
_HEADINGS = {
    "codes": [_CODE, r"sku|(item|article|product) (number|no|nr)"],
    "name": [
        r"((item|product|article|plu) )?name",
        r"variety",
        r"item|product|article|produce",
        r"((item|product|plu) )?desc(ription)?",
    ],
    "group": [r"group", r"commodity"],
    "description": [r"plain words"],
    "aliases": [r"aka|also known as"],
}

Cells = list[str]


@dataclass(frozen=True)
class Row:
    """One row of the table, with its cells sorted into fields."""

    number: int
    """The row's number as a spreadsheet shows it, from 1."""
    codes: list[str]
    name: str
    group: str
    description: str
    aliases: list[str]
    has_stray_cells: bool
    is_from_an_export: bool
    """Whether Freshlane exported the file, in which case a row with no code is still an item."""


def read_rows(data: bytes) -> list[Row]:
    """Return the rows below the file's headings, or raise `RefusedError` if it cannot be read."""
    if len(data) > MAX_BYTES:
        raise RefusedError(f"The file is larger than {MAX_BYTES // 10**6} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise RefusedError(
            "This is an old or password-protected Excel file. Save it as .xlsx or CSV."
        )
    is_workbook = data.startswith(b"PK\x03\x04")
    found = {}
    for title, lines in _sheets(data) if is_workbook else _split_by_each_delimiter(data):
        for number, cells in enumerate(islice(lines, _MAX_HEADER_ROW), start=1):
            if columns := _columns_in(cells, number):
                found[title] = _rows_below(
                    cells, columns, enumerate(lines, start=number + 1), is_workbook
                )
                break
    filled = {title: rows for title, rows in found.items() if rows}
    if not found:
        raise RefusedError(
            "No row of headings was found. One column must be headed PLU or Code, and another Name."
        )
    if not filled:
        raise RefusedError("There are headings, but no rows below them.")
    if is_workbook and len(filled) > 1:
        raise RefusedError(
            f"Several sheets hold codes ({', '.join(filled)}). Keep one in the file."
        )
    return next(iter(filled.values()))


def _split_by_each_delimiter(data: bytes) -> Iterator[tuple[str, Iterator[Cells]]]:
    """Decode a CSV file, and yield each possible delimiter with the lines as it splits them."""
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if text is None:
        raise RefusedError("The file is not text that can be read. Save it as CSV UTF-8 or .xlsx.")
    for delimiter in ",;\t|":
        yield delimiter, _lines(str(text), delimiter)


def _lines(text: str, delimiter: str) -> Iterator[Cells]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t"
    )
    try:
        for number, cells in enumerate(reader, start=1):
            if any(re.search(rf"[\r\n]\d{{4,}}{re.escape(delimiter)}", cell) for cell in cells):
                raise RefusedError(f"Row {number} opens a quotation that swallows the rows below.")
            yield [_clean_cell(cell) for cell in cells]
    except csv.Error as error:
        raise RefusedError(f"Line {reader.line_num} cannot be read: {error}.") from error


def _sheets(data: bytes) -> list[tuple[str, Iterator[Cells]]]:
    """Return the title and rows of each visible sheet of a workbook."""
    try:
        if sum(one.file_size for one in ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise RefusedError("The workbook is too large once it is unpacked.")
        sheets = []
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = islice(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), 2 * MAX_ROWS)
                sheets.append(
                    (sheet.title, iter([[_clean_cell(cell) for cell in row] for row in rows]))
                )
    except (BadZipFile, KeyError, ValueError, OSError, SyntaxError, TypeError, EOFError) as error:
        raise RefusedError("The file is not an .xlsx workbook, or it is damaged.") from error
    return sheets


def _clean_cell(cell: object) -> str:
    """Return a cell as text, without invisible characters or a spreadsheet's escaping."""
    if cell is None:
        return ""
    text = " ".join(str(cell).replace("\u200b", "").replace("\ufeff", "").split())
    # Exports put an apostrophe before what would run as a formula, and people before a number.
    return re.sub(r"""^'(?=[-=+@\d])|^="(.*)"$""", r"\1", text)


def _columns_in(cells: Cells, number: int) -> dict[str, list[int]]:
    """Return each field's column indexes if these cells are the headings, or else an empty dict."""
    headings = [re.sub(r"[\W_]+", " ", cell.casefold()).strip() for cell in cells]
    columns = {}
    for field, patterns in _HEADINGS.items():
        ranks = ([n for n, one in enumerate(headings) if re.fullmatch(p, one)] for p in patterns)
        columns[field] = next(filter(None, ranks), [])
    if not (columns["codes"] and (columns["name"] or columns["group"])):
        return {}
    for field, places in columns.items():
        if field not in ("codes", "aliases") and len(places) > 1:
            both = " and ".join(repr(cells[place]) for place in places)
            raise RefusedError(
                f"Row {number}: {both} could each be the {field}. Rename all but one."
            )
    return columns


def _rows_below(
    header: Cells,
    columns: dict[str, list[int]],
    lines: Iterable[tuple[int, Cells]],
    is_workbook: bool,
) -> list[Row]:
    rows = []
    for number, cells in lines:
        if number > MAX_ROWS and any(cells):
            raise RefusedError(f"The file has more than {MAX_ROWS:,} rows.")
        values = {
            field: [cells[place] for place in places if place < len(cells) and cells[place]]
            for field, places in columns.items()
        }
        if any(values.values()) and cells != header:
            rows.append(
                Row(
                    number=number,
                    codes=values.pop("codes"),
                    aliases=values.pop("aliases"),
                    has_stray_cells=not is_workbook and any(cells[len(header) :]),
                    is_from_an_export=bool(columns["description"]),
                    **{field: "".join(texts) for field, texts in values.items()},
                )
            )
    return rows
