"""Finds the phrases in one name, and the kind that explains most of them."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from freshlane_vision.kinds.lexicon import ANY_LANGUAGE, Phrase, Role, Variety, lexicon
from freshlane_vision.kinds.spelling import (
    EXACT,
    INFLECTED,
    LIKELY,
    Senses,
    known_senses,
    read_word,
)
from freshlane_vision.kinds.tokens import Token

UNSEEN = frozenset(Role) - {Role.KIND, Role.MARK, Role.VISIBLE}

_FOREIGN = 0.9
_MARK_WEIGHT = 0.95
_USUAL_MARK_WEIGHT = 0.002
_WITHOUT_PARENT = 0.8
_COMMON = 0.05
_ALSO_A_QUALIFIER = 0.1
_PER_PLACE = 0.005
_TOO_CLOSE = 0.04
_MAX_SHORT_WORD = 3
_MAX_TOKENS = 24
_FRACTIONS = ("1/2", "1/4", "1/8")


@dataclass(frozen=True)
class Word:
    """A token, or one part of a token that is a compound."""

    text: str
    senses: Senses
    token: Token


@dataclass(frozen=True)
class Mention:
    """A phrase that was found, with the positions of its words and the fit of each."""

    phrase: Phrase
    places: frozenset[int]
    fits: tuple[float, ...]

    @property
    def is_exact(self) -> bool:
        return min(self.fits) >= INFLECTED


@dataclass(frozen=True)
class Reading:
    """One kind that a name may mean, and the mentions that say so."""

    kind: str
    score: float
    mentions: tuple[Mention, ...]

    @property
    def places(self) -> frozenset[int]:
        return _places_of(self.mentions)

    @property
    def fit(self) -> float:
        return min(fit for mention in self.mentions for fit in mention.fits)


class Parse:
    """A name's words, the phrases among them, and its best reading if it has one."""

    def __init__(self, tokens: Sequence[Token], languages: frozenset[str]) -> None:
        self.languages = languages
        self.words = [word for token in tokens for word in _words_of(token, languages)]
        self.mentions = self._without_false_friends(list(self._find_mentions()))
        readings = sorted(self._readings(), key=_rank)
        if readings and self._is_far_fetched(readings[0]):
            readings = []
        self.reading = readings[0] if readings else None
        self.is_guess = bool(readings) and (
            readings[0].fit < LIKELY or any(_are_rivals(readings[0], one) for one in readings)
        )

    def _is_far_fetched(self, reading: Reading) -> bool:
        """Return whether a guess rests on three letters, or stands among words that are unknown."""
        letters = sum(len(self.words[place].text) for place in reading.places)
        unknown = (one.text for one in self.words if one.token.is_word and not one.senses)
        return reading.fit < LIKELY and (
            letters <= _MAX_SHORT_WORD or any(len(word) > _MAX_SHORT_WORD for word in unknown)
        )

    def _find_mentions(self) -> Iterator[Mention]:
        found: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
        for place, word in enumerate(self.words[:_MAX_TOKENS]):
            for sense, fit in word.senses.items():
                found[sense].append((fit, place))
        for language, text in sorted(found):
            for phrase in lexicon().phrases_with.get(text, ()):
                if phrase.language != language:
                    continue
                if len(phrase.words) == 1:
                    for fit, place in found[language, text]:
                        yield Mention(phrase, frozenset([place]), (fit,))
                elif all((language, one) in found for one in phrase.words):
                    fits, places = zip(
                        *(max(found[language, one]) for one in phrase.words), strict=True
                    )
                    is_together = max(places) - min(places) == len(places) - 1
                    is_distinct = len(set(places)) == len(places)
                    if is_distinct and (is_together or phrase.role not in UNSEEN):
                        yield Mention(phrase, frozenset(places), fits)

    def _without_false_friends(self, mentions: list[Mention]) -> list[Mention]:
        """Drop another language's phrase if its words mean something in ours, or are very short."""
        ours = [one for one in mentions if one.phrase.language in self.languages]
        taken = _places_of(one for one in ours if one.is_exact)

        # A variety's name is not a form of some foreign word.
        marks = _places_of(one for one in mentions if one.phrase.role == Role.MARK and one.is_exact)

        def is_kept(mention: Mention) -> bool:
            phrase = mention.phrase
            is_plain_english = phrase.language == "en" and (
                phrase.role in UNSEEN or not phrase.is_shorthand
            )
            return not self.is_foreign(mention) or not (
                (len("".join(phrase.words)) <= _MAX_SHORT_WORD and not is_plain_english)
                or mention.places <= taken
                or (mention.places <= marks and min(mention.fits) < EXACT)
            )

        return list(filter(is_kept, mentions))

    def is_foreign(self, mention: Mention) -> bool:
        return mention.phrase.language not in (*self.languages, ANY_LANGUAGE)

    def _score(self, mention: Mention) -> float:
        return sum(mention.fits) * (_FOREIGN if self.is_foreign(mention) else 1)

    def _readings(self) -> Iterator[Reading]:
        # "Label Rouge" is a grade, and says nothing of colour.
        reserved = _places_of(
            one
            for one in self.mentions
            if one.phrase.role in UNSEEN and len(one.places) > 1 and min(one.fits) >= LIKELY
        )
        free = [one for one in self.mentions if not one.places & reserved]
        by_meaning: dict[str, list[Mention]] = defaultdict(list)
        for mention in sorted(free, key=self._score, reverse=True):
            by_meaning[mention.phrase.meaning].append(mention)

        # Of two names in a compound, the last is the thing: "Apfelsaft" is not an apple.
        names = [one for one in free if one.phrase.role == Role.KIND]
        last = {self.words[place].token: place for place in sorted(_places_of(names))}
        heads = [one for one in names if not one.places.isdisjoint(last.values())]
        for head in heads:
            start = Reading(head.phrase.meaning, self._score_of_head(head), (head,))
            yield start
            for variety in lexicon().varieties_of.get(start.kind, ()):
                if variety.marks[0] in by_meaning:
                    yield from self._with_marks(start, variety, by_meaning)
        if not any(min(head.fits) >= LIKELY for head in heads):
            for variety in _proper_names():
                if variety.marks[0] in by_meaning:
                    alone = Reading(variety.kind, _WITHOUT_PARENT - 1, ())
                    yield from self._with_marks(alone, variety, by_meaning)

    def _score_of_head(self, head: Mention) -> float:
        """Score a kind's name. Of two, English means the last, and the others the first."""
        is_ambiguous = any(
            one.places == head.places
            and one.phrase.role not in (Role.KIND, Role.MARK)
            and one.phrase.meaning != head.phrase.meaning
            and min(one.fits) >= min(head.fits) - 0.01
            for one in self.mentions
        )
        place = len(self.words) - max(head.places) if "en" in self.languages else min(head.places)
        # An abbreviation more likely stands for a kind that is common enough to have varieties.
        is_common = not head.is_exact and head.phrase.meaning in lexicon().varieties_of
        return (
            self._score(head)
            + _COMMON * is_common
            - _PER_PLACE * place
            - _ALSO_A_QUALIFIER * is_ambiguous
        )

    def _with_marks(
        self, start: Reading, variety: Variety, by_meaning: dict[str, list[Mention]]
    ) -> Iterator[Reading]:
        """Yield the reading extended by a variety's marks, if the name has them all."""
        weight = (
            _USUAL_MARK_WEIGHT
            if variety.kind == variety.parent and start.mentions
            else _MARK_WEIGHT
        )
        for mark in variety.marks:
            unused = (one for one in by_meaning.get(mark, ()) if not one.places & start.places)
            if (mention := next(unused, None)) is None:
                return
            score = start.score + weight * self._score(mention)
            start = Reading(variety.kind, score, (*start.mentions, mention))
        yield start


