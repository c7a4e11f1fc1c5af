"""The notice on a pinned store's pages."""

from django import template

from freshlane_hub.chain.models import Store
from freshlane_hub.releases.history import rolled_back_examples

register = template.Library()


@register.inclusion_tag("freshlane/parts/pin.html", takes_context=True)
def pin_notice(context: template.RequestContext, store: Store) -> dict[str, object]:
    """Say who pinned the store, and offer to lift the pin with or without rolled-back photos."""
    rolled_back = rolled_back_examples(store).count()
    return {"store": store, "user": context["user"], "rolled_back": rolled_back}
