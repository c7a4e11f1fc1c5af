"""Takes in a lane's records. Sending one twice, or out of order, changes nothing."""

import json
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from freshlane_hub.chain.stores import lock_store
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_hub.events.sold_items import SoldItems
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.from_events import follow_event
from freshlane_protocol.fields import explain_invalid
from freshlane_protocol.records import Record
from freshlane_protocol.uploads import Entry, Receipt, Rejection, Upload


@transaction.atomic
def receive_upload(*, lane: Lane, upload: Upload) -> Receipt:
    now = timezone.now()
    rejected = []
    if upload.entries:
        # Training reads examples and watermarks under this lock, so it sees both or neither.
        lock_store(lane.store_id)
        rejected = _store_entries(lane, upload.entries, now)

    lane = Lane.objects.select_for_update(no_key=True).get(pk=lane.pk)
    if upload.follows <= lane.watermark:
        lane.watermark = max(lane.watermark, upload.last_sequence)
    lane.seen_at, lane.model, lane.pending_events = now, upload.model or "", upload.pending_events
    lane.save(update_fields=["watermark", "seen_at", "model", "pending_events"])
    return Receipt(watermark=lane.watermark, rejected=rejected)


def _store_entries(lane: Lane, entries: list[Entry], now: datetime) -> list[Rejection]:
    rejected, valid = [], []
    for entry in entries:
        try:
            valid.append((Record.model_validate(entry.record), entry))
        except ValidationError as error:
            rejected.append(_set_aside(lane, entry, error))
    valid.sort(key=lambda pair: pair[0].revision)
    latest = {record.event: (record, entry) for record, entry in valid}
    stored = {event.uuid: event for event in lane.events.filter(uuid__in=latest)}

    sold_items = SoldItems(lane.store)
    changes = []
    for record, entry in sorted(latest.values(), key=lambda pair: pair[1].sequence):
        earlier = stored.get(record.event)
        if earlier is None or earlier.revision < record.revision:
            fields = _fields_of(record, sold_items)
            event = Event(
                store=lane.store, lane=lane, sequence=entry.sequence, received_at=now, **fields
            )
            if earlier:
                event.pk, event.received_at = earlier.pk, earlier.received_at
                event.save(force_update=True)
            changes.append((event, record, entry, earlier))
    Event.objects.bulk_create(event for event, *_, earlier in changes if earlier is None)
    for event, record, entry, earlier in changes:
        if record.is_worth_learning or (earlier and earlier.chosen_by):
            follow_event(event=event, record=record, evidence=entry.evidence)
        if earlier and earlier.item_id and earlier.item_id != event.item_id:
            sold_items.forget_if_unsold(earlier.item_id)
    return rejected


def _fields_of(record: Record, sold_items: SoldItems) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "uuid": record.event,
        "revision": record.revision,
        "reference": record.reference,
        "occurred_at": record.occurred_at,
        "weight_g": record.weight_g,
        "model": record.model or "",
        "decision": record.decision,
        "candidates": [candidate.model_dump() for candidate in record.candidates],
        "confidence": record.confidence,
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
        "check_reason": record.check.reason if record.check else "",
        "check_probability": record.check.probability if record.check else None,
    }


def _set_aside(lane: Lane, entry: Entry, error: ValidationError) -> Rejection:
    reason = explain_invalid(error)
    body = json.dumps(entry.record)
    evidence = json.dumps(entry.evidence) if entry.evidence else ""
    RejectedRecord.objects.get_or_create(
        lane=lane,
        sequence=entry.sequence,
        defaults={"store": lane.store, "body": body, "evidence": evidence, "reason": reason},
    )
    return Rejection(sequence=entry.sequence, reason=reason)
