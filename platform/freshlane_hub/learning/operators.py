"""The operators who have taught a store: cashiers by their number, managers by their address."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q

from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError


@dataclass(frozen=True)
class Operator:
    name: str
    photos: int
    """How many of their photos have not been withdrawn."""
    last_seen: datetime


def operators_in(store: Store) -> list[Operator]:
    """Return the store's operators by name. Names that differ only in case are one operator's."""
    rows = store.examples.exclude(operator="").values_list("operator")
    counted = rows.annotate(photos=Count("pk", filter=Q(withdrawn_at=None)), last=Max("seen_at"))
    operators: dict[str, Operator] = {}
    for name, photos, last_seen in counted.order_by("last"):
        earlier = operators.get(name.casefold())
        total = photos + (earlier.photos if earlier else 0)
        operators[name.casefold()] = Operator(name, total, last_seen)
    return [operators[key] for key in sorted(operators)]


def find_operator(store: Store, name: str) -> str:
    """Return an operator's name as the tills spell it, given the name in any case."""
    for operator in operators_in(store):
        if operator.name.casefold() == name.casefold():
            return operator.name
    # One who has taught nothing may still have sales in the store's prior.
    if store.events.filter(operator__iexact=name).exists():
        return name
    raise RefusedError(f"No operator {name!r} has sold or taught anything in {store.name}.")
