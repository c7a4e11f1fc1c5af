"""Parses single cells: codes, amounts, units and flags, as each country writes them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from freshlane_hub.catalog.importing.headings import either
from freshlane_hub.catalog.models import MAX_CODE_LENGTH
from freshlane_vision.codes import MAX_PLU_DIGITS, code_key, product_code
from freshlane_vision.kinds.tokens import fold

# fmt: off
_YES = {
    "1", "x", "y", "yes", "true", "j", "ja", "wahr", "o", "oui", "vrai", "s", "si", "sim", "vero",
    "verdadero", "verdadeiro", "waar", "sant", "t", "tak", "prawda", "organic", "bio", "eco", "eko",
}
_NO = {
    "0", "n", "no", "false", "nein", "falsch", "non", "faux", "nao", "falso", "nee", "onwaar",
    "nej", "falskt", "nie", "falsz", "conventional", "konventionell",
}
# fmt: on
_UNITS = {
    "weight": either(r"""
        (1 ?)?(kg|kgs|kgm|kilo\w*|hg|lbs?|pounds?), (100 ?)?(gr?|gram+s?), w, weigh\w*
        gewi\w*, wiege\w*, poids, peso, vikt, waga"""),
    "piece": either(r"""
        ea, each, p, pcs?, pce, pieces?, pieza, pza, pz, pezzo, cad, u, uds?, und?, unid\w*, unit\w*
        st, stc?k, stue?c?k, stuks, styck, szt, sztuka, count, item, head, bunch, bund, bd, botte
        manojo, mazzo, molho, bos, knippe, peczek, pack, pc?k, pkg, packung, bag, box, punnet, tray
        \d+ ?(k?gr?|oz), netz?, schale, beutel, barquette, bandeja, conf, emb, zak, fo?rp, opak"""),
}
_NOTHING = re.compile(r"[-\u2013\u2014.]*|n/?a", re.I)
_CURRENCY = r"[^\W\d]{0,4}\.? ?[$£€¥]?"
_AMOUNT = re.compile(
    rf"{_CURRENCY} ?(?P<number>[.,]?\d(?:[\d.,' \u2019]*\d)?)(?:[eE](?P<exponent>[+-]?\d\d?))?"
    rf"(?P<unit>(?:[,.:]-)? ?{_CURRENCY}[^\W\d]*(?: ?/ ?\d* ?[^\W\d]+\.?)?)"
)
_MAX_AMOUNT = 10**9


class CellError(Exception):
    """A row cannot be imported. The message says why."""


def parse_codes(cell: str) -> list[str]:
    """Return the PLUs and GTINs in one cell."""
    text = unicodedata.normalize("NFKC", cell)
    _refuse_if_rounded(text)
    if re.fullmatch(r"\d{1,3}([., '\u2019]\d{3})+([.,]0{1,2})?", text):
        raise CellError(f"The code {cell} is written as an amount. Write it without separators.")
    codes = re.split(r"[ ,;/]+", product_code(text))
    shortest = 1 if len(codes) == 1 else 4
    if not all(re.fullmatch(rf"[0-9]{{{shortest},{MAX_CODE_LENGTH}}}", code) for code in codes):
        raise CellError(f"{cell!r} is not a PLU or a GTIN, which are digits only.")
    # A GTIN's leading zeros are part of it. A PLU's are a till's padding.
    return [code_key(code) if len(code_key(code)) <= MAX_PLU_DIGITS else code for code in codes]


def parse_article(cell: str) -> str:
    _refuse_if_rounded(cell)
    if len(cell) > MAX_CODE_LENGTH or not cell.isprintable():
        raise CellError(f"Its article number is not text of up to {MAX_CODE_LENGTH} characters.")
    return "" if _NOTHING.fullmatch(cell) else re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell)


def parse_flag(cell: str) -> bool | None:
    if _NOTHING.fullmatch(cell):
        return None
    if fold(cell) not in _YES | _NO:
        raise CellError(f"{cell!r} does not say whether it is organic. Write yes or no.")
    return fold(cell) in _YES


def parse_unit(cell: str) -> str:
    """Return "weight", "piece" or a blank."""
    text = re.sub(r"^(per|by|pro|je|par|au|a la|por|al|na|za) |^\W+|\W+$", "", fold(cell))
    for unit, pattern in _UNITS.items():
        if re.fullmatch(pattern, text):
            return unit
    if _NOTHING.fullmatch(cell):
        return ""
    raise CellError(f"{cell!r} is not a unit of sale. Write kg or piece.")


def decimal_mark_of(cells: Iterable[str]) -> str:
    """Return the decimal mark that a file's amounts show, or a blank if they show none or both."""
    numbers = (found["number"] for cell in cells if (found := _AMOUNT.fullmatch(cell)))
    marks = {_plain_mark(number) for number in numbers} - {"", None}
    return marks.pop() or "" if len(marks) == 1 else ""


def parse_amount(cell: str, *, field: str, decimal_mark: str) -> Decimal | None:
    """Return the number in a cell, without its currency or unit.

    `decimal_mark` settles what 1.234 means.
    """
    if _NOTHING.fullmatch(cell):
        return None
    # Swedish prices are written as 24:90.
    found = _AMOUNT.fullmatch(re.sub(r":(?=\d\d\b)", ",", unicodedata.normalize("NFKC", cell)))
    if not found:
        raise CellError(f"Its {field}, {cell!r}, is not a number of 0 or more.")
    number = re.sub("[' \u2019]", "", found["number"])
    mark = _plain_mark(number)
    if mark is None and not (mark := decimal_mark):
        raise CellError(
            f"Its {field}, {cell}, may have thousands or decimals. Write it with two decimals."
        )
    whole, _, decimals = number.partition(mark) if mark else (number, "", "")
    if not re.fullmatch(r"\d*|\d{1,3}([.,]\d{3})+", whole) or not re.fullmatch(r"\d*", decimals):
        raise CellError(f"Its {field}, {cell!r}, is not a number.")
    amount = Decimal(f"0{re.sub('[.,]', '', whole)}.{decimals}e{found['exponent'] or 0}")
    if amount >= _MAX_AMOUNT:
        raise CellError(f"Its {field}, {cell}, is too large.")
    # Pence and cents, as in 85p.
    return amount / 100 if re.match(r"\s?(p|c|ct)\b", found["unit"]) else amount


def _plain_mark(number: str) -> str | None:
    """Return a number's decimal mark: blank if it has none, and None if that is not plain."""
    marks = re.findall("[.,]", number)
    if not marks or marks.count(marks[-1]) > 1:
        return ""
    return None if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number) else str(marks[-1])


def _refuse_if_rounded(cell: str) -> None:
    if re.fullmatch(r"\d([.,]\d*e\+?|e\+)\d+", cell, re.I):
        raise CellError(f"A spreadsheet has rounded the code to {cell}. Format the column as text.")
