"""Keeps the events' true items, and so the daily figures, in step with reviews and merges.

Whatever changes an event's truth marks it as stale. The newest are refreshed at once, and the
store's next job does any that are left.
"""

import copy
from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import Q, QuerySet

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.events.item_matcher import ItemMatcher
from freshlane_hub.events.models import Event
from freshlane_hub.events.truth import DERIVED_FIELDS, derive_truth
from freshlane_hub.figures.counting import recount
from freshlane_hub.learning.interventions import undos_in
from freshlane_hub.learning.models import Example, Trust
from freshlane_protocol.records import Candidate

BATCH_SIZE = 2000

_SAVED_FIELDS = ("item_id", "first_choice_id", *DERIVED_FIELDS)


def refresh_truth(store: Store, events: QuerySet[Event]) -> None:
    """Derive the truth of these events again, in one store. The caller holds its lock."""
    if mark_stale(events.filter(store=store)):
        refresh_stale_batch(store)


def mark_stale(events: QuerySet[Event]) -> int:
    """Mark those that have a sale, and return how many they are."""
    return events.exclude(chosen_by="").update(is_stale=True)


@transaction.atomic
def refresh_stale_batch(store: Store) -> int:
    """Refresh the store's newest stale events, and return how many that was."""
    lock_store(store.pk)
    before = list(store.events.filter(is_stale=True).order_by("-pk")[:BATCH_SIZE])
    save_truth(store, [copy.copy(event) for event in before], before=before)
    return len(before)


def save_truth(store: Store, events: Collection[Event], *, before: Collection[Event]) -> None:
    """Derive and save the truth of stored events, and update the daily figures.

    `before` are unmodified copies of them, which are subtracted from the figures.
    """
    if not events:
        return
    ids = [event.pk for event in events]
    _match_first_choices(store, events)
    examples = Example.objects.filter(event__in=ids)
    reviewed = dict(
        examples.filter(trust=Trust.MANAGER, withdrawn_at=None).values_list("event", "item")
    )
    # This includes confirmed and relabelled examples, but there the manager's label wins.
    by_manager = examples.filter(withdrawn_by__isnull=False, withdrawn_by__reverted_at=None)
    withdrawn = {*by_manager.values_list("event", flat=True), *_undone_among(store, ids)}

    # Many events get the same values, and an update for each group is far quicker than bulk_update.
    groups = defaultdict(list)
    for event in events:
        derive_truth(event, reviewed_as=reviewed.get(event.pk), is_withdrawn=event.pk in withdrawn)
        groups[tuple(getattr(event, name) for name in _SAVED_FIELDS)].append(event.pk)
    for values, group in groups.items():
        fields = dict(zip(_SAVED_FIELDS, values, strict=True))
        Event.objects.filter(pk__in=group).update(is_stale=False, **fields)
    recount(added=events, removed=before)


def _undone_among(store: Store, ids: list[int]) -> list[int]:
    scopes = Q(pk=None)
    for undo in undos_in(store):
        scopes |= undo.covers_events()
    return list(Event.objects.filter(scopes, pk__in=ids).values_list("pk", flat=True))


def _match_first_choices(store: Store, events: Collection[Event]) -> None:
    """Fill in missing first choices, such as an item that only the lane knew at the time."""
    offered = [
        (event, Candidate.model_validate(event.candidates[0]))
        for event in events
        if event.candidates and event.first_choice_id is None
    ]
    items = ItemMatcher(store, [candidate.item_id for _, candidate in offered])
    for event, candidate in offered:
        event.first_choice_id = items.item_offered(candidate)
