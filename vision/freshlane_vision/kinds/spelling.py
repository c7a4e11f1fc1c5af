"""Finds the lexicon's words that a written word may stand for.

It may be inflected, joined to another, cut short, stripped of its vowels, or mistyped.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from freshlane_vision.kinds.lexicon import ANY_LANGUAGE, Phrase, Role, lexicon
from freshlane_vision.kinds.tokens import fold

Sense = tuple[str, str]
"""A language, and a word of the lexicon."""
Senses = dict[Sense, float]
"""How well a written word fits each, from 0 to 1."""

EXACT, INFLECTED, LIKELY, PREFIX = 1.0, 0.9999, 0.85, 0.7
"""A fit below `LIKELY` is a guess."""

_ENDINGS = {
    "en": "s es y ies",
    "de": "e n en s er es",
    "fr": "s x e es",
    "es": "s es a o as os",
    "it": "a e i o he hi",
    "pt": "s es a o as os ao oes aes",
    "nl": "e n s en je jes tjes",
    "sv": "a e n r t ar er or",
    "pl": "a e i o y ow em",
    ANY_LANGUAGE: "s y ies",
}
_COMPOUNDING = frozenset({"de", "nl", "sv"})
_WEAK = 0.69
_LETTERS_PER_TYPO = 5
_MIN_STEM = 3
_MAX_LENGTH = 40
# An export in the wrong code page leaves one of these in place of a letter with an accent.
_DAMAGED = re.compile("[ß?\ufffd]")


@dataclass(frozen=True)
class Part:
    """A word, or one part of a compound."""

    text: str
    senses: Senses


class _Index:
    """The lexicon's words, each as (language, word), by the ways that they are looked up."""

    def __init__(self) -> None:
        self.exactly: dict[str, set[Sense]] = defaultdict(set)
        self.by_stem: dict[Sense, set[str]] = defaultdict(set)
        self.by_undoubled_stem: dict[Sense, set[str]] = defaultdict(set)
        self.by_initial: dict[Sense, set[str]] = defaultdict(set)
        phrases = lexicon().phrases
        whole = [one for one in phrases if not (one.is_shorthand or one.role == Role.FILLER)]
        single = [one for one in whole if len(one.words) == 1]
        self.in_names = _senses_in(one for one in phrases if one.role == Role.KIND)
        self.heads = _senses_in(one for one in single if one.role == Role.KIND)
        self.visible = _senses_in(one for one in single if one.role == Role.VISIBLE)

        for language, word in _senses_in(phrases):
            self.exactly[word].add((language, word))
        for language, word in _senses_in(whole):
            self.by_initial[language, word[0]].add(word)
            for stem in _stems(word, language):
                self.by_stem[language, stem].add(word)
                self.by_undoubled_stem[language, _undoubled(stem)].add(word)
        self._add_shorthand(
            [one for one in phrases if one.is_shorthand and len(one.words) == 1], single
        )

    def _add_shorthand(self, shorthand: list[Phrase], single: list[Phrase]) -> None:
        """Let shorthand stand for its full words in longer names too, as in "swt pots"."""
        synonyms = defaultdict(list)
        for phrase in single:
            synonyms[phrase.language, phrase.meaning].append(phrase)
        for short in shorthand:
            (word,), full = short.words, synonyms[short.language, short.meaning]
            senses = _senses_in([short, *(one for one in full if one.words[0][0] == word[0])])
            self.exactly[word] |= senses
            if short.language == "en":
                self.exactly[f"{word}s"] |= senses


def _senses_in(phrases: Iterable[Phrase]) -> set[Sense]:
    return {(phrase.language, word) for phrase in phrases for word in phrase.words}


_index = functools.cache(_Index)


@functools.lru_cache(maxsize=65_536)
def known_senses(written: str) -> Senses:
    """Return the words, in any language, of which this is a correct form."""
    index, senses = _index(), Senses()
    for word in _spellings(written):
        for language in _ENDINGS:
            for stem in _stems(word, language) if len(word) > _MIN_STEM else ():
                for form in index.by_stem.get((language, stem), ()):
                    senses.setdefault((language, form), INFLECTED)
        senses |= dict.fromkeys(index.exactly.get(word, ()), EXACT)
    return senses


@functools.lru_cache(maxsize=65_536)
def read_word(written: str, languages: frozenset[str], has_dot: bool) -> tuple[Part, ...]:
    """Return a word's parts with their senses. Only `languages` are searched for near misses."""
    senses, searched = known_senses(written), languages | {ANY_LANGUAGE}
    whole = fold(written)
    if _is_in(senses, searched) or not _MIN_STEM <= len(written) <= _MAX_LENGTH:
        return (Part(whole, senses),)
    near = _near_misses(written, searched, has_dot) | senses
    if max(near.values(), default=0) >= LIKELY:
        return (Part(whole, near),)
    parts = () if senses else _split(written, searched | {"en"})
    # A last part that is cut short may happen to be a word, so with a dot it is only a fallback.
    if not any(sense in _index().in_names for part in parts for sense in part.senses):
        parts = ()
    elif not has_dot:
        return parts
    loose = _split_loosely(written, searched, has_dot) if languages & _COMPOUNDING else ()
    return loose or parts or (Part(whole, near),)