def _places_of(mentions: Iterable[Mention]) -> frozenset[int]:
    return frozenset(place for mention in mentions for place in mention.places)


def _words_of(token: Token, languages: frozenset[str]) -> Iterator[Word]:
    if not token.is_word:
        yield Word(token.text, known_senses("half") if token.text in _FRACTIONS else {}, token)
        return
    for part in read_word(token.written.lower(), languages, token.has_dot):
        yield Word(part.text, part.senses, token)


def _rank(reading: Reading) -> tuple[object, ...]:
    """Sort the best first. Of two varieties that fit alike, the first that is named wins."""
    return -round(reading.score, 3), sorted(reading.places), -reading.score, reading.kind


def _are_rivals(best: Reading, other: Reading) -> bool:
    """Return whether the same words fit another kind about as well."""
    is_close = best.score - other.score < _TOO_CLOSE * (best.fit < INFLECTED) + 1e-6
    return other.kind != best.kind and other.places == best.places and is_close


@functools.cache
def _proper_names() -> list[Variety]:
    """Return the varieties that need no parent to be understood, such as Granny Smith."""

    meanings = {one.meaning for one in lexicon().phrases if one.role != Role.MARK}

    def is_proper(mark: str) -> bool:
        languages = {language for (language, _), fit in known_senses(mark).items() if fit == EXACT}
        return (
            len(mark) > _MAX_SHORT_WORD
            and languages <= {ANY_LANGUAGE, "en"}
            and mark not in meanings
        )

    return [one for one in lexicon().varieties if any(map(is_proper, one.marks))]
