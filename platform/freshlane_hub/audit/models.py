"""The audit log's table."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from freshlane_hub.chain.models import Store

MAX_REQUEST_ID_LENGTH = 64


class AuditEntry(models.Model):
    """One change to one store, or to the whole chain."""

    made_at = models.DateTimeField(auto_now_add=True)
    by = models.CharField(max_length=254, help_text="An email, or `command line`.")
    store = models.ForeignKey(
        Store, models.PROTECT, null=True, related_name="+", help_text="Null for the whole chain."
    )
    request_id = models.CharField(
        max_length=MAX_REQUEST_ID_LENGTH,
        blank=True,
        help_text="The request's `X-Request-ID`, if it had one.",
    )
    text = models.TextField()
    old = models.JSONField(
        default=dict, encoder=DjangoJSONEncoder, help_text="The values before the change, by name."
    )
    new = models.JSONField(default=dict, encoder=DjangoJSONEncoder, help_text="And after it.")
