from collections.abc import Iterable

from django.db.models import Q, QuerySet

from freshlane_hub.accounts.models import User
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.chain.models import Store

COMMAND_LINE = "command line"


def record(text: str, *, by: str, stores: Iterable[Store | None] = ()) -> None:
    """One entry for each store, so that each manager sees their own part of a change."""
    AuditEntry.objects.bulk_create(
        AuditEntry(by=by, store=store, text=text) for store in list(stores) or [None]
    )


def entries_for(user: User) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.select_related("store").order_by("-pk")
    if user.is_administrator:
        return entries
    return entries.filter(Q(store__in=user.visible_stores()) | Q(store=None, by=user.email))
