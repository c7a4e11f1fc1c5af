"""Keeps the log of examples in step with events' latest revisions."""

from contextlib import suppress
from datetime import timedelta
from functools import cached_property

from django.core.files.base import ContentFile
from pydantic import ValidationError

from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.interventions import undos_in, withdraw
from freshlane_hub.learning.models import Example, Intervention, Trust
from freshlane_protocol.records import Evidence, Record
from freshlane_vision.arrays import is_valid_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg
from freshlane_vision.learning.policy import Change

# A busy store confirms a shortlist every few seconds, and need not retrain for each.
_WAIT_AFTER_A_CONFIRMATION = timedelta(seconds=30)


class EventFollower:
    """For one upload. It asks for a retrain once, at the finish."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lengths: dict[str, int | None] = {}
        self._waits: set[timedelta] = set()

    def follow(self, event: Event, record: Record, evidence: object, *, had_outcome: bool) -> None:
        """Withdraw what an earlier revision taught, and log what this one does."""
        if had_outcome:
            # Reverting a manager's decision must not bring back a label that the till took back.
            event.examples.exclude(withdrawn_by=None).update(withdrawn_by=None)
            if (
                not event.is_void
                and event.examples.filter(trust=Trust.MANAGER, withdrawn_at=None).exists()
            ):
                return
            if withdraw(event.examples.all()):
                self._waits.add(timedelta())
        if not (record.is_worth_learning and event.item_id):
            return
        example = Example(
            store=self._store,
            item_id=event.item_id,
            event=event,
            lane_id=event.lane_id,
            operator=event.operator,
            trust=event.chosen_by,
            is_correction=event.is_correction,
            in_place_of=record.candidates[0].item_id if event.is_correction else "",
            was_sure=event.decision == "sure",
            is_plausible=event.is_plausible,
            seen_at=event.occurred_at,
        )
        if self._save_with_evidence(example, _readable(evidence)):
            self._waits.add(timedelta() if event.is_correction else _WAIT_AFTER_A_CONFIRMATION)
            for undo in self._undos:
                if undo.until and example.seen_at < undo.until:
                    withdraw(Example.objects.filter(undo.scope("seen_at"), pk=example.pk), by=undo)

    def finish(self) -> None:
        if self._waits:
            request_retrain(self._store.pk, Change.PHOTOS, wait=min(self._waits))

    @cached_property
    def _undos(self) -> list[Intervention]:
        return list(undos_in(self._store))

    def _save_with_evidence(self, example: Example, evidence: Evidence) -> bool:
        """With neither crop nor vector there is nothing to learn. The event still has the label."""
        with suppress(PhotoError):
            # Encoding it afresh leaves out any metadata.
            crop = encode_jpeg(decode_photo(evidence.crop or b""))
            example.crop.save("crop.jpg", ContentFile(crop), save=False)
        descriptor = evidence.descriptor or ""
        if descriptor not in self._lengths:
            issued = self._store.trained_models.filter(descriptor=descriptor).order_by(
                "-trained_at"
            )
            self._lengths[descriptor] = issued.values_list("vector_length", flat=True).first()
        length = self._lengths[descriptor]
        has_vector = bool(length and is_valid_vector(evidence.vector or b"", length))
        if not example.crop and not has_vector:
            return False
        example.save()
        if has_vector:
            example.vectors.create(descriptor=descriptor, data=evidence.vector)
        return True


def _readable(evidence: object) -> Evidence:
    """Each field stands alone: a bad vector costs neither the crop nor the label."""
    fields = evidence if isinstance(evidence, dict) else {}
    try:
        return Evidence.model_validate(fields)
    except ValidationError as error:
        bad = {problem["loc"][0] for problem in error.errors()}
        return Evidence.model_validate({k: v for k, v in fields.items() if k not in bad})
