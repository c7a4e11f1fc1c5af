from django.db import models

from freshlane_hub.chain.models import Store


class AuditEntry(models.Model):
    made_at = models.DateTimeField(auto_now_add=True)
    by = models.CharField(max_length=254, help_text="An email, or `command line`.")
    store = models.ForeignKey(
        Store, models.PROTECT, null=True, related_name="+", help_text="Null for the whole chain."
    )
    text = models.TextField()
