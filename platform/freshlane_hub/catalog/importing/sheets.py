"""Reads the cells of a CSV or xlsx file, a row at a time."""

import csv
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from zipfile import BadZipFile, ZipFile

import charset_normalizer
import openpyxl

from freshlane_hub.errors import RefusedError

MAX_BYTES = 10_000_000

_MAX_UNPACKED_BYTES = 100_000_000
_MAX_COLUMNS = 200

Cells = list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty, each with its number as a spreadsheet shows it."""

    title: str
    rows: Iterator[tuple[int, Cells]]


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def read_sheets(data: bytes) -> list[Sheet]:
    """Return a workbook's visible sheets, or a CSV file as each usual delimiter splits it."""
    if len(data) > MAX_BYTES:
        raise RefusedError(f"The file is larger than {MAX_BYTES // 10**6} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise RefusedError(
            "This is an old or password-protected Excel file. Save it as .xlsx or CSV."
        )
    if is_workbook(data):
        return _workbook(data)
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    )
    # Other text is hardly ever valid UTF-8, though a short file may look likelier as Windows text.
    text = max(readings, key=lambda one: one.encoding == "utf_8", default=None)
    if text is None:
        raise RefusedError("The file is not text that can be read. Save it as CSV UTF-8 or .xlsx.")
    return [Sheet("", _filled(_lines(str(text), delimiter))) for delimiter in ";\t|,"]


def _lines(text: str, delimiter: str) -> Iterator[Cells]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t"
    )
    try:
        for number, cells in enumerate(reader, start=1):
            if any(re.search(rf"[\r\n]\d{{3,}}{re.escape(delimiter)}", cell) for cell in cells):
                raise RefusedError(f"Row {number} opens a quotation that swallows the rows below.")
            yield cells
    except csv.Error as error:
        raise RefusedError(f"Line {reader.line_num} cannot be read: {error}.") from error


def _workbook(data: bytes) -> list[Sheet]:
    with _refusing_damage():
        if sum(one.file_size for one in ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise RefusedError(
                f"Unpacked, the workbook is larger than {_MAX_UNPACKED_BYTES // 10**6} MB."
            )
        sheets = []
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True)
                sheets.append(Sheet(_clean_cell(sheet.title), _filled(rows)))
        return sheets


def _filled(rows: Iterable[Iterable[object]]) -> Iterator[tuple[int, Cells]]:
    with _refusing_damage():
        blank = None
        for number, row in enumerate(rows, start=1):
            # openpyxl fills a gap with one object, which may stand for a million rows.
            if row is blank:
                continue
            cells = ["" if cell is None else _clean_cell(cell) for cell in row]
            if any(cells):
                yield number, cells[: max(n for n, cell in enumerate(cells, start=1) if cell)]
            else:
                blank = row


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        OSError,
        SyntaxError,
        TypeError,
        EOFError,
    ) as error:
        raise RefusedError("The file is not an .xlsx workbook, or it is damaged.") from error


def _clean_cell(cell: object) -> str:
    """Return a cell as text, without invisible characters or a spreadsheet's escaping."""
    if isinstance(cell, float) and re.fullmatch(r"-?\d+\.\d{3}", str(cell)):
        return f"{cell}0"  # As text, 1.234 might be a thousand.
    text = " ".join(str(cell).replace("\u200b", "").replace("\ufeff", "").split())
    # A letter that was exported in the wrong code page arrives as one of these controls.
    text = re.sub("[\x80-\x9f]", "\ufffd", text)
    # Exports put an apostrophe before what would run as a formula, and people before a number.
    return re.sub(r"""^'(?=[-=+@\d])|^="(.*)"$""", r"\1", text)
