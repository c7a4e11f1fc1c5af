"""Writes and reads the audit log."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet

from freshlane_hub.accounts.models import User
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.chain.models import Store

Values = Mapping[str, object]


@dataclass(frozen=True)
class Actor:
    """The person, command or schedule that makes a change."""

    name: str
    is_administrator: bool = False
    notify: Callable[[str, int | None], None] | None = None
    """Called once the change is committed, with its text and the intervention that undoes it."""
    request_id: str = ""
    """The caller's own id for the request, by which it can find the entry if the reply is lost."""


COMMAND_LINE = Actor("command line", is_administrator=True)
SCHEDULE = Actor("schedule")


def audit(
    text: str,
    *,
    by: Actor,
    stores: Iterable[Store | None] = (),
    old: Values | None = None,
    new: Values | None = None,
    undo: int | None = None,
) -> None:
    """Record a change, in the transaction that makes it.

    Each store gets an entry of its own, so that each manager sees their part of the change.
    """
    if transaction.get_autocommit():
        raise RuntimeError("An audit entry must be written in the transaction of its change.")
    AuditEntry.objects.bulk_create(
        AuditEntry(
            by=by.name,
            request_id=by.request_id,
            store=store,
            text=text,
            old=old or {},
            new=new or {},
        )
        for store in list(stores) or [None]
    )
    if by.notify:
        transaction.on_commit(partial(by.notify, text, undo))


def audit_edit(
    subject: object,
    *,
    old: Values,
    new: Values,
    by: Actor,
    stores: Iterable[Store | None] = (),
    shares: Collection[str] = (),
    notes: Iterable[str] = (),
) -> None:
    """Record the fields that differ, as in "Changed Lane 1 (mode: active → silent).".

    The fields named in `shares` are written as percentages. `notes` are further sentences.
    """

    def written(values: Values, name: str) -> str:
        return _format_value(values[name], is_share=name in shares)

    changed = [name for name in new if old[name] != new[name]]
    edits = "; ".join(
        f"{name.replace('_', ' ')}: {written(old, name)} → {written(new, name)}" for name in changed
    )
    text = f"Changed {subject} ({edits})." if changed else f"Saved {subject}, with nothing changed."
    audit(
        " ".join([text, *notes]),
        by=by,
        stores=stores,
        old={name: old[name] for name in changed},
        new={name: new[name] for name in changed},
    )


def entries_for(user: User) -> QuerySet[AuditEntry]:
    """Return the entries of the user's stores, and their own chain-wide ones, newest first."""
    entries = AuditEntry.objects.select_related("store").order_by("-pk")
    if user.is_administrator:
        return entries
    return entries.filter(Q(store__in=user.visible_stores()) | Q(store=None, by=user.email))


def _format_value(value: object, *, is_share: bool) -> str:
    if is_share and isinstance(value, int | float):
        return f"{100 * value:g}%"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "none" if value in (None, "") else str(value)
