from typing import get_args

from django.db import models
from django.db.models import Q

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.lanes.models import Lane
from freshlane_protocol.records import Chooser, Decision

UNMATCHED = Q(item=None) & ~Q(chosen_by="")
"""Sales of something that the catalogue did not have."""


def _item_reference(help_text: str) -> models.ForeignKey[Item | None, Item | None]:
    """Return a reference with no index or constraint, which would slow every upload."""
    return models.ForeignKey(
        Item,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
        help_text=help_text,
    )


class Event(models.Model):
    """One weighing, at the highest revision that its lane has sent.

    It holds the lane's answer, the sale, and what `truth.py` derives from the two.
    """

    uuid = models.UUIDField()
    store = models.ForeignKey(Store, models.PROTECT, related_name="events", db_index=False)
    lane = models.ForeignKey(Lane, models.PROTECT, related_name="events", db_index=False)
    revision = models.PositiveIntegerField()
    sequence = models.PositiveBigIntegerField(help_text="The lane's number for this revision.")
    reference = models.CharField(max_length=64, help_text="The id that the till knows it by.")
    occurred_at = models.DateTimeField(
        help_text="By the lane's clock, put right where it was wrong."
    )
    day = models.DateField(null=True, help_text="In the store's time zone.")
    received_at = models.DateTimeField()
    weight_g = models.FloatField(null=True)

    model = models.CharField(max_length=64, blank=True)
    decision = models.CharField(max_length=16, choices={one: one for one in get_args(Decision)})
    candidates = models.JSONField(help_text="Each one's item id, name and probability, best first.")
    confidence = models.FloatField(null=True, help_text="What decided whether it was `sure`.")
    asked = models.CharField(
        max_length=16,
        blank=True,
        help_text="Why the till was not told the decision, if it was not.",
    )
    picture = models.JSONField(
        null=True, help_text="Its brightness and sharpness, and where it lay."
    )

    first_choice = _item_reference("The first candidate. It is matched once there is a sale.")

    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")
    sold_name = models.CharField(max_length=120, blank=True)
    sold_group = models.CharField(max_length=120, blank=True)
    sold_code = models.CharField(max_length=64, blank=True)
    sold_article = models.CharField(max_length=64, blank=True)
    chosen_by = models.CharField(
        max_length=16, blank=True, choices={one: one for one in get_args(Chooser)}
    )
    operator = models.CharField(max_length=64, blank=True)
    quantity = models.PositiveIntegerField(null=True, help_text="The number of pieces, if counted.")
    is_correction = models.BooleanField()
    is_plausible = models.BooleanField(default=True)
    is_void = models.BooleanField()
    check_reason = models.CharField(
        max_length=16, blank=True, help_text="Why a person checked the answer. Blank if none did."
    )
    check_probability = models.FloatField(
        null=True, help_text="How likely that check was, where it is known."
    )

    true_item = _item_reference("What was really on the scale, if that is known.")
    is_right = models.BooleanField(null=True, help_text="Whether the first choice was that item.")
    is_reviewed = models.BooleanField(default=False, help_text="Whether a manager named it.")
    is_stale = models.BooleanField(default=False, help_text="Its truth must be derived again.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lane", "uuid"], name="one_event_per_uuid")]
        indexes = [
            models.Index(fields=["store", "-id"], name="events_of_store"),
            models.Index(
                fields=["store", "-id"], condition=Q(is_correction=True), name="corrections"
            ),
            models.Index(fields=["store", "-id"], condition=Q(is_right=False), name="mistakes"),
            models.Index(fields=["store", "-id"], condition=UNMATCHED, name="unmatched_sales"),
            models.Index(fields=["store", "-id"], condition=Q(is_stale=True), name="stale_events"),
        ]


class RejectedRecord(models.Model):
    """A record that the hub could not use. It is kept, so that no label is lost."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="+")
    lane = models.ForeignKey(Lane, models.PROTECT, related_name="rejected_records")
    sequence = models.PositiveBigIntegerField()
    body = models.TextField()
    evidence = models.TextField(blank=True, help_text="Its crop and vector, for a while.")
    reason = models.TextField()
    received_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["lane", "sequence"], name="one_rejection_per_sequence")
        ]
