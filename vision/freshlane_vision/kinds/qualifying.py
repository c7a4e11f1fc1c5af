"""Reads what a name says beyond its kind: a variety, or what a camera cannot see."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from freshlane_vision.kinds.lexicon import COLOURS, Role, lexicon
from freshlane_vision.kinds.parsing import UNSEEN, Mention, Parse, Word
from freshlane_vision.kinds.spelling import INFLECTED, LIKELY, PREFIX, may_be_visible

MAX_VARIETY_LENGTH = 250

# These are left out even of a name that has no kind.
_NEVER_IN_A_NAME = frozenset({Role.TRADE, Role.ORGANIC, Role.PIECE, Role.WEIGHT})
_NUMBERED = ("grade", "size", "promotion", "pack")
_MAX_SHORT_TAG = 3


@dataclass(frozen=True)
class KindMatch:
    """What one name was taken to mean."""

    kind: str
    """Blank if none fits."""
    variety: str
    """The name's other words that may show, in English if they are known, as "yellow"."""
    is_guess: bool
    is_doubtful: bool
    """Whether a person should look: it is a guess, is misspelt, or says more than its kind."""
    name: str
    """As written, without words for size, grade, organic and the unit of sale."""
    bare_name: str
    """Without anything else that a camera cannot see either, such as origin and brand."""
    is_organic: bool
    unit: str
    """The unit of sale, if the name gives it: "weight" or "piece"."""


class QualifiedName:
    """A parsed name, with what each word that its kind does not use says."""

    def __init__(self, name: str, parse: Parse) -> None:
        self._name, self.parse = name, parse
        reading = parse.reading
        self.kind = reading.kind if reading else ""
        self._others: dict[int, Mention] = {}
        implied = lexicon().marks_of(self.kind) if reading else frozenset()

        def rank(mention: Mention) -> tuple[object, ...]:
            phrase = mention.phrase
            return (
                -len(mention.places),
                -round(min(mention.fits), 2),
                phrase.meaning not in implied,
                phrase.role == Role.MARK,
                phrase.role == Role.KIND,
                -min(mention.fits),
            )

        self._used = set(reading.places if reading else ())
        for mention in sorted(parse.mentions, key=rank):
            is_free = mention.places.isdisjoint(self._used | self._others.keys())
            if is_free and self._is_believable(mention):
                if mention.phrase.meaning in implied and mention.phrase.role not in UNSEEN:
                    self._used |= mention.places
                else:
                    self._others |= dict.fromkeys(mention.places, mention)

    def _is_believable(self, mention: Mention) -> bool:
        """Return whether a phrase that the kind does not use is likely to be meant."""
        if mention.phrase.role == Role.KIND:
            return mention.is_exact and not self.parse.is_foreign(mention)
        if not self.kind:
            return mention.is_exact
        is_long = all(
            len(self.parse.words[place].text) > _MAX_SHORT_TAG for place in mention.places
        )
        return min(mention.fits) >= (PREFIX if is_long else LIKELY)

    def unknown_words(self) -> list[Word]:
        return [word for place, word in enumerate(self.parse.words) if self._is_unknown(place)]

    def match(self, tags: Collection[str]) -> KindMatch:
        words, reading = self.parse.words, self.parse.reading
        roles = {place: role for place in range(len(words)) if (role := self._role_of(place, tags))}
        seen = [
            self._others[place].phrase.meaning if place in self._others else word.text
            for place, word in enumerate(words)
            if place not in self._used and roles.get(place) not in UNSEEN
        ]
        # More than a colour may make it another product, as "jam" does.
        has_more = not COLOURS.issuperset(seen) or any(
            self._is_unknown(place) and roles.get(place) == Role.HIDDEN
            for place in range(len(words))
        )
        name = self._without({place for place in roles if roles[place] in _NEVER_IN_A_NAME})
        units = [one for one in (Role.WEIGHT, Role.PIECE) if one in roles.values()]
        return KindMatch(
            kind=self.kind,
            variety=" ".join(dict.fromkeys(seen))[:MAX_VARIETY_LENGTH] if reading else "",
            is_guess=self.parse.is_guess,
            is_doubtful=not reading or self.parse.is_guess or reading.fit < INFLECTED or has_more,
            name=name,
            bare_name=self._without(
                {place for place in roles if roles[place] in UNSEEN - {Role.FILLER}}
            )
            if reading
            else name,
            is_organic=Role.ORGANIC in roles.values(),
            unit=units[0].value if units else "",
        )

    def _is_unknown(self, place: int) -> bool:
        mention = self._others.get(place)
        return place not in self._used and (mention is None or mention.phrase.role == Role.MARK)

    def _role_of(self, place: int, tags: Collection[str]) -> Role | None:
        """Return what a word that the kind does not use says, or None if that is not known."""
        word = self.parse.words[place]
        if not self._is_unknown(place):
            return self._others[place].phrase.role if place in self._others else None
        if word.token.is_measure or word.text in tags:
            return Role.TRADE
        if not word.token.is_word:
            # As in "class 1" and "lot de 3".
            before = [self._others.get(one) for one in (place - 1, place - 2)]
            phrases = (
                one and one.phrase for one in before if not one or one.phrase.role != Role.FILLER
            )
            nearest = next(phrases, None)
            return Role.TRADE if nearest and nearest.meaning in _NUMBERED else None
        if not self.kind or word.text != word.token.text:
            return None
        if len(word.text) == 1:
            return Role.FILLER
        is_capitals = word.token.written.isupper() and not self._name.isupper()
        if is_capitals and may_be_short_tag(word, self):
            return Role.TRADE
        is_unseen = self._names_a_variety() and not may_be_visible(word.text, self.parse.languages)
        return Role.HIDDEN if is_unseen else None

    def _names_a_variety(self) -> bool:
        """Return whether the kind is narrow enough for an unknown word to be an origin or brand.

        It is in "Gala Kent". In "Apple Kent" and "Red Pasilla pepper", it may name the variety.
        """
        *varieties, family = lexicon().ancestry(self.kind)
        said = (
            {one.phrase.meaning for one in self.parse.reading.mentions}
            if self.parse.reading
            else set()
        )
        return bool(varieties and family not in lexicon().bakery and said - COLOURS - {family})

    def _without(self, places: Collection[int]) -> str:
        """Return the name without the tokens whose every part is among these."""
        places = set(places)
        # A word such as "de" goes with the one that follows it.
        for place, mention in sorted(self._others.items(), reverse=True):
            if mention.phrase.role == Role.FILLER and place + 1 in places:
                places.add(place)
        kept = {word.token for place, word in enumerate(self.parse.words) if place not in places}
        dropped = {word.token for word in self.parse.words} - kept
        name = self._name
        if not any(token.start < len(name) for token in dropped):
            return name
        for token in sorted(dropped, key=lambda token: -token.start):
            name = f"{name[: token.start]} {name[token.end :]}"
        name = re.sub(r"\([\W_]*\)", "", name)
        name = re.sub(r"\s+([,)])|(\()\s+", r"\1\2", " ".join(name.split()))
        name = re.sub(r"([,/-])(?:\s*[,/-])+", r"\1", name).strip(" ,/-*")
        return name if re.search(r"[^\W\d_]{2}", name) else self._name


def may_be_short_tag(word: Word, line: QualifiedName) -> bool:
    return len(word.text) <= _MAX_SHORT_TAG and not may_be_visible(word.text, line.parse.languages)