def languages_of(written: str) -> set[str]:
    """Return the languages that a word speaks for. Short ones, such as "kg", are in all tills."""
    senses, in_names = known_senses(written), _index().in_names
    return {one[0] for one in senses if len(written) > _MIN_STEM or one in in_names}


def may_be_visible(word: str, languages: frozenset[str]) -> bool:
    """Return whether a folded word may be short for something that a camera sees, as "rg" is."""
    index = _index()
    return any(
        (language, full) in index.visible and _may_shorten(word, full)
        for language in languages
        for full in index.by_initial.get((language, word[:1]), ())
    )


def _spellings(written: str) -> list[str]:
    """Return the word folded, and as it may have been before its accents were lost or spelt out."""
    word = fold(written)
    spellings = [word, re.sub("(?<=[aou])e|(?<=a)a", "", word)]
    spellings += [
        fold(f"{written[: lost.start()]}{vowel}{written[lost.end() :]}")
        for lost in _DAMAGED.finditer(written)
        for vowel in "uaoe"
    ]
    return list(dict.fromkeys(spellings))


def _stems(word: str, language: str) -> Iterator[str]:
    for ending in ("", *_ENDINGS[language].split()):
        if word.endswith(ending) and len(word) - len(ending) >= _MIN_STEM:
            yield word.removesuffix(ending)


def _is_in(senses: Senses, languages: frozenset[str]) -> bool:
    return any(language in languages for language, _ in senses)


def _split(written: str, languages: frozenset[str]) -> tuple[Part, ...]:
    """Return a compound's parts if all of them are known words, or else nothing."""
    splits: list[tuple[Part, ...]] = []
    for place in range(_MIN_STEM, len(written) - _MIN_STEM + 1):
        left, right = written[:place], written[place:]
        if _is_in(known_senses(left), languages):
            if _is_in(known_senses(right), languages):
                splits.append((_known(left), _known(right)))
            elif rest := _split(right, languages):
                splits.append((_known(left), *rest))
    return min(splits, key=len, default=())


def _split_loosely(written: str, languages: frozenset[str], has_dot: bool) -> tuple[Part, ...]:
    """Split off a kind's name at the end, whole or cut short. Only a whole one follows any word."""
    for place in range(_MIN_STEM, len(written) - _MIN_STEM + 1):
        left, right = written[:place], written[place:]
        senses = known_senses(right)
        if (has_dot or not senses) and _is_in(known_senses(left), languages):
            senses = _near_misses(right, languages, has_dot) | senses
        fits = [fit for one, fit in senses.items() if one in _index().heads and one[0] in languages]
        if fits and (len(right) > _MIN_STEM or EXACT in fits):
            return *read_word(left, languages, False), Part(fold(right), senses)
    return ()


def _known(written: str) -> Part:
    return Part(fold(written), known_senses(written))


def _near_misses(written: str, languages: frozenset[str], has_dot: bool) -> Senses:
    senses = Senses()
    for word, language in itertools.product(_spellings(written), languages):
        candidates = list(_index().by_initial.get((language, word[:1]), ()))
        shortened = process.extract(
            word, candidates, scorer=LCSseq.similarity, score_cutoff=len(word), limit=None
        )
        fits = {full: _fit_of_abbreviation(word, full, has_dot) for full, _, _ in shortened}
        for form in dict.fromkeys([word, *_stems(word, language)]):
            typos = process.extract(
                form,
                candidates,
                scorer=OSA.distance,
                score_cutoff=len(form) // _LETTERS_PER_TYPO,
                limit=None,
            )
            for full, edits, _ in typos:
                # A short word is one edit from too many others.
                is_long = len(form) > _LETTERS_PER_TYPO * edits + (form != word)
                fit = LIKELY + 0.04 / max(edits, 1) if is_long else _WEAK
                fits[full] = max(fit, fits.get(full, 0))
        for stem in _stems(_undoubled(word), language) if len(word) > _LETTERS_PER_TYPO else ():
            fits |= dict.fromkeys(_index().by_undoubled_stem.get((language, stem), ()), 0.9)
        for full, fit in fits.items():
            if fit > senses.get((language, full), 0):
                senses[language, full] = fit
    return senses


def _fit_of_abbreviation(word: str, full: str, has_dot: bool) -> float:
    """Return how well a word stands for a longer one that has all of its letters, in order."""
    share = len(word) / len(full)
    if full.startswith(word):
        is_plain = len(word) >= 4 and (has_dot or share >= 0.7)
        return (LIKELY if is_plain else PREFIX) + 0.1 * share
    consonants, all_consonants = (re.sub("(?<=.)[aeiouy]", "", one) for one in (word, full))
    has_lost_only_vowels = _undoubled(all_consonants).startswith(_undoubled(consonants))
    if len(consonants) >= 3 and (has_lost_only_vowels or word == consonants):
        return 0.5 + 0.19 * share
    return 0


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)


def _may_shorten(word: str, full: str) -> bool:
    has_no_vowel = not re.search("[aeiouy]", word[1:])
    return full.startswith(word) or (has_no_vowel and LCSseq.similarity(word, full) == len(word))
