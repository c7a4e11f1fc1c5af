"""Answers the till and records each weighing and its outcome, without using the network."""

import hashlib
import random
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

from freshlane_lane.camera import Camera
from freshlane_lane.empty_scale import EmptyScale
from freshlane_lane.inference import InferenceResult, Observation, observe, run_inference
from freshlane_lane.item_pictures import ItemPictures
from freshlane_lane.journal import DiskFullError, Journal, Weighing
from freshlane_lane.local_corrections import with_local_corrections
from freshlane_lane.model_store import InstalledModel
from freshlane_lane.outcomes import check_of, is_plausible, outcome_of
from freshlane_lane.replies import reply_with, unavailable
from freshlane_lane.till_messages import Recognition, Sale, SaleReceipt, Unavailability
from freshlane_lane.watcher import Watcher
from freshlane_protocol.records import Candidate, Check, Evidence, Outcome, Record
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.imaging.cropping import look_at
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.learning.spot_checks import spot_check_probability
from freshlane_vision.recognizer import Recognizer

_RETRY_WINDOW = timedelta(minutes=5)
_MAX_UNSTORED = 1000


class UnknownWeighingError(FreshlaneError):
    """The till gave an id that the journal does not hold."""

    pass


@dataclass
class LaneEnvironment:
    """The lane's camera, clock and random numbers. Simulations and tests supply their own."""

    camera: Camera | None = None
    clock: Callable[[], datetime] = field(default=partial(datetime.now, UTC))
    rng: random.Random = field(default_factory=random.Random)


