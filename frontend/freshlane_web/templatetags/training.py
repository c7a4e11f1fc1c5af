"""The notice on a store's pages that says where its training stands."""

from django import template

from freshlane_hub.chain.models import Store
from freshlane_hub.figures.training import training_status_of

register = template.Library()

_FEWEST_PIECES_SHOWN = 20


@register.inclusion_tag("freshlane/parts/training.html")
def training_notice(store: Store) -> dict[str, object]:
    """Show the store's status, unless it has a model and is idle, closed or briefly retraining."""
    status = training_status_of(store)
    is_long = status.progress is not None and status.progress.total >= _FEWEST_PIECES_SHOWN
    is_shown = store.release_id is None or status.state in ("cancelled", "failed") or is_long
    return {"store": store, "status": status if is_shown else None}
