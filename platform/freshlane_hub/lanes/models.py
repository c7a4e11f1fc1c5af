"""Lanes, and the invitations with which they enrol."""

import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from freshlane_hub.chain.models import Mode, Store
from freshlane_hub.credentials import OneUseSecret

OFFLINE_AFTER = timedelta(minutes=10)


class Lane(models.Model):
    """One checkout: its credentials, and what it last reported of itself."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    store = models.ForeignKey(Store, models.PROTECT, related_name="lanes")
    name = models.CharField(max_length=120)
    token_digest = models.CharField(max_length=64, unique=True)
    next_token_digest = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    token_due_at = models.DateTimeField(
        default=timezone.now, help_text="When the lane is next told to change its token."
    )
    mode = models.CharField(
        max_length=8, choices=Mode, blank=True, help_text="Blank for its store's."
    )
    enrolled_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
    watermark = models.PositiveBigIntegerField(
        default=0, help_text="The hub has every record of this lane up to this sequence number."
    )
    seen_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True, help_text="When it last had nothing left to send.")
    clock_offset = models.DurationField(null=True, help_text="How far ahead its clock was then.")
    model = models.CharField(max_length=64, blank=True, help_text="The model it last reported.")
    pending_events = models.PositiveIntegerField(default=0)
    version = models.CharField(max_length=64, blank=True)
    latency_ms = models.PositiveIntegerField(null=True)
    problem = models.TextField(blank=True, help_text="What the lane last reported as wrong.")
    needs_upgrade = models.BooleanField(
        default=False, help_text="Whether it is too old for the hub or for its store's model."
    )
    drift = models.TextField(blank=True, help_text="How its pictures or accuracy have shifted.")

    released_model: str | None
    """The id of its store's released model. Only `lane_with_token` sets it."""

    class Meta:
        ordering = ["enrolled_at", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def mode_in_force(self) -> str:
        """The lane's own mode, or else its store's. In a store that is off or closed, it is off."""
        if self.store.closed_at or self.store.mode == Mode.OFF:
            return Mode.OFF
        return self.mode or self.store.mode

    @property
    def is_offline(self) -> bool:
        return timezone.now() - (self.seen_at or self.enrolled_at) > OFFLINE_AFTER


class Invitation(OneUseSecret):
    """A one-use code with which a lane can enrol in a store."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
