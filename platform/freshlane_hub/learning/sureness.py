"""The confidence that `sure` takes in a store, and how often it is spot-checked."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from freshlane_hub.chain.models import Store
from freshlane_hub.learning.interventions import undos_in
from freshlane_vision.learning.thresholds import CheckedAnswer, spot_check_share, tune_threshold
from freshlane_vision.recipes.interface import Recipe

_WINDOW = timedelta(days=30)
_MAX_WEIGHINGS = 10_000


@dataclass(frozen=True)
class Sureness:
    bar: float
    spot_check_share: float


def sureness_of(*, store: Store, recipe: Recipe, now: datetime) -> Sureness:
    """From recent sales that this descriptor answered."""
    models = store.trained_models.filter(descriptor=recipe.descriptor).values("pk")
    sales = store.events.filter(model__in=models, occurred_at__gt=now - _WINDOW, is_void=False)
    for undo in undos_in(store):
        sales = sales.exclude(undo.scope("occurred_at"))
    recent = sales.order_by("-pk").values_list(
        "confidence",
        "is_correction",
        "is_plausible",
        "check_probability",
        "check_reason",
        "chosen_by",
        "item",
        named=True,
    )[:_MAX_WEIGHINGS]
    asked = [sale for sale in recent if sale.check_reason and sale.item]
    checked = [
        CheckedAnswer(sale.confidence, not sale.is_correction, sale.check_probability)
        for sale in asked
        # A shopper may take the first tile without a look, so only their objections count.
        if sale.confidence is not None
        and (sale.chosen_by == "cashier" or (sale.is_correction and sale.is_plausible))
    ]
    spot_checks = sum(sale.check_reason == "spot_check" for sale in asked)
    return Sureness(
        tune_threshold(
            recipe.sure_above, checked, weighings=len(recent), budget=store.sure_and_wrong_budget
        ),
        spot_check_share(spot_checks, first=store.first_spot_check_share),
    )
