"""Tries a store's current model on a photo. Nothing is recorded or learned."""

import functools

from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.parts import open_model
from freshlane_vision.answers import Answer
from freshlane_vision.recognizer import Recognizer


def try_photo(*, store: Store, photo: bytes) -> Answer:
    if store.release is None:
        raise RefusedError(f"{store.name} has no model yet. It gets one when it has items to sell.")
    return _recognizer(store.release.model_id).recognize(photo)


@functools.lru_cache(maxsize=4)
def _recognizer(model_id: str) -> Recognizer:
    return Recognizer(open_model(TrainedModel.objects.get(pk=model_id)))
