"""A crop is kept only as long as it is of use."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q

from freshlane_hub.catalog.models import Listing
from freshlane_hub.events.models import RejectedRecord
from freshlane_hub.learning.models import Example

UNDO_WINDOW = timedelta(days=30)


def prune_crops(*, now: datetime) -> None:
    """Labels and vectors stay. So do the crops of prototypes, and of items out of season."""
    cutoff = now - UNDO_WINDOW
    RejectedRecord.objects.filter(received_at__lt=cutoff).exclude(evidence="").update(evidence="")
    is_listed = Exists(Listing.objects.filter(store=OuterRef("store"), item=OuterRef("item")))
    passed_over = Q(is_listed, withdrawn_at=None, logged_at__lt=cutoff, vectors__isnull=False)
    unused = Example.objects.filter(Q(withdrawn_at__lt=cutoff) | passed_over, prototype=None)
    for example in unused.exclude(crop="").distinct():
        example.crop.delete(save=False)
        example.save(update_fields=["crop"])
