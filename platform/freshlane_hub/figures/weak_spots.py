"""Finds a store's weak spots: confused items, items short of photos, and unknown codes."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, QuerySet

from freshlane_hub.catalog.codes import barcode_patterns, codes_in
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import UNMATCHED
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.pictures import pictures_of
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_hub.releases.progress import ENOUGH_PHOTOS
from freshlane_vision.codes import code_key, product_code

_PERIOD = timedelta(days=28)
_MOST_EVENTS = 500
_MOST_PAIRS = 6


@dataclass(frozen=True)
class Pictured:
    """An item, with a photo of it."""

    item: int
    name: str
    example: int | None
    """The id of an example whose crop shows the item."""


@dataclass(frozen=True)
class ConfusedPair:
    """An item, what the lanes took it for, and how often."""

    sold: Pictured
    taken_for: Pictured
    count: int


@dataclass(frozen=True)
class Photos:
    """How many photos of an item a store has, of its own and from the chain."""

    item: int
    name: str
    own: int
    from_chain: int


@dataclass(frozen=True)
class UnknownCode:
    """A code that a store's assortment lacks, and how often it was lately sold."""

    code: str
    count: int
    item: str | None
    """The shared item that has this code, which the store does not sell."""


def confused_pairs(store: Store, *, now: datetime) -> list[ConfusedPair]:
    """Return the pairs of items that the lanes most often mistook, by the word of staff."""
    latest = store.events.filter(is_right=False).order_by("-pk")[:_MOST_EVENTS]
    names = _catalogue_names(store.listings.all())
    pairs: Counter[tuple[int, int]] = Counter()
    events: dict[tuple[int, int], int] = {}
    for pk, sold, said, by, is_reviewed, at in latest.values_list(
        "pk", "true_item", "first_choice", "chosen_by", "is_reviewed", "occurred_at"
    ):
        if (by == "cashier" or is_reviewed) and now - at < _PERIOD and names.keys() >= {sold, said}:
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
    """Return the items in season that have too few photos, fewest first."""
    own = dict(store.prototypes.values_list("item").annotate(Count("pk")))
    names = _catalogue_names(store.listings.filter(in_season=True))
    short = [item for item in names if own.get(item, 0) < ENOUGH_PHOTOS]
    pooled = Example.objects.filter(snapshots=current_snapshot() or 0, item__in=short)
    chain = dict(pooled.exclude(store=store).values_list("item").annotate(Count("pk")))
    photos = [
        Photos(item, name, own.get(item, 0), chain.get(item, 0)) for item, name in names.items()
    ]
    lacking = [one for one in photos if one.own + one.from_chain < ENOUGH_PHOTOS]
    return sorted(lacking, key=lambda one: one.own + one.from_chain)


def unknown_codes(store: Store) -> list[UnknownCode]:
    """Return the codes lately sold that the store's assortment lacks, commonest first."""
    sold = store.events.filter(UNMATCHED).exclude(sold_code="").order_by("-pk")[:_MOST_EVENTS]
    patterns, codes = barcode_patterns(), sold.values_list("sold_code", flat=True)
    counts = Counter(code_key(product_code(code, patterns)) for code in codes)
    known = {code_key(code) for own in codes_in(store).values() for code in own}
    shared = Code.objects.filter(store=None, key__in=counts).select_related("item")
    items = {code.key: str(code.item) for code in shared}
    return [
        UnknownCode(code, count, items.get(code))
        for code, count in counts.most_common()
        if code not in known
    ]


def _catalogue_names(listings: QuerySet[Listing]) -> dict[int, str]:
    """Return the listed items' names by id, as the dashboard spells them and not as tills do."""
    items = Item.objects.filter(pk__in=listings.values("item")).only("name", "group")
    return {item.pk: str(item) for item in items}
