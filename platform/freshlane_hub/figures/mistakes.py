"""The weighings behind a store's rates of error."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.db.models.functions import Upper

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.figures.overview import PERIOD_DAYS

_MOST_CAUSES = 3


@dataclass(frozen=True)
class Causes:
    """What some mistakes have in common. Each list is of the commonest few, with their counts."""

    pairs: list[tuple[int, str, str, int]]
    """The true item's id and name, and the name of the item that it was taken for."""
    operators: list[tuple[str, int]]
    lanes: list[tuple[str, int]]


def recent_mistakes(store: Store, *, now: datetime, sure_only: bool) -> QuerySet[Event]:
    """Return the weighings of the last seven days whose first choice was wrong, newest first."""
    since = store.day_of(now) - timedelta(days=PERIOD_DAYS)
    mistakes = store.events.filter(is_right=False, day__gt=since).order_by("-pk")
    return mistakes.filter(decision="sure") if sure_only else mistakes


def commonest_causes(mistakes: QuerySet[Event]) -> Causes:
    """Count mistakes by pair of items, by operator and by lane."""

    def commonest(events: QuerySet[Event], *fields: str) -> list[Any]:
        counted = events.values_list(*fields).annotate(count=Count("pk"))
        return list(counted.order_by("-count", *fields)[:_MOST_CAUSES])

    pairs = commonest(mistakes.exclude(first_choice=None), "true_item", "first_choice")
    items = Item.objects.in_bulk([item for *pair, _ in pairs for item in pair])
    # Names that differ only in case are one operator's.
    by_operator = mistakes.exclude(operator="").values(key=Upper("operator"))
    operators = by_operator.annotate(spelling=Max("operator"), count=Count("pk")).values_list(
        "spelling", "count"
    )
    return Causes(
        pairs=[(true, str(items[true]), str(items[said]), count) for true, said, count in pairs],
        operators=list(operators.order_by("-count", "spelling")[:_MOST_CAUSES]),
        lanes=commonest(mistakes, "lane__name"),
    )
