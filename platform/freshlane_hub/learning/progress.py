"""Whether a store has been taught an item well enough."""

from collections import Counter

from django.template.defaultfilters import pluralize
from pydantic import BaseModel

from freshlane_hub.catalog.models import Listing
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_vision.recipes import get_recipe

ENOUGH_PHOTOS = 5

_MOST_ODD = 0.25


class Progress(BaseModel):
    text: str
    is_training: bool = False
    is_enough: bool = False


def progress_of(listing: Listing) -> Progress:
    store = listing.store
    if store.pinned_at:
        return Progress(text="The store's model is pinned, so nothing new reaches its lanes.")
    if store.revision > store.trained_revision:
        return Progress(
            is_training=True, text="The store is learning. This usually takes under a minute."
        )
    rivals = list(
        store.prototypes.filter(item=listing.item_id).values_list("resembles__name", flat=True)
    )
    pooled = Example.objects.filter(snapshots=current_snapshot() or 0, item=listing.item_id)
    count = len(rivals) + pooled.exclude(store=store).count()
    odd = Counter(filter(None, rivals))
    if not count:
        known = (
            "It is known by its name alone"
            if get_recipe(store.recipe).reads_names
            else "It cannot be recognised yet"
        )
        return Progress(text=f"{known}. Add {ENOUGH_PHOTOS} photos.")
    if odd.total() > _MOST_ODD * len(rivals):
        return Progress(
            text=f"{odd.total()} of its {len(rivals)} photos here look more like another item, "
            "mostly "
            f"{odd.most_common(1)[0][0]}. Check them, and add more.",
        )
    if count < ENOUGH_PHOTOS:
        return Progress(
            text=f"It has {count} photo{pluralize(count)}. Add {ENOUGH_PHOTOS - count} more."
        )
    return Progress(
        is_enough=True, text=f"That is enough: it has {count} photos, which agree with each other."
    )
