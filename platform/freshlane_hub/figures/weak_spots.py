"""Where one store's recognition needs help."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count

from freshlane_hub.catalog.assortments import codes_in
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.pictures import pictures_of
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_hub.releases.progress import ENOUGH_PHOTOS
from freshlane_vision.items import code_key

_PERIOD = timedelta(days=28)
_MOST_EVENTS = 500
_MOST_PAIRS = 6


@dataclass(frozen=True)
class Pictured:
    item: int
    name: str
    example: int | None
    """One whose crop shows it."""


@dataclass(frozen=True)
class ConfusedPair:
    sold: Pictured
    taken_for: Pictured
    count: int


@dataclass(frozen=True)
class Photos:
    item: int
    name: str
    own: int
    from_chain: int


@dataclass(frozen=True)
class UnknownCode:
    code: str
    count: int


def confused_pairs(store: Store, *, now: datetime) -> list[ConfusedPair]:
    """Among its latest corrections by staff."""
    latest = store.events.filter(is_correction=True).order_by("-pk")[:_MOST_EVENTS]
    names = {one.item_id: str(one) for one in store.listings.only("item", "store", "name", "group")}
    ids = {str(item): item for item in names}
    pairs: Counter[tuple[int, int]] = Counter()
    events: dict[tuple[int, int], int] = {}
    for pk, sold, candidates, by, at in latest.values_list(
        "pk", "item", "candidates", "chosen_by", "occurred_at"
    ):
        said = ids.get(candidates[0]["item_id"])
        if by == "cashier" and now - at < _PERIOD and sold in names and said and said != sold:
            pairs[sold, said] += 1
            events.setdefault((sold, said), pk)
    worst = pairs.most_common(_MOST_PAIRS)
    with_crop = Example.objects.filter(withdrawn_at=None).exclude(crop="")
    mistaken = dict(
        with_crop.filter(event__in=[events[pair] for pair, _ in worst]).values_list("event", "pk")
    )
    pictures = pictures_of([said for (_, said), _ in worst], [store])
    return [
        ConfusedPair(
            Pictured(sold, names[sold], mistaken.get(events[sold, said])),
            Pictured(said, names[said], pictures.get(said)),
            count,
        )
        for (sold, said), count in worst
    ]


def items_needing_photos(store: Store) -> list[Photos]:
    """Of those in season, fewest first."""
    own = dict(store.prototypes.values_list("item").annotate(Count("pk")))
    listings = list(store.listings.filter(in_season=True).only("item", "store", "name", "group"))
    short = [one.item_id for one in listings if own.get(one.item_id, 0) < ENOUGH_PHOTOS]
    pooled = Example.objects.filter(snapshots=current_snapshot() or 0, item__in=short)
    chain = dict(pooled.exclude(store=store).values_list("item").annotate(Count("pk")))
    photos = [
        Photos(one.item_id, str(one), own.get(one.item_id, 0), chain.get(one.item_id, 0))
        for one in listings
    ]
    lacking = [one for one in photos if one.own + one.from_chain < ENOUGH_PHOTOS]
    return sorted(lacking, key=lambda one: one.own + one.from_chain)


def unknown_codes(store: Store) -> list[UnknownCode]:
    """Those lately sold that its catalogue still lacks."""
    sold = store.events.filter(item=None).exclude(sold_code="").order_by("-pk")[:_MOST_EVENTS]
    counts = Counter(map(code_key, sold.values_list("sold_code", flat=True)))
    known = {code_key(code) for codes in codes_in(store).values() for code in codes}
    return [UnknownCode(code, count) for code, count in counts.most_common() if code not in known]
