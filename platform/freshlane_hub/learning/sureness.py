"""The confidence that `sure` takes in a store."""

from datetime import datetime, timedelta

from freshlane_hub.chain.models import Store
from freshlane_vision.learning.earning import CheckedAnswer, earned_bar
from freshlane_vision.recipes.interface import Recipe

_WINDOW = timedelta(days=30)
_MAX_WEIGHINGS = 5000


def sure_above_in(*, store: Store, recipe: Recipe, now: datetime) -> float:
    """From recent sales that this descriptor answered. Shoppers' picks are no evidence."""
    models = store.trained_models.filter(descriptor=recipe.descriptor).values("pk")
    sales = store.events.filter(model__in=models, received_at__gt=now - _WINDOW, item__isnull=False)
    recent = sales.order_by("-pk").values_list(
        "confidence", "is_correction", "check_probability", "check_reason", "chosen_by"
    )[:_MAX_WEIGHINGS]
    checked = [
        CheckedAnswer(confidence, not is_correction, probability)
        for confidence, is_correction, probability, reason, chosen_by in recent
        if confidence is not None and reason and chosen_by == "cashier"
    ]
    return earned_bar(recipe.sure_above, checked, weighings=len(recent))
