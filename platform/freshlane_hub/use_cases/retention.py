"""Deletes the photos, vectors and events that are of no more use. `now` must be trusted time."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q

from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_hub.learning.models import UNDO_WINDOW, Example, Vector

_EVENTS_PER_STATEMENT = 2000


def prune_examples(store: Store, *, now: datetime) -> None:
    """Delete the crops and vectors of examples that are retired, or withdrawn beyond undoing.

    Labels stay. So do the crops of prototypes, those of items out of season included.
    """
    cutoff = now - UNDO_WINDOW
    RejectedRecord.objects.filter(store=store, received_at__lt=cutoff).update(evidence="")
    store.unmatched_photos.filter(event__received_at__lt=cutoff).delete()
    unused = store.examples.filter(Q(withdrawn_at__lt=cutoff) | Q(is_retired=True), prototype=None)
    Vector.objects.filter(example__in=unused).delete()
    for example in unused.exclude(crop="").only("crop", "store"):
        example.crop.delete(save=False)
        Example.objects.filter(pk=example.pk).update(crop="")


def prune_events(store: Store, *, now: datetime) -> None:
    """Delete events older than FRESHLANE_EVENT_DAYS. Corrections and the daily figures stay."""
    cutoff = now - timedelta(days=settings.FRESHLANE_EVENT_DAYS)
    old = store.events.filter(received_at__lt=cutoff, is_correction=False)
    while batch := list(old.order_by("pk").values_list("pk", flat=True)[:_EVENTS_PER_STATEMENT]):
        Event.objects.filter(pk__in=batch).only("pk").delete()
