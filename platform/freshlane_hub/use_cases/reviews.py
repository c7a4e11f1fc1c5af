"""A manager's verdict on photos: confirm, relabel or discard."""

from collections.abc import Sequence
from typing import Literal

from django.core.files.base import ContentFile
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import list_known_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.errors import RefusedError
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import (
    Example,
    Intervention,
    Trust,
    Vector,
)
from freshlane_hub.learning.vectors import read_crop
from freshlane_hub.use_cases.interventions import lock_for_change
from freshlane_vision.errors import PhotoError

Verdict = Literal["confirm", "relabel", "discard"]

_DONE = {"confirm": "Confirmed", "relabel": "Relabelled", "discard": "Discarded"}


@transaction.atomic
def review(
    *, examples: Sequence[Example], verdict: Verdict, item: Item | None, by: Actor
) -> Intervention:
    """Each is withdrawn and, unless it is discarded, logged again on the manager's word."""
    if (verdict == "relabel") != (item is not None):
        raise RefusedError("Give an item to relabel them as, and only then.")
    stores = lock_for_change({example.store for example in examples})
    live = list(Example.objects.filter(pk__in=[one.pk for one in examples], withdrawn_at=None))
    if not live:
        raise RefusedError("These have already been dealt with.")
    summary = f"{_DONE[verdict]} {len(live)} photo{pluralize(live)}" + (
        f" as {item}" if item else ""
    )
    intervention = Intervention.objects.create(summary=summary, by=by.name)
    intervention.stores.set(stores)
    withdraw(Example.objects.filter(pk__in=[one.pk for one in live]), by=intervention)
    if item:
        for store in stores:
            list_known_item(store=store, item=item, at_till=True)
    if verdict != "discard":
        for example in live:
            _log_again(example, item.pk if item else example.item_id, intervention)
    audit(f"{summary}.", by=by, stores=stores, undo=intervention.pk)
    return intervention


def _log_again(example: Example, item_id: int, intervention: Intervention) -> None:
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
