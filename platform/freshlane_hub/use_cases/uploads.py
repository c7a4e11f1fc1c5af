"""Takes in a lane's records. Sending one twice, or out of order, changes nothing."""

import json
import logging
from typing import Any, NamedTuple

from django.db import DataError, IntegrityError, transaction
from django.db.models import Max
from pydantic import ValidationError

from freshlane_hub.catalog.assortments import delist_item
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.clocks import LaneClock, compare_clocks
from freshlane_hub.events.item_matcher import ItemMatcher
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_hub.events.truth import derive_truth
from freshlane_hub.figures.counting import recount
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.interventions import undos_in
from freshlane_hub.use_cases.heartbeats import record_heartbeat
from freshlane_hub.use_cases.learning_from_events import ExampleLogger
from freshlane_hub.use_cases.true_items import refresh_truth
from freshlane_protocol.fields import explain_invalid
from freshlane_protocol.records import Record
from freshlane_protocol.uploads import Entry, Receipt, Rejection, Upload

logger = logging.getLogger(__name__)


class _Change(NamedTuple):
    event: Event
    earlier: Event | None
    """The stored revision that it replaces."""
    evidence: object


@transaction.atomic
def receive_upload(*, lane: Lane, upload: Upload) -> Receipt:
    """Store a lane's records and its heartbeat, and return the hub's reply."""
    clock = compare_clocks(lane, upload.sent_at)
    rejected = []
    if upload.entries:
        # Training reads examples and watermarks under this lock, so it sees both or neither.
        lock_store(lane.store_id)
        rejected = _store_entries(lane, upload.entries, clock)

    return record_heartbeat(lane, upload, rejected=rejected, clock=clock)


def _store_entries(lane: Lane, entries: list[Entry], clock: LaneClock) -> list[Rejection]:
    rejected, valid = [], []
    for entry in entries:
        try:
            valid.append((Record.model_validate(entry.record), entry))
        except ValidationError as error:
            rejected.append(_set_aside(lane, entry, explain_invalid(error)))
    return rejected + _store_or_reject(lane, valid, clock)


