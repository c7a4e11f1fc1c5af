"""Finds items by the words and codes that a person types."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from django.db.models import F, Q, QuerySet

from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_vision.codes import code_key
from freshlane_vision.kinds.tokens import fold


class Rank(IntEnum):
    """How well a query matches an item, best first."""

    EXACT = 0  # A whole code, or the whole of `Group/Name`.
    EXACT_NAME = 1  # The whole name, without its group.
    PREFIX = 2
    WORDS = 3  # Each word of the query begins one of the item's.
    FRAGMENT = 4  # The inside of a word, or the start of a code.


@dataclass(frozen=True)
class Match:
    item_id: int
    rank: Rank
    alias: str = ""
    """The code, or the store's own name, that matched, if it was not the item's name."""


def search_items(query: str, *, items: QuerySet[Item], stores: QuerySet[Store]) -> list[Match]:
    """Return the matches among `items`, best first, and in order of name within a rank.

    Case, accents and punctuation make no difference. The own names and codes of `stores` count.
    An empty query matches every item.
    """
    words, best = _fold(query), dict[int, Match]()
    names = {pk: (name, group) for pk, name, group in items.values_list("pk", "name", "group")}
    if not query:
        return [Match(pk, Rank.FRAGMENT) for pk in names]
    by_name = (
        Match(pk, rank)
        for pk, (name, group) in names.items()
        if (rank := _rank(words, name, group)) is not None
    )
    for match in (*by_name, *_by_own_name(words, stores), *_by_code(query, stores)):
        if match.item_id not in best or match.rank < best[match.item_id].rank:
            best[match.item_id] = match
    return sorted((best[pk] for pk in names if pk in best), key=lambda match: match.rank)


def certain_match(matches: list[Match]) -> Match | None:
    """Return the one match that can be taken without asking: the only exact one, or the only one.

    A fragment is never certain, since "apple" does not mean Pineapple.
    """
    if not matches or matches[0].rank == Rank.FRAGMENT:
        return None
    best = matches[0]
    rivals = matches[1:]
    if best.rank <= Rank.EXACT_NAME:
        rivals = [rival for rival in rivals if rival.rank == best.rank]
    return None if rivals else best


def _by_own_name(words: str, stores: QuerySet[Store]) -> Iterator[Match]:
    renamed = Listing.objects.filter(store__in=stores).exclude(key=F("item__key"))
    for item, name, group in renamed.values_list("item", "name", "group").order_by().distinct():
        if (rank := _rank(words, name, group)) is not None:
            yield Match(item, rank, str(Listing(name=name, group=group)))


def _by_code(query: str, stores: QuerySet[Store]) -> Iterator[Match]:
    key = code_key(query).casefold()
    codes = Code.objects.filter(Q(store=None) | Q(store__in=stores), key__istartswith=key)
    for item, value in codes.values_list("item", "value").order_by("value").distinct():
        yield Match(item, Rank.EXACT if code_key(value).casefold() == key else Rank.FRAGMENT, value)


def _rank(query: str, name: str, group: str) -> Rank | None:
    """Return how well a folded query matches one name, or None if it does not."""
    name, group = _fold(name), _fold(group)
    full_name, words = f"{group} {name}".strip(), query.split()
    if not words:
        return None
    if query in (full_name, f"{name} {group}"):
        return Rank.EXACT
    if query == name:
        return Rank.EXACT_NAME
    if name.startswith(query) or full_name.startswith(query):
        return Rank.PREFIX
    if all(f" {word}" in f" {full_name}" for word in words):
        return Rank.WORDS
    joined = full_name.replace(" ", "")
    return Rank.FRAGMENT if all(word in joined for word in words) else None


@functools.lru_cache(maxsize=32_768)
def _fold(text: str) -> str:
    """Return the text's words in lower case, without accents, with one space between them."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))
