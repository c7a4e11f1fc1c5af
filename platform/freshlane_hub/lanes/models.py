import uuid

from django.db import models

from freshlane_hub.chain.models import Store
from freshlane_hub.credentials import OneUseSecret


class Lane(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    store = models.ForeignKey(Store, models.PROTECT, related_name="lanes")
    name = models.CharField(max_length=120)
    token_digest = models.CharField(max_length=64, unique=True)
    enrolled_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
    watermark = models.PositiveBigIntegerField(
        default=0, help_text="The hub has every record of this lane up to this sequence number."
    )
    seen_at = models.DateTimeField(null=True)
    model = models.CharField(max_length=64, blank=True, help_text="The model it last reported.")
    pending_events = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["enrolled_at", "id"]

    def __str__(self) -> str:
        return self.name


class Invitation(OneUseSecret):
    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
