"""Works out which item the till means, and why a person was choosing."""

from collections.abc import Sequence

from freshlane_lane.till_messages import Sale
from freshlane_protocol.records import Check, Outcome, Record
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.items import Item, matching_items


class AmbiguousItemError(FreshlaneError):
    pass


def find_item(sale: Sale, record: Record, assortment: Sequence[Item]) -> Item | None:
    named = matching_items(assortment, name=sale.item, group=sale.group, code=sale.code)
    if len(named) <= 1:
        return next(iter(named), None)
    offered = {candidate.item_id for candidate in record.candidates}
    for likelier in ([i for i in named if i.id in offered], [i for i in named if not i.group]):
        if len(likelier) == 1:
            return likelier[0]
    groups = ", ".join(sorted(item.group or "none" for item in named))
    raise AmbiguousItemError(f"Several items are called {sale.item!r}. Give `group`: {groups}.")


def check_of(record: Record, outcome: Outcome) -> Check | None:
    """Accepting a `sure` is no check: nobody was asked to look."""
    if outcome.by == "auto" or not record.candidates:
        return None
    if record.decision != "sure":
        return Check(reason="shortlist", probability=1)
    if outcome.contradicts(record.candidates[0]):
        return Check(reason="override", probability=None)
    return None
