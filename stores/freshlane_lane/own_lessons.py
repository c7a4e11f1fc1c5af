"""What a lane has learned since its model was trained."""

from freshlane_lane.journal import Journal
from freshlane_vision.arrays import unpack_vector
from freshlane_vision.learning.corrections import MAX_LESSONS, Lesson, witness_of
from freshlane_vision.recognizer import Recognizer


def with_own_lessons(model: Recognizer, journal: Journal, lane_id: str) -> Recognizer:
    """Add the corrections that training had not seen, and drop those that were since changed."""
    considered = model.manifest.considered.get(lane_id, 0)
    revised = journal.revised_since(considered, [lesson.event for lesson in model.lessons])
    corrections = journal.corrections_since(considered, model.manifest.descriptor, MAX_LESSONS)
    own = [
        Lesson(
            event=str(record.event),
            item=outcome.item_id or f"named {outcome.name}",
            vector=unpack_vector(vector),
            trusted=outcome.plausible,
            witness=witness_of(lane_id, outcome.operator or ""),
            at=record.occurred_at.timestamp(),
        )
        for record, vector in corrections
        if (outcome := record.outcome) and outcome.by == "cashier"
    ]
    return model.with_lessons([one for one in model.lessons if one.event not in revised] + own)
