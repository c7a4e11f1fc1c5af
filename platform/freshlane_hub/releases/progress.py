"""Whether a store has been taught an item well enough, found by trying its released model."""

import calendar
import functools
from collections import Counter

from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list
from pydantic import BaseModel

from freshlane_hub.catalog.models import Listing
from freshlane_hub.learning.vectors import stored_vectors
from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.parts import open_model
from freshlane_hub.releases.training_photos import released_photos
from freshlane_vision.errors import ModelError
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier

ENOUGH_PHOTOS = 5

_MAX_PHOTOS_TESTED = 20
_PHOTOS_PER_MISS = 10


class Progress(BaseModel):
    """How well a store knows an item, with advice on what to add."""

    text: str
    is_training: bool = False
    is_enough: bool = False


def progress_of(listing: Listing) -> Progress:
    """Return whether the store's released model has learned this item, or what it still needs."""
    store = listing.store
    if not listing.in_season:
        first = calendar.month_name[listing.first_month]
        return Progress(text=f"It is out of season, so lanes do not offer it until {first}.")
    if store.pinned_at:
        return Progress(text="The store's model is pinned, so nothing new reaches its lanes.")
    if store.revision > store.trained_revision or store.release is None:
        return Progress(
            is_training=True, text="The store is learning. This usually takes under a minute."
        )
    own = store.prototypes.filter(item=listing.item_id).order_by("-example")
    photos = list(own.values_list("example", flat=True))
    waiting = store.review_items.filter(example__item=listing.item_id).count()
    note = (
        f" {waiting} {pluralize(waiting, 'pick waits,picks wait')} for review." if waiting else ""
    )
    if not photos:
        return Progress(text=_without_photos(listing) + note)
    try:
        progress = _leave_one_out(store.release.model_id, str(listing.item_id), tuple(photos))
    except ModelError as error:
        return Progress(text=f"The store's model cannot be tried: {error}.")
    return progress.model_copy(update={"text": progress.text + note})


def _without_photos(listing: Listing) -> str:
    """Return the advice for an item of which the store has no photos."""
    _, from_chain = released_photos(listing.store)
    if count := sum(item == str(listing.item_id) for item in from_chain.values()):
        return (
            f"It is known from {count} photo{pluralize(count)} in other stores. "
            f"Add {ENOUGH_PHOTOS} from this one, to try it here."
        )
    if get_recipe(listing.store.recipe).reads_names:
        return f"It is known by its name alone. Add {ENOUGH_PHOTOS} photos."
    return f"It cannot be recognised yet. Add {ENOUGH_PHOTOS} photos."


@functools.lru_cache(maxsize=256)
def _leave_one_out(model_id: str, item_id: str, photos: tuple[int, ...]) -> Progress:
    """Test the model on the item's newest photos, leaving each out of its prototypes in turn."""
    has = f"It has {len(photos)} photo{pluralize(photos)} here"
    if len(photos) < ENOUGH_PHOTOS:
        return Progress(text=f"{has}. Add {ENOUGH_PHOTOS - len(photos)} more.")
    model = _classifier(model_id)
    vectors = stored_vectors(photos[:_MAX_PHOTOS_TESTED], model.manifest.descriptor).values()
    mistaken_for: Counter[str] = Counter()
    for vector in vectors:
        without_photo = model.without(item_id, vector)
        if without_photo is None:
            return Progress(
                text=f"{has}. This recipe cannot leave one out, so try it on a fresh photo."
            )
        answer = without_photo.answer(vector)
        if answer.decision == "unknown":
            mistaken_for["something that is not sold here"] += 1
        elif (first := answer.candidates[0].item).id != item_id:
            mistaken_for[first.name] += 1

    right = len(vectors) - mistaken_for.total()
    result = f"With each left out in turn, the model recognised {right} of {len(vectors)} photos"
    if right < ENOUGH_PHOTOS or mistaken_for.total() > len(vectors) // _PHOTOS_PER_MISS:
        for rival, count in mistaken_for.most_common(1):
            result += f", and took {count} for {rival}"
        return Progress(text=f"{result}. Check them, and add more.")
    if all(model.contradicts_name(vector, item_id) for vector in vectors):
        return Progress(text=f"{result}. But they do not look like its name. Are they its photos?")
    advice = ""
    if alike := [str(item) for item in model.untaught_look_alikes(item_id)]:
        advice = (
            f" Now add photos of {get_text_list(alike, 'and')}, "
            "which may be taken for this item until then."
        )
    return Progress(is_enough=True, text=f"That is enough. {result}.{advice}")


@functools.lru_cache(maxsize=2)
def _classifier(model_id: str) -> Classifier:
    return Classifier(open_model(TrainedModel.objects.get(pk=model_id)))
