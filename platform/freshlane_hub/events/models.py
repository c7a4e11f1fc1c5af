from typing import get_args

from django.db import models
from django.db.models import Q

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.lanes.models import Lane
from freshlane_protocol.records import Chooser, Decision


class Event(models.Model):
    """One weighing, at the highest revision that its lane has sent."""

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

    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")
    sold_name = models.CharField(max_length=120, blank=True)
    sold_group = models.CharField(max_length=120, blank=True)
    sold_code = models.CharField(max_length=64, blank=True)
    chosen_by = models.CharField(
        max_length=16, blank=True, choices={one: one for one in get_args(Chooser)}
    )
    operator = models.CharField(max_length=64, blank=True)
    is_correction = models.BooleanField()
    is_plausible = models.BooleanField(default=True)
    is_void = models.BooleanField()
    check_reason = models.CharField(
        max_length=16, blank=True, help_text="Why a person checked the answer. Blank if none did."
    )
    check_probability = models.FloatField(
        null=True, help_text="How likely that check was, where it is known."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lane", "uuid"], name="one_event_per_uuid")]
        indexes = [
            models.Index(fields=["store", "-id"], name="events_of_store"),
            models.Index(
                fields=["store", "-id"], condition=Q(is_correction=True), name="corrections"
            ),
            models.Index(
                fields=["store", "-id"],
                condition=Q(item=None) & ~Q(sold_code=""),
                name="unknown_codes",
            ),
        ]


class RejectedRecord(models.Model):
    """Kept, so that no label that a lane sent is lost."""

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
