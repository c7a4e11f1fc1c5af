"""A manager's verdict on photos: confirm, relabel or discard."""

from collections.abc import Iterable, Sequence
from typing import Literal

from django.core.files.base import ContentFile
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import get_text_list

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import list_known_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import (
    Example,
    Intervention,
    Trust,
    Vector,
)
from freshlane_hub.learning.vectors import read_crop
from freshlane_hub.use_cases.interventions import events_affected_by, lock_and_queue_retrains
from freshlane_hub.use_cases.true_items import refresh_truth
from freshlane_vision.errors import PhotoError

Verdict = Literal["confirm", "relabel", "lane-was-right", "discard"]

_SUMMARIES = {
    "confirm": "Confirmed {photos} as {items}",
    "relabel": "Relabelled {photos} as {items}",
    "lane-was-right": "Relabelled {photos} as {items}, as the lane said",
    "discard": "Discarded {photos} of {items}",
}
_MOST_NAMED = 3


@transaction.atomic
def review(
    *, examples: Sequence[Example], verdict: Verdict, item: Item | None, by: Actor
) -> Intervention:
    """Withdraw these examples and, unless they are discarded, log them again as a manager's."""
    if (verdict == "relabel") != (item is not None):
        raise RefusedError("Give an item to relabel them as, and only then.")
    stores = lock_and_queue_retrains({example.store for example in examples})
    chosen = Example.objects.filter(pk__in=[one.pk for one in examples], withdrawn_at=None)
    live = list(chosen.select_related("store", "item", "event__first_choice").order_by("pk"))
    if not live:
        raise RefusedError("These have already been dealt with.")
    labels = {one: item or _label_of(one, verdict) for one in live}

    photos = f"{len(live)} photo{pluralize(live)}"
    summary = _SUMMARIES[verdict].format(photos=photos, items=_in_words(labels.values()))
    intervention = Intervention.objects.create(summary=summary, by=by.name)
    intervention.stores.set(stores)
    withdraw(chosen, by=intervention)
    notes = []
    if verdict in ("relabel", "lane-was-right"):
        notes = _join_assortments({(one.store, label) for one, label in labels.items()})
    if verdict != "discard":
        for example, label in labels.items():
            _log_again(example, label.pk, intervention)
    for store in stores:
        refresh_truth(store, events_affected_by(intervention, store))

    audit(
        " ".join([f"{summary}.", *notes]),
        by=by,
        stores=stores,
        old={"labels": sorted({str(one.item) for one in live})},
        new={"labels": [] if verdict == "discard" else sorted(set(map(str, labels.values())))},
        undo=intervention.pk,
    )
    return intervention


def _label_of(example: Example, verdict: Verdict) -> Item:
    if verdict != "lane-was-right":
        return example.item
    if example.event is None or example.event.first_choice is None:
        raise RefusedError(
            f"No lane named a known item for this photo of {example.item}. Choose the right item."
        )
    return example.event.first_choice


def _join_assortments(sold: set[tuple[Store, Item]]) -> list[str]:
    """List each item in its store, and return a sentence for each that was not there."""
    notes = []
    for store, item in sold:
        if not store.listings.filter(item=item).exists():
            list_known_item(store=store, item=item, at_till=True)
            notes.append(f"{item} joined the assortment of {store.name}.")
    return sorted(notes)


def _in_words(items: Iterable[Item]) -> str:
    names = sorted(set(map(str, items)))
    return get_text_list(names, "and") if len(names) <= _MOST_NAMED else f"{len(names)} items"


def _log_again(example: Example, item_id: int, intervention: Intervention) -> None:
    """Log a copy of an example, with its crop and vectors, under the manager's label."""
    try:
        crop = ContentFile(read_crop(example), "crop.jpg")
    except PhotoError:
        crop = None
    copy = Example.objects.create(
        store_id=example.store_id,
        item_id=item_id,
        event_id=example.event_id,
        operator=intervention.by,
        trust=Trust.MANAGER,
        seen_at=timezone.now(),
        added_by=intervention,
        in_place_of="" if example.in_place_of == str(item_id) else example.in_place_of,
        crop=crop,
        photo_sha256=example.photo_sha256,
    )
    Vector.objects.bulk_create(
        Vector(example=copy, descriptor=one.descriptor, data=one.data)
        for one in example.vectors.all()
    )
