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
from freshlane_hub.learning.models import Example, Intervention, Trust, UnmatchedPhoto
from freshlane_protocol.records import Evidence
from freshlane_vision.arrays import is_valid_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg
from freshlane_vision.learning.policy import Change

# A busy store confirms a shortlist every few seconds, and need not retrain for each.
_WAIT_AFTER_A_CONFIRMATION = timedelta(seconds=30)
_MAX_PHOTOS_OF_AN_UNKNOWN = 50


class ExampleLogger:
    """Logs the examples that a batch of a store's events teach. Call `finish` after the last."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lengths: dict[str, int | None] = {}
        self._waits: set[timedelta] = set()
        self._change = Change.PHOTOS

    def replace(self, event: Event, evidence: object) -> None:
        """Withdraw what an earlier outcome taught, and log what the new one does.

        A manager's verdict outranks a new pick, but not a void.
        """
        # Reverting a manager's decision must not bring back a label that the till took back.
        event.examples.exclude(withdrawn_by=None).update(withdrawn_by=None)
        UnmatchedPhoto.objects.filter(event=event).delete()
        verdict = event.examples.filter(trust=Trust.MANAGER, withdrawn_at=None)
        if event.is_void or not verdict.exists():
            if withdraw(event.examples.all()):
                self._waits.add(timedelta())
            self.log(event, evidence)

    def log(self, event: Event, evidence: object) -> None:
        """Log an event's example, if a person corrected or checked the lane's answer."""
        if event.chosen_by in ("", "auto"):
            return
        if event.item_id is None:
            self._keep_until_matched(event, evidence)
            return
        if event.decision == "sure" and not event.check_reason:
            return
        example = Example(
            store=self._store,
            item_id=event.item_id,
            event=event,
            lane_id=event.lane_id,
            operator=event.operator,
            trust=event.chosen_by,
            is_correction=event.is_correction,
            was_sure=event.decision == "sure",
            is_plausible=event.is_plausible,
            seen_at=event.occurred_at,
        )
        if event.is_correction:
            example.in_place_of = str(event.first_choice_id or event.candidates[0]["item_id"])
        if self._save_with_evidence(example, _readable(evidence)):
            self._waits.add(timedelta() if event.is_correction else _WAIT_AFTER_A_CONFIRMATION)
            if event.is_correction and event.chosen_by == "cashier":
                self._change = Change.CORRECTIONS
            for undo in self._undos:
                if undo.until and example.seen_at < undo.until:
                    withdraw(Example.objects.filter(undo.covers_examples(), pk=example.pk), by=undo)

    def finish(self) -> None:
        """Ask for one retrain, if anything has changed."""
        if self._waits:
            request_retrain(self._store.pk, self._change, wait=min(self._waits))

    @cached_property
    def _undos(self) -> list[Intervention]:
        return list(undos_in(self._store))

    def _keep_until_matched(self, event: Event, evidence: object) -> None:
        kept = self._store.unmatched_photos.filter(
            event__sold_code=event.sold_code,
            event__sold_article=event.sold_article,
            event__sold_name=event.sold_name,
        )
        if evidence and kept.count() < _MAX_PHOTOS_OF_AN_UNKNOWN:
            readable = _readable(evidence).model_dump(mode="json")
            self._store.unmatched_photos.create(event=event, evidence=readable)

    def _save_with_evidence(self, example: Example, evidence: Evidence) -> bool:
        """Save an example with its crop and vector. With neither, save nothing and return False."""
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
        vector = evidence.vector or b""
        has_vector = bool(length and is_valid_vector(vector, length))
        if not example.crop and not has_vector:
            return False
        example.save()
        if has_vector:
            example.vectors.create(descriptor=descriptor, data=vector)
        return True


def _readable(evidence: object) -> Evidence:
    """Return the valid fields of the evidence, so that a bad vector does not cost the crop."""
    fields = evidence if isinstance(evidence, dict) else {}
    try:
        return Evidence.model_validate(fields)
    except ValidationError as error:
        bad = {problem["loc"][0] for problem in error.errors()}
        return Evidence.model_validate({k: v for k, v in fields.items() if k not in bad})
