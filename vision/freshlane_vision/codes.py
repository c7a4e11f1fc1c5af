"""Codes as tills send them: padded, in a GS1 barcode, without a check digit, or with a weight."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

MAX_PLU_DIGITS = 5

_MIN_GTIN_DIGITS = 8
_GTIN_DIGITS = 14
# The symbology's identifier, such as "]e0" for DataBar, and the application identifier of a GTIN.
_GS1_GTIN = re.compile(r"(?:\][A-Za-z]\d)?(?P<message>(?:01|\(01\))[0-9]{14})")


def code_key(code: str) -> str:
    """Return a code's comparison key, without the padding that tills and spreadsheets add."""
    return _without_decimals(code).lstrip("0") or "0"


def product_code(code: str, patterns: Sequence[str] = ()) -> str:
    """Return the part of a code that names the product, without any weight, price or date."""
    code = _gtin_in(code) or _without_decimals(code)
    in_store = _in_store_reading(code, patterns)
    return in_store[0] if in_store else code


def possible_keys(code: str, patterns: Sequence[str] = ()) -> Iterator[str]:
    """Yield the keys under which a catalogue may hold a till's code, likeliest first."""
    yield code_key(code)
    code = _gtin_in(code) or _without_decimals(code)
    if not re.fullmatch("[0-9]+", code):
        return
    key = code_key(code)
    yield key
    yield from map(code_key, _in_store_reading(code, patterns))
    # A PLU with a digit more or less is another PLU, so only barcodes are tried in that way.
    if len(key) >= _MIN_GTIN_DIGITS - 1:
        yield key + _check_digit(key)
    if (len(key) >= _MIN_GTIN_DIGITS or len(code) == _GTIN_DIGITS) and _has_check_digit(code):
        yield code_key(code[:-1])


def pattern_problem(pattern: str) -> str | None:
    """Return why this is not a pattern of in-store barcodes, or None if it is one."""
    if not re.fullmatch("[0-9][0-9IWPX]{6,12}[0-9IWPXC]", pattern):
        return (
            "it must have 8 to 14 characters and begin with a digit. Write I for the item's code, "
            "W for the weight, P for the price, X for any digit, and C for the final check digit"
        )
    return None if "I" in pattern else "it needs an I for each digit of the item's code"


def organic_twin(code: str) -> str | None:
    """Return the organic form of a conventional PLU (3000 to 4999): the same with a leading 9."""
    return f"9{code}" if re.fullmatch(r"[34][0-9]{3}", code) else None


def is_organic_plu(code: str) -> bool:
    key = code_key(code)
    return organic_twin(key[1:]) == key


def _without_decimals(code: str) -> str:
    return re.sub(r"^([0-9]+)[.,]0{1,2}$", r"\1", code.strip())


def _gtin_in(code: str) -> str | None:
    """Return the GTIN of a GS1 barcode's text, such as a DataBar's."""
    if found := _GS1_GTIN.match(code.strip()):
        # Here, since it is slow to import and most tills send plain codes.
        from biip import ParseError
        from biip.gs1_messages import GS1Message

        text = found["message"]
        with suppress(ParseError):
            message = GS1Message.parse_hri(text) if "(" in text else GS1Message.parse(text)
            return message.element_strings[0].value
    return None


def _in_store_reading(code: str, patterns: Sequence[str]) -> list[str]:
    """Return the item's digits in an in-store barcode, then the ways that catalogues write it."""
    for pattern in patterns:
        body = pattern.removesuffix("C")
        shape = re.sub("[A-Z]", "[0-9]", body)
        forms = [code.lstrip("0").zfill(len(body))]
        if body != pattern and re.fullmatch("[0-9]{2,}", code) and _has_check_digit(code):
            forms.append(code[:-1].lstrip("0").zfill(len(body)))
        for digits in forms if len(code) >= len(body) - 1 else ():
            if re.fullmatch(shape, digits):
                pairs = list(zip(body, digits, strict=True))
                stem = digits[: body.rindex("I") + 1]
                blank = stem.ljust(len(body), "0")
                item = "".join(digit for letter, digit in pairs if letter == "I")
                return [item, stem, blank, f"{blank}0", blank + _check_digit(blank)]
    return []


def _has_check_digit(code: str) -> bool:
    return _check_digit(code[:-1]) == code[-1]


def _check_digit(digits: str) -> str:
    from biip.checksums import gs1_standard_check_digit

    return str(gs1_standard_check_digit(digits))
