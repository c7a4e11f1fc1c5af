"""The audit log."""

from django.db.models import QuerySet
from rest_framework import serializers

from freshlane_hub.accounts.models import User
from freshlane_hub.api.fields import StoreField
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.audit.log import entries_for
from freshlane_hub.audit.models import AuditEntry


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    store = StoreField(read_only=True, allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["id", "made_at", "by", "request_id", "store", "text", "old", "new"]


class AuditViewSet(ByStoreViewSet[AuditEntry]):
    """Who changed what, newest first."""

    queryset = AuditEntry.objects.none()
    serializer_class = AuditEntrySerializer

    def visible_to(self, user: User) -> QuerySet[AuditEntry]:
        return entries_for(user)
