"""Chooses the words that the encoder reads for an item of a known kind."""

import functools
import re

from freshlane_vision.kinds.lexicon import ANY_LANGUAGE, Role, lexicon
from freshlane_vision.kinds.spelling import known_senses
from freshlane_vision.kinds.tokens import tokenize

_MIN_LETTERS = 4


@functools.lru_cache(maxsize=8192)
def words_for(own: str, *, kind: str, variety: str) -> str:
    """Return the item's own words if they are plain English, and otherwise its kind's."""
    if kind not in lexicon().kinds or _is_plain_english(own, kind, variety.split()):
        return own
    told = [one for one in variety.split() if len(one) >= _MIN_LETTERS or one in _vocabulary()]
    return " ".join([*told, kind])


def _is_plain_english(own: str, kind: str, variety: list[str]) -> bool:
    """Return whether the words are whole English ones, in the order that a caption would have.

    "Kaiser pear" and "lemon biscuits" are. "Pears Bosc" and "conf pears" are not.
    """
    words, family = [token.text for token in tokenize(own)], lexicon().ancestry(kind)
    if not (own.isascii() and all(word in variety or _is_whole(word, kind) for word in words)):
        return False
    senses = [_in_english(word) for word in words]
    names = [
        name for one in family for name in _names(one) if set[str]().union(*senses) >= set(name)
    ]
    # It ends in the noun of its kind or family or, if it has none, in that of a synonym.
    for nouns in ({one.split()[-1] for one in family}, {name[-1] for name in names}):
        if places := [place for place, one in enumerate(senses) if one & nouns]:
            return bool(names) and set(words[places[-1] + 1 :]) <= set(variety)
    return False


def _is_whole(word: str, kind: str) -> bool:
    """Return whether a word is English, or a proper name that does not look like shorthand."""
    if not known_senses(word):
        return bool(re.search(".[aeiouy].|[aeiouy]..", word))
    is_a_mark = len(word) > _MIN_LETTERS and word in lexicon().marks_of(kind)
    return is_a_mark or not _in_english(word).isdisjoint(_vocabulary() | set(kind.split()))


def _in_english(word: str) -> set[str]:
    return {one for language, one in known_senses(word) if language in ("en", ANY_LANGUAGE)}


@functools.cache
def _vocabulary() -> frozenset[str]:
    """Return the English words that say what something looks like."""
    return frozenset(
        word
        for phrase in lexicon().phrases
        if phrase.language == "en"
        and phrase.role in (Role.KIND, Role.VISIBLE, Role.FILLER)
        and not phrase.is_shorthand
        for word in phrase.words
    )


@functools.cache
def _names(kind: str) -> list[tuple[str, ...]]:
    return [
        phrase.words
        for phrase in lexicon().phrases
        if (phrase.meaning, phrase.role, phrase.language) == (kind, Role.KIND, "en")
    ]
