"""Keeps the log of examples in step with an event's latest revision."""

from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone
from pydantic import ValidationError

from freshlane_hub.events.models import Event
from freshlane_hub.jobs.requests import note_change
from freshlane_hub.learning.models import Example
from freshlane_hub.releases.models import TrainedModel
from freshlane_protocol.records import Evidence, Record
from freshlane_vision.arrays import is_valid_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.photos import decode_photo, encode_jpeg

# A busy store confirms a shortlist every few seconds, and need not retrain for each.
_WAIT_AFTER_A_CONFIRMATION = timedelta(seconds=30)


def follow_event(*, event: Event, record: Record, evidence: object) -> None:
    """Withdraw what an earlier revision taught, and log what this one does."""
    now = timezone.now()
    if event.examples.filter(withdrawn_at=None).update(withdrawn_at=now):
        note_change(event.store_id)
    if not (record.outcome and record.is_worth_learning and event.item_id):
        return
    example = Example(
        store_id=event.store_id,
        item_id=event.item_id,
        event=event,
        lane_id=event.lane_id,
        operator=event.operator,
        trust=event.chosen_by,
        is_correction=event.is_correction,
        is_plausible=record.outcome.plausible,
        # A lane whose clock runs ahead must not make examples that never age.
        seen_at=min(event.occurred_at, now),
    )
    if _save_with_evidence(example, _readable(evidence)):
        wait = timedelta() if event.is_correction else _WAIT_AFTER_A_CONFIRMATION
        note_change(event.store_id, wait=wait)


def _readable(evidence: object) -> Evidence:
    """Each field stands alone: a bad vector costs neither the crop nor the label."""
    fields = evidence if isinstance(evidence, dict) else {}
    try:
        return Evidence.model_validate(fields)
    except ValidationError as error:
        bad = {problem["loc"][0] for problem in error.errors()}
        return Evidence.model_validate({k: v for k, v in fields.items() if k not in bad})


def _save_with_evidence(example: Example, evidence: Evidence) -> bool:
    """With neither crop nor vector there is nothing to learn. The event still has the label."""
    with suppress(PhotoError):
        # Encoding it afresh leaves out any metadata.
        crop = encode_jpeg(decode_photo(evidence.crop or b""))
        example.crop.save("crop.jpg", ContentFile(crop), save=False)
    descriptor = evidence.descriptor or ""
    issued = TrainedModel.objects.filter(store=example.store_id, descriptor=descriptor)
    length = issued.values_list("vector_length", flat=True).first()
    has_vector = bool(length and is_valid_vector(evidence.vector or b"", length))
    if not example.crop and not has_vector:
        return False
    example.save()
    if has_vector:
        example.vectors.create(descriptor=descriptor, data=evidence.vector)
    return True
