"""Takes in a lane's records. Sending one twice, or out of order, changes nothing."""

import json
import logging
from typing import Any

from django.db import DataError, IntegrityError, transaction
from pydantic import ValidationError

from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.clocks import LaneClock, compare_clocks
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_hub.events.sold_items import SoldItems
from freshlane_hub.figures.counting import recount
from freshlane_hub.lanes.models import Lane
from freshlane_hub.use_cases.heartbeats import record_heartbeat
from freshlane_hub.use_cases.learning_from_events import EventFollower
from freshlane_protocol.fields import explain_invalid
from freshlane_protocol.records import Record
from freshlane_protocol.uploads import Entry, Receipt, Rejection, Upload

logger = logging.getLogger(__name__)


@transaction.atomic
def receive_upload(*, lane: Lane, upload: Upload) -> Receipt:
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
    return rejected + _store_what_can_be(lane, valid, clock)


def _store_what_can_be(
    lane: Lane, valid: list[tuple[Record, Entry]], clock: LaneClock
) -> list[Rejection]:
    """A record that the hub chokes on is found by halving. A failing disk or database is no fault
    of a record's, so those errors pass, and the lane sends the batch again."""
    try:
        with transaction.atomic():
            _store_records(lane, valid, clock)
    except (DataError, IntegrityError, RefusedError, ValueError, OverflowError) as error:
        if len(valid) > 1:
            halves = valid[: len(valid) // 2], valid[len(valid) // 2 :]
            return [one for half in halves for one in _store_what_can_be(lane, half, clock)]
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

    sold_items = SoldItems(lane.store, [one.outcome for one, _ in latest.values() if one.outcome])
    changes = []
    for record, entry in sorted(latest.values(), key=lambda pair: pair[1].sequence):
        earlier = stored.get(record.event)
        if earlier and (earlier.revision, earlier.sequence) >= (record.revision, entry.sequence):
            continue
        fields = _fields_of(record, sold_items)
        event = Event(store_id=lane.store_id, lane_id=lane.pk, sequence=entry.sequence, **fields)
        if earlier:
            event.pk, event.received_at = earlier.pk, earlier.received_at
            event.occurred_at, event.day = earlier.occurred_at, earlier.day
            event.save(force_update=True)
        else:
            event.received_at, event.occurred_at = (
                clock.received_at,
                clock.true_time(record.occurred_at),
            )
            event.day = lane.store.day_of(event.occurred_at)
        changes.append((event, record, entry, earlier))
    Event.objects.bulk_create(event for event, *_, earlier in changes if earlier is None)
    recount(
        lane,
        added=[event for event, *_ in changes],
        removed=[earlier for *_, earlier in changes if earlier],
    )

    follower = EventFollower(lane.store)
    for event, record, entry, earlier in changes:
        follower.follow(
            event, record, entry.evidence, had_outcome=bool(earlier and earlier.chosen_by)
        )
        if earlier and earlier.item_id and earlier.item_id != event.item_id:
            sold_items.forget_if_unsold(earlier.item_id)
    follower.finish()


def _fields_of(record: Record, sold_items: SoldItems) -> dict[str, Any]:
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
        "is_correction": False,
        "is_void": record.void,
    }
    if record.void or record.outcome is None:
        return fields
    outcome = record.outcome
    item_id = sold_items.id_of(outcome)
    first_choice = record.candidates[0].item_id if record.candidates else None
    return fields | {
        "item_id": item_id,
        "sold_name": outcome.name or "",
        "sold_group": outcome.group or "",
        "sold_code": outcome.code or "",
        "chosen_by": outcome.by,
        "operator": outcome.operator or "",
        "is_correction": record.is_correction and first_choice != str(item_id),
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
