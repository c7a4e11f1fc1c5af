"""Derives what was really on the scale, from the sale, the catalogue and any review.

The figures, the `sure` threshold, the sales prior and the confused pairs all read the result.
"""

from freshlane_hub.events.models import Event
from freshlane_vision.items import name_key

DERIVED_FIELDS = ("is_correction", "check_reason", "true_item_id", "is_right", "is_reviewed")


def derive_truth(
    event: Event, *, reviewed_as: int | None = None, is_withdrawn: bool = False
) -> None:
    """Set an event's `DERIVED_FIELDS`, given its matched `item` and `first_choice`.

    `reviewed_as` is the item that a manager named for it. `is_withdrawn` says that a manager
    discarded its photo, or undid its lane, operator or period.
    """
    event.is_correction = _contradicts_first_choice(event)
    if event.is_correction and _was_unchecked(event):
        # The lane recorded no override, because its model lacked the code that was sold.
        event.check_reason = "override"
    event.true_item_id = _true_item(event, reviewed_as, is_withdrawn)
    event.is_reviewed = reviewed_as is not None
    is_scored = event.true_item_id and event.candidates
    event.is_right = event.true_item_id == event.first_choice_id if is_scored else None


def _true_item(event: Event, reviewed_as: int | None, is_withdrawn: bool) -> int | None:
    if event.is_void:
        return None
    if reviewed_as:
        return reviewed_as
    # A shopper who picks something unlikely may not be saying what is on the scale.
    if is_withdrawn or (event.chosen_by == "shopper" and not event.is_plausible):
        return None
    return event.item_id


def _contradicts_first_choice(event: Event) -> bool:
    if not event.candidates:
        return False
    if event.item_id:
        return event.item_id != event.first_choice_id
    # A code that the catalogue lacks may well be the first choice's own.
    return name_key(event.sold_name) not in ("", name_key(event.candidates[0]["name"]))


def _was_unchecked(event: Event) -> bool:
    """Return whether a person sold a `sure` weighing that no one had been asked to check."""
    return event.decision == "sure" and event.chosen_by != "auto" and not event.check_reason
