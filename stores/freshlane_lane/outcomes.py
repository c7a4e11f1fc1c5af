"""Turns the till's report of a sale into an outcome: which item, and why a person chose it."""

from freshlane_lane.till_messages import Sale
from freshlane_protocol.records import Check, Evidence, Outcome, Record
from freshlane_vision.arrays import unpack_vector
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.items import Item
from freshlane_vision.recognizer import Recognizer


class AmbiguousItemError(FreshlaneError):
    """The till's name fits several items, and it gave no group."""


def outcome_of(sale: Sale, record: Record, evidence: Evidence, model: Recognizer | None) -> Outcome:
    """Match the sale to an item of the model, and mark it if the photo makes it implausible."""
    item = _find_item(sale, record, model) if model else None
    outcome = Outcome.model_validate(
        {
            **sale.model_dump(include={"code", "article", "by", "operator", "quantity"}),
            "item_id": item and item.id,
            "name": item.name if item else sale.item,
            "group": item.group if item else sale.group,
        }
    )
    is_first_choice = bool(record.candidates) and outcome.item_id == record.candidates[0].item_id
    if is_first_choice or is_plausible(outcome, evidence, model, by_shopper=sale.by == "shopper"):
        return outcome
    return outcome.model_copy(update={"plausible": False})


def is_plausible(
    outcome: Outcome | None,
    evidence: Evidence,
    model: Recognizer | None,
    *,
    by_shopper: bool = False,
) -> bool:
    """Return whether the photo could show the item sold.

    Without a usable vector, a cashier's pick counts as plausible and a shopper's does not.
    """
    if not (
        outcome and model and evidence.vector and evidence.descriptor == model.manifest.descriptor
    ):
        return not by_shopper
    return model.finds_plausible(
        unpack_vector(evidence.vector), outcome.item_id or "", by_shopper=by_shopper
    )


def _find_item(sale: Sale, record: Record, model: Recognizer) -> Item | None:
    """Return the item that the sale names, or None.

    Of several with one name, it takes the one that was offered, or else the one with no group.
    """
    named = model.index.matching(
        name=sale.item, group=sale.group, code=sale.code, article=sale.article
    )
    if len(named) <= 1:
        return next(iter(named), None)
    offered = {candidate.item_id for candidate in record.candidates}
    for likelier in ([i for i in named if i.id in offered], [i for i in named if not i.group]):
        if len(likelier) == 1:
            return likelier[0]
    groups = ", ".join(sorted(item.group or "none" for item in named))
    raise AmbiguousItemError(f"Several items are called {sale.item!r}. Give `group`: {groups}.")


def check_of(record: Record, outcome: Outcome) -> Check | None:
    """Return why a person checked the answer, or None if no one did.

    Accepting a `sure` answer is not a check, since no one was asked to look.
    """
    if outcome.by == "auto" or not record.candidates:
        return None
    if record.asked:
        return record.asked
    if record.decision != "sure":
        return Check(reason="shortlist", probability=1)
    if outcome.contradicts(record.candidates[0]):
        return Check(reason="override", probability=None)
    return None
