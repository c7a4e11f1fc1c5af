"""What managers do to the log: review examples, undo a source's teaching, and revert either."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import list_known_item
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.interventions import undos_in, withdraw
from freshlane_hub.learning.models import (
    UNDO_WINDOW,
    Example,
    Intervention,
    ReviewItem,
    Trust,
    Vector,
)
from freshlane_hub.learning.vectors import read_crop
from freshlane_vision.errors import PhotoError
from freshlane_vision.learning.policy import Change

Verdict = Literal["confirm", "relabel", "discard"]

_DONE = {"confirm": "Confirmed", "relabel": "Relabelled", "discard": "Discarded"}


@transaction.atomic
def review(
    *, examples: Sequence[Example], verdict: Verdict, item: Item | None, by: Actor
) -> Intervention:
    """Each is withdrawn and, unless it is discarded, logged again on the manager's word."""
    if (verdict == "relabel") != (item is not None):
        raise RefusedError("Give an item to relabel them as, and only then.")
    stores = _changing({example.store for example in examples})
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


@transaction.atomic
def undo_learning(
    *,
    store: Store,
    by: Actor,
    lane: Lane | None = None,
    operator: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> Intervention:
    """Withdraw all that matches every condition given, here and from the chain's knowledge."""
    if not (lane or operator or since or until):
        raise RefusedError("Say what to undo: a lane, an operator or a period.")
    if lane and lane.store_id != store.pk:
        raise RefusedError("That lane is in another store.")
    until = min(until or timezone.now(), timezone.now())
    if since and since >= until:
        raise RefusedError("The period ends before it begins.")
    _changing([store])
    undo = store.interventions.create(
        by=by.name, lane=lane, operator=operator, since=since, until=until
    )
    count = withdraw(store.examples.filter(undo.scope("seen_at")), by=undo)
    undo.delisted = _delist_if_taught_only_by(undo.withdrew.all())
    sources = [
        f"lane {lane}" if lane else "",
        operator and f"operator {operator}",
        f"{store.day_of(since):%d %b %Y} on" if since else "",
    ]
    undo.summary = f"Withdrew {count} photo{pluralize(count)} from " + (
        ", ".join(filter(None, sources)) or f"before {store.day_of(until):%d %b %Y}"
    )
    undo.save(update_fields=["summary", "delisted"])
    audit(f"{undo.summary}.", by=by, stores=[store], undo=undo.pk)
    return undo


@transaction.atomic
def revert(intervention: Intervention, *, by: Actor) -> None:
    """What has changed again since, such as a sale that was voided, stays as it now is."""
    if timezone.now() - intervention.made_at > UNDO_WINDOW:
        raise RefusedError(
            f"This is more than {UNDO_WINDOW.days} days old, so it cannot be taken back."
        )
    _changing(intervention.stores.all())
    standing = Intervention.objects.filter(pk=intervention.pk, reverted_at=None)
    if not standing.update(reverted_at=timezone.now()):
        raise RefusedError("This has already been undone.")
    later = intervention.added.exclude(withdrawn_by=None)
    if later.filter(withdrawn_by__reverted_at=None).exists():
        raise RefusedError("These photos have been dealt with again since. Undo that first.")
    withdraw(intervention.added.all())
    live = Example.objects.filter(withdrawn_at=None, store=OuterRef("store"))
    restorable = intervention.withdrew.filter(
        ~Exists(live.filter(event=OuterRef("event"))),
        ~Exists(live.exclude(photo_sha256="").filter(photo_sha256=OuterRef("photo_sha256"))),
    )
    for store in intervention.stores.all():
        for undo in undos_in(store):
            intervention.withdrew.filter(undo.scope("seen_at"), store=store).update(
                withdrawn_by=undo
            )
        for item in Item.objects.filter(pk__in=intervention.delisted, merged_into=None):
            list_known_item(store=store, item=item, at_till=True)
    restored = list(restorable.values_list("pk", "store", "review_reason"))
    restorable.update(withdrawn_at=None, withdrawn_by=None)
    ReviewItem.objects.bulk_create(
        ReviewItem(example_id=pk, store_id=store, reason=reason)
        for pk, store, reason in restored
        if reason
    )
    _delist_if_taught_only_by(intervention.added.all())
    audit(f"Took back: {intervention.summary}.", by=by, stores=intervention.stores.all())


def _delist_if_taught_only_by(examples: QuerySet[Example]) -> list[int]:
    """An item that joined an assortment with these examples leaves it with them."""
    same = {"store": OuterRef("store"), "item": OuterRef("item")}
    is_still_taught = Exists(Example.objects.filter(**same, withdrawn_at=None))
    listings = Listing.objects.filter(
        Exists(examples.filter(**same)), ~is_still_taught, added_at_till=True
    )
    items = list(listings.values_list("item", flat=True))
    listings.delete()
    return items


def _changing(stores: Iterable[Store]) -> list[Store]:
    """Locks them, in one order so that two managers cannot deadlock."""
    ordered = sorted(stores, key=lambda store: store.pk)
    for store in ordered:
        request_retrain(store.pk, Change.PHOTOS)
    return ordered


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