class Checkout:
    """Recognises what is on the scale, and writes weighings and outcomes to the journal.

    `model` is the installed model as the hub released it. `recognizer` is that model with this
    lane's recent corrections laid over it, and gives the answers.
    """

    def __init__(
        self,
        lane_id: str,
        journal: Journal,
        empty_scale: EmptyScale,
        pictures: ItemPictures,
        environment: LaneEnvironment,
    ) -> None:
        self.empty_scale = empty_scale
        self.environment = environment
        self.model: InstalledModel | None = None
        self.recognizer: Recognizer | None = None
        self._lane_id = lane_id
        self._journal = journal
        self._pictures = pictures
        self._watcher = Watcher(environment.camera, empty_scale) if environment.camera else None
        # One weighing at a time: a retry waits for the first try, and models swap in between.
        self._lock = threading.Lock()
        self._unstored: dict[str, Weighing] = {}
        self._latencies: deque[float] = deque(maxlen=100)

    @property
    def latency_ms(self) -> int | None:
        """The median time of the last 100 recognitions, or None before the first."""
        recent = self._latencies.copy()
        return round(1000 * statistics.median(recent)) if recent else None

    def watching(self) -> AbstractContextManager[None]:
        """Return a context in which the camera's pictures are described before the till asks."""
        if self._watcher is None:
            return nullcontext()
        return self._watcher.watching(
            lambda: None if self._journal.mode == "off" else self.recognizer
        )

    def use_model(self, model: InstalledModel) -> None:
        """Switch to this model between two weighings, keeping the corrections that it lacks."""
        self._journal.raise_model_watermark(
            model.recognizer.manifest.lane_watermarks.get(self._lane_id, 0)
        )
        # The overlay is slow to build, so it is built under the lock only if a sale came between.
        revisions = self._journal.revisions_made
        recognizer = with_local_corrections(model.recognizer, self._journal, self._lane_id)
        with self._lock:
            self.model, self.recognizer = model, recognizer
            if self._journal.revisions_made != revisions:
                self._rebuild_overlay()

    def weigh(
        self,
        photo: bytes | None,
        *,
        lamp_off: bytes | None = None,
        reference: str | None = None,
        weight_g: float | None = None,
    ) -> Recognition:
        """Recognise the photo, or else the camera's picture, and record the weighing.

        `reference` is the till's own id. A retry with the same one gets the first reply again.
        """
        digest = None if photo is None else hashlib.sha256(photo).hexdigest()
        with self._lock:
            earlier = self._journal.find(reference) if reference else None
            if earlier and self._is_retry(earlier, digest, weight_g):
                return Recognition.model_validate_json(earlier.reply)
            try:
                result = self._infer(photo, lamp_off, weight_g)
            except PhotoError:
                # The sale goes on by the till's own lookup, and its outcome will need a weighing.
                if reference and not (earlier and self._is_retry(earlier, None, weight_g)):
                    self._record(InferenceResult(), reference, weight_g, digest=None)
                raise
            return self._record(result, reference, weight_g, digest)

    def record_outcome(self, reference: str, sale: Sale) -> SaleReceipt:
        """Record what was sold. The same outcome again changes nothing; another replaces it."""
        with self._lock:
            # Store it first, or the outcome would land on an older weighing with the same id.
            if reference in self._unstored:
                self._journal.add(self._unstored[reference], Evidence())
                del self._unstored[reference]
            record = self.find(reference).record
            evidence = self._journal.evidence_of(record)
            outcome = None if sale.void else outcome_of(sale, record, evidence, self.recognizer)
            if record.void != sale.void or _as_reported(record.outcome) != _as_reported(outcome):
                was_a_correction = record.is_correction
                record = record.model_copy(
                    update={
                        "revision": record.revision + 1,
                        "outcome": outcome,
                        "check": outcome and check_of(record, outcome),
                        "void": sale.void,
                    }
                )
                self._journal.revise(record)
                if was_a_correction or record.is_correction:
                    self._rebuild_overlay()
            is_implausible = record.is_correction and not is_plausible(
                outcome, evidence, self.recognizer
            )
            # A silent lane shows the till nothing, not even what it thought of the pick.
            is_shown = not (record.asked and record.asked.reason == "silent")
            return SaleReceipt(
                id=reference,
                correction=is_shown and record.is_correction,
                implausible=is_shown and is_implausible,
                void=record.void,
            )

    def find(self, reference: str) -> Weighing:
        """Return the newest weighing with this id, or raise UnknownWeighingError."""
        if weighing := self._journal.find(reference):
            return weighing
        raise UnknownWeighingError(f"This lane has no weighing with the id {reference!r}.")

    def _infer(
        self, photo: bytes | None, lamp_off: bytes | None, weight_g: float | None
    ) -> InferenceResult:
        """Run the model on the picture. The result is blank if there is none or the lane is off."""
        started = time.perf_counter()
        seen = None if self._journal.mode == "off" else self._observe(photo, lamp_off, weight_g)
        if seen is None:
            return InferenceResult()
        result = run_inference(seen, self.recognizer, weight_g)
        self._latencies.append(time.perf_counter() - started)
        return result

    def _observe(
        self, photo: bytes | None, lamp_off: bytes | None, weight_g: float | None
    ) -> Observation | None:
        """Describe the till's photo, or else the camera's picture if there is one."""
        camera = self.environment.camera
        if photo is not None:
            picture = decode_photo(photo)
        elif self._watcher and lamp_off is None:
            return self._watcher.observation(self.recognizer, weight_g)
        elif camera and (frame := camera.still_frame(after=time.monotonic())):
            picture = frame.picture
        else:
            return None
        dark = None if lamp_off is None else decode_photo(lamp_off)
        view = look_at(picture, self.empty_scale.picture, lamp_off=dark, weight_g=weight_g)
        return observe(picture, view, self.recognizer)

    def _record(
        self,
        result: InferenceResult,
        reference: str | None,
        weight_g: float | None,
        digest: str | None,
    ) -> Recognition:
        """Write a new weighing to the journal, and return the reply for the till.

        If the disk is full, the weighing waits in memory until its outcome arrives.
        """
        answer, event = result.answer, uuid4()
        record = Record(
            event=event,
            revision=1,
            reference=reference or str(event),
            occurred_at=self.environment.clock(),
            model=self.model.id if self.model else None,
            decision=answer.decision if answer else "unavailable",
            candidates=[
                Candidate(item_id=one.item.id, name=one.item.name, probability=one.probability)
                for one in (answer.candidates if answer else [])
            ],
            confidence=answer.confidence if answer else None,
            weight_g=weight_g,
            asked=self._choose_check(result),
            picture=result.facts,
        )
        if answer and self._journal.mode == "active":
            reply = reply_with(answer, record, self._pictures)
        else:
            reply = unavailable(record, self._unavailable_reason())
        self._unstored.pop(record.reference, None)
        try:
            self._journal.add(Weighing(record, digest, reply.model_dump_json()), result.evidence)
        except DiskFullError:
            reply = unavailable(record, "disk_full")
            unanswered = record.model_copy(
                update={"decision": "unavailable", "candidates": [], "asked": None}
            )
            self._unstored[record.reference] = Weighing(unanswered, digest, reply.model_dump_json())
            if len(self._unstored) > _MAX_UNSTORED:
                del self._unstored[next(iter(self._unstored))]
        return reply

    def _choose_check(self, result: InferenceResult) -> Check | None:
        """Return why a person must choose in spite of the answer: silent mode or a spot check."""
        if not (result.answer and self.recognizer):
            return None
        if self._journal.mode == "silent":
            return Check(reason="silent", probability=1)
        probability = spot_check_probability(
            result.answer, self.recognizer.manifest.spot_check_share
        )
        if self.environment.rng.random() < probability:
            return Check(reason="spot_check", probability=probability)
        return None

    def _unavailable_reason(self) -> Unavailability:
        if self._journal.mode != "active":
            return self._journal.mode
        return "no_camera" if self.model else "no_model"

    def _is_retry(self, earlier: Weighing, digest: str | None, weight_g: float | None) -> bool:
        """Return whether this request repeats `earlier`.

        If not, the till is reusing an old id for a new sale, or wants another picture taken.
        """
        record = earlier.record
        if digest or earlier.photo_sha256:
            # A weight may show that a scale that looked empty is not.
            is_same_question = record.decision != "empty" or record.weight_g == weight_g
            return earlier.photo_sha256 == digest and is_same_question
        scene = Recognition.model_validate_json(earlier.reply).scene
        was_unusable = scene.hand or scene.mixed or not record.candidates
        is_recent = abs(self.environment.clock() - record.occurred_at) < _RETRY_WINDOW
        return (
            is_recent
            and record.revision == 1
            and record.weight_g == weight_g
            and not (self.environment.camera and was_unusable)
        )

    def _rebuild_overlay(self) -> None:
        if self.recognizer:
            self.recognizer = with_local_corrections(self.recognizer, self._journal, self._lane_id)


def _as_reported(outcome: Outcome | None) -> object:
    """Return the outcome without the fields that the lane's model fills in.

    A newer model may fill them in differently, which must not make a retry look like a change.
    """
    return outcome and outcome.model_dump(exclude={"plausible", "item_id"})
