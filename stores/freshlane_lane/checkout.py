"""Answers the till and remembers what happened. Nothing here needs the network."""

import hashlib
import threading
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from freshlane_lane.empty_scale import EmptyScale
from freshlane_lane.journal import Journal, Weighing
from freshlane_lane.outcomes import check_of, find_item
from freshlane_lane.own_lessons import with_own_lessons
from freshlane_lane.shelf import InstalledModel
from freshlane_lane.till_messages import Recognition, Sale, SaleReceipt, Unavailability
from freshlane_protocol.answers import Suggestion
from freshlane_protocol.records import Candidate, Evidence, Outcome, Record
from freshlane_vision.answers import EMPTY, Answer
from freshlane_vision.arrays import pack_vector, unpack_vector
from freshlane_vision.cropping import look_at
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.photos import decode_photo, encode_jpeg
from freshlane_vision.recognizer import Recognizer

_RETRY_WINDOW = timedelta(minutes=5)


class UnknownWeighingError(FreshlaneError):
    pass


class Checkout:
    def __init__(self, lane_id: str, journal: Journal, empty_scale: EmptyScale) -> None:
        self.empty_scale = empty_scale
        self._lane_id = lane_id
        self._journal = journal
        # One weighing at a time: a retry waits for the first try, and models swap in between.
        self._lock = threading.Lock()
        self._taught: Recognizer | None = None
        self.model: InstalledModel | None = None

    def use(self, model: InstalledModel) -> None:
        with self._lock:
            self.model = model
            self._relearn()

    def weigh(
        self, photo: bytes | None, *, reference: str | None = None, weight_g: float | None = None
    ) -> Recognition:
        digest = None if photo is None else hashlib.sha256(photo).hexdigest()
        with self._lock:
            earlier = self._journal.find(reference) if reference else None
            if earlier and _is_retry(earlier, digest):
                return Recognition.model_validate_json(earlier.reply)
            try:
                answer, evidence = self._look_at(photo)
            except PhotoError:
                # The sale goes on by the till's own lookup, and its outcome will need a weighing.
                if reference and not (earlier and _is_retry(earlier, None)):
                    self._record(None, Evidence(), reference, weight_g, digest=None)
                raise
            return self._record(answer, evidence, reference, weight_g, digest)

    def settle(self, reference: str, sale: Sale) -> SaleReceipt:
        """Record the outcome. The same one again changes nothing; another replaces it."""
        with self._lock:
            weighing = self._journal.find(reference)
            if weighing is None:
                raise UnknownWeighingError(f"This lane has no weighing with the id {reference!r}.")
            record = weighing.record
            outcome = None if sale.void else self._outcome_of(sale, record)
            if record.void != sale.void or _as_told(record.outcome) != _as_told(outcome):
                was_a_lesson = record.is_correction
                record = record.model_copy(
                    update={
                        "revision": record.revision + 1,
                        "outcome": outcome,
                        "check": outcome and check_of(record, outcome),
                        "void": sale.void,
                    }
                )
                self._journal.revise(record, datetime.now(UTC))
                if was_a_lesson or record.is_correction:
                    self._relearn()
            return SaleReceipt(id=reference, correction=record.is_correction, void=record.void)

    def _record(
        self,
        answer: Answer | None,
        evidence: Evidence,
        reference: str | None,
        weight_g: float | None,
        digest: str | None,
    ) -> Recognition:
        candidates = answer.candidates if answer else []
        reason: Unavailability = "no_camera" if self.model else "no_model"
        event = uuid4()
        reply = Recognition(
            id=reference or str(event),
            decision=answer.decision if answer else "unavailable",
            candidates=[Suggestion(**candidate.as_json()) for candidate in candidates],
            model=self.model.id if self.model else None,
            reason=None if answer else reason,
        )
        record = Record(
            event=event,
            revision=1,
            reference=reply.id,
            occurred_at=datetime.now(UTC),
            model=reply.model,
            decision=reply.decision,
            candidates=[
                Candidate(item_id=one.item.id, name=one.item.name, probability=one.probability)
                for one in candidates
            ],
            confidence=answer.confidence if answer else None,
            weight_g=weight_g,
        )
        self._journal.add(Weighing(record, digest, reply.model_dump_json()), evidence)
        return reply

    def _look_at(self, photo: bytes | None) -> tuple[Answer | None, Evidence]:
        if photo is None:
            return None, Evidence()
        view = look_at(decode_photo(photo), self.empty_scale.picture)
        if view.is_empty:
            # No evidence: whatever is sold after this must not be learned from a bare scale.
            return EMPTY if self._taught else None, Evidence()
        crop = view.crop
        if self._taught is None:
            return None, Evidence(crop=encode_jpeg(crop))
        vector = self._taught.describe(crop)
        descriptor = self._taught.manifest.descriptor
        evidence = Evidence(
            crop=encode_jpeg(crop), descriptor=descriptor, vector=pack_vector(vector)
        )
        return self._taught.answer(vector), evidence

    def _outcome_of(self, sale: Sale, record: Record) -> Outcome:
        item, plausible = None, True
        if recognizer := self._taught:
            item = find_item(sale, record, recognizer.manifest.items)
            evidence = self._journal.evidence_of(record)
            if item and evidence.vector and evidence.descriptor == recognizer.manifest.descriptor:
                plausible = recognizer.finds_plausible(unpack_vector(evidence.vector), item.id)
        return Outcome.model_validate(
            {
                **sale.model_dump(include={"code", "by", "operator"}),
                "item_id": item and item.id,
                "name": item.name if item else sale.item,
                "group": item.group if item else sale.group,
                "plausible": plausible,
            }
        )

    def _relearn(self) -> None:
        if self.model:
            self._taught = with_own_lessons(self.model.recognizer, self._journal, self._lane_id)


def _is_retry(earlier: Weighing, digest: str | None) -> bool:
    """Otherwise the till is using an old id for a new sale."""
    is_recent = abs(datetime.now(UTC) - earlier.record.occurred_at) < _RETRY_WINDOW
    return earlier.photo_sha256 == digest and (digest is not None or is_recent)


def _as_told(outcome: Outcome | None) -> object:
    """Without its plausibility, which a newer model may judge differently on a retry."""
    return outcome and outcome.model_dump(exclude={"plausible"})
