"""Words an answer as the till's reply."""

from freshlane_lane.item_pictures import ItemPictures
from freshlane_lane.till_messages import Offer, Recognition, Unavailability
from freshlane_protocol.records import Record
from freshlane_vision.answers import Answer


def reply_with(answer: Answer, record: Record, pictures: ItemPictures) -> Recognition:
    """Return the reply to a weighing. A spot check is shown as a shortlist."""
    decision = "shortlist" if record.asked else answer.decision
    offers = [
        Offer(
            id=one.item.id,
            picture=pictures.url_of(one.item.id, approved_only=True),
            variants=one.item.variants,
            **one.as_json(),
        )
        for one in answer.candidates
    ]
    return Recognition(
        id=record.reference,
        model=record.model,
        pieces=answer.pieces,
        ask_variant=decision == "sure" and answer.candidates[0].item.has_choice_of_variants,
        **answer.as_json() | {"decision": decision, "candidates": offers},
    )


def unavailable(record: Record, reason: Unavailability) -> Recognition:
    return Recognition(
        id=record.reference,
        decision="unavailable",
        candidates=[],
        model=record.model,
        reason=reason,
    )