def _store_or_reject(
    lane: Lane, valid: list[tuple[Record, Entry]], clock: LaneClock
) -> list[Rejection]:
    """Store the records, and set aside any that cannot be stored, which are found by halving.

    A failing disk or database is no record's fault. Its error is raised, and the lane sends again.
    """
    try:
        with transaction.atomic():
            _store_records(lane, valid, clock)
    except (DataError, IntegrityError, RefusedError, ValueError, OverflowError) as error:
        if len(valid) > 1:
            halves = valid[: len(valid) // 2], valid[len(valid) // 2 :]
            return [one for half in halves for one in _store_or_reject(lane, half, clock)]
        logger.exception("A record of lane %s could not be stored.", lane.pk)
        return [
            _set_aside(lane, entry, f"the hub could not store it ({type(error).__name__})")
            for _, entry in valid
        ]
    return []


def _store_records(lane: Lane, valid: list[tuple[Record, Entry]], clock: LaneClock) -> None:
    # A lane restored from a backup may use a revision twice, and then the later sequence wins.
    ordered = sorted(valid, key=lambda pair: (pair[0].revision, pair[1].sequence))
    latest = {record.event: (record, entry) for record, entry in ordered}
    stored = {event.uuid: event for event in lane.events.filter(uuid__in=latest)}

    fresh = [
        (record, entry)
        for record, entry in sorted(latest.values(), key=lambda pair: pair[1].sequence)
        if (earlier := stored.get(record.event)) is None
        or (earlier.revision, earlier.sequence) < (record.revision, entry.sequence)
    ]
    matcher = _matcher_for(lane, [record for record, _ in fresh])

    changes = []
    for record, entry in fresh:
        fields = _fields_of(record, matcher)
        event = Event(store_id=lane.store_id, lane_id=lane.pk, sequence=entry.sequence, **fields)
        derive_truth(event)
        if earlier := stored.get(record.event):
            event.pk, event.received_at = earlier.pk, earlier.received_at
            event.occurred_at, event.day = earlier.occurred_at, earlier.day
            event.save(force_update=True)
        else:
            event.received_at = clock.received_at
            event.occurred_at = clock.true_time(record.occurred_at)
            event.day = lane.store.day_of(event.occurred_at)
        changes.append(_Change(event, earlier, entry.evidence))
    Event.objects.bulk_create(one.event for one in changes if one.earlier is None)
    recount(
        added=[one.event for one in changes],
        removed=[one.earlier for one in changes if one.earlier],
    )
    _learn_from(lane.store, changes)


def _matcher_for(lane: Lane, records: list[Record]) -> ItemMatcher:
    """Return the matcher for these records, having added the names that cashiers made up."""
    sales = [(one, one.outcome) for one in records if one.outcome and not one.void]
    offered = [candidate.item_id for one, _ in sales for candidate in one.candidates[:1]]
    models = {one.model for one, _ in sales}
    matcher = ItemMatcher(
        lane.store,
        [*offered, *(outcome.item_id for _, outcome in sales)],
        are_ids_ours=lane.store.trained_models.filter(pk__in=models).count() == len(models),
    )
    matcher.add_new_names([outcome for _, outcome in sales])
    return matcher


def _learn_from(store: Store, changes: list[_Change]) -> None:
    """Log the events' examples, and apply any review or undo that was made before they came."""
    examples, revised = ExampleLogger(store), []
    for event, earlier, evidence in changes:
        if earlier and earlier.chosen_by:
            examples.replace(event, evidence)
            revised.append(event.pk)
        else:
            examples.log(event, evidence)
        if earlier and earlier.item_id and earlier.item_id != event.item_id:
            _delist_if_unused(store, earlier.item_id)
    examples.finish()

    undone_until = undos_in(store).aggregate(last=Max("until"))["last"]
    late = [e.pk for e, *_ in changes if undone_until and e.occurred_at < undone_until]
    refresh_truth(store, Event.objects.filter(pk__in=revised + late))


def _delist_if_unused(store: Store, item_id: int) -> None:
    """Delist an item that was added at a till, once it has no sale and no photo left."""
    listing = store.listings.filter(item=item_id, added_at_till=True).first()
    if listing and not (
        store.events.filter(item=item_id).exists()
        or store.examples.filter(item=item_id, withdrawn_at=None).exists()
    ):
        delist_item(listing)


def _fields_of(record: Record, matcher: ItemMatcher) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "uuid": record.event,
        "revision": record.revision,
        "reference": record.reference,
        "weight_g": record.weight_g,
        "model": record.model or "",
        "decision": record.decision,
        "candidates": [candidate.model_dump() for candidate in record.candidates],
        "confidence": record.confidence,
        "asked": record.asked.reason if record.asked else "",
        "picture": record.picture and record.picture.model_dump(),
        "is_void": record.void,
    }
    if record.void or record.outcome is None:
        return fields
    outcome = record.outcome
    item_id = matcher.item_sold(outcome)
    for first in record.candidates[:1]:
        is_accepted = first.item_id == outcome.item_id
        fields["first_choice_id"] = item_id if is_accepted else matcher.item_offered(first)
    return fields | {
        "item_id": item_id,
        "sold_name": outcome.name or "",
        "sold_group": outcome.group or "",
        "sold_code": outcome.code or "",
        "sold_article": outcome.article or "",
        "chosen_by": outcome.by,
        "operator": outcome.operator or "",
        "quantity": outcome.quantity,
        "is_plausible": outcome.plausible,
        "check_reason": record.check.reason if record.check else "",
        "check_probability": record.check.probability if record.check else None,
    }


def _set_aside(lane: Lane, entry: Entry, reason: str) -> Rejection:
    body = json.dumps(entry.record)
    evidence = json.dumps(entry.evidence) if entry.evidence else ""
    RejectedRecord.objects.get_or_create(
        lane=lane,
        sequence=entry.sequence,
        defaults={"store": lane.store, "body": body, "evidence": evidence, "reason": reason},
    )
    return Rejection(sequence=entry.sequence, reason=reason)
