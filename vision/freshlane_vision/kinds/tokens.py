"""Splits a till's name into words, numbers and measures."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

# Letters whose stroke or ligature Unicode does not split off as an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_UNITS = r"kg|gr?|lbs?|oz|mm|cm|ml|cl|l|er|x|pk|pcs?|pz|stk?|szt|uds?|ct"
_AMOUNT = r"\d+(?:[.,]\d+)?"
_MEASURES = (
    rf"\d+\s?(?:f[oö]r|f|voor|v|pour|x|[=+])\s?[£€$]?{_AMOUNT}€?",  # 2 for £1
    rf"[£€$]{_AMOUNT}|{_AMOUNT}\s?(?:€|:-|zł|kr\b|p\b)",
    rf"\d+(?:[.,/-]\d+)*\s?(?:{_UNITS})(?![^\W\d])",  # 16-26mm
    r"\bx\s?\d+|\b\d\d+[/-]\d+|\d+[+%ªº°]",  # Counts and calibres.
)
_TOKEN = re.compile(
    rf"(?P<measure>{'|'.join(_MEASURES)})"
    r"|\d+(?:[.,/]\d+)*"
    r"|(?P<word>[^\W\d_]+(?:[?\ufffd]+[^\W\d_]+)*)(?:['\u2019]s\b)?(?P<dot>\.)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Token:
    """A word, number or measure, with its place in the name."""

    written: str
    start: int
    end: int
    is_word: bool
    is_measure: bool
    has_dot: bool

    @property
    def text(self) -> str:
        return fold(self.written)


def tokenize(name: str) -> Iterator[Token]:
    """Yield the tokens of a name in Unicode's composed form."""
    for found in _TOKEN.finditer(name):
        yield Token(
            found["word"] or found[0],
            *found.span(),
            is_word=bool(found["word"]),
            is_measure=bool(found["measure"]),
            has_dot=bool(found["dot"]),
        )


@functools.lru_cache(maxsize=32_768)
def fold(text: str) -> str:
    """Return the text in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
