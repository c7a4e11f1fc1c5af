"""Saves and reads which examples a model was trained on."""

from collections import defaultdict

from freshlane_hub.chain.models import Store
from freshlane_hub.releases.models import TrainedModel, TrainingPhotos
from freshlane_vision.learning.policy import Labelling


def save_training_photos(model: TrainedModel, *, own: Labelling, chain: Labelling) -> None:
    TrainingPhotos.objects.create(model=model, own=_by_item(own), chain=_by_item(chain))


def released_photos(store: Store) -> tuple[Labelling, Labelling]:
    """Return the released model's own examples and the chain's: each one's item, by its id."""
    saved = store.release and TrainingPhotos.objects.filter(pk=store.release.model_id).first()
    return (_by_example(saved.own), _by_example(saved.chain)) if saved else ({}, {})


def _by_item(labelling: Labelling) -> dict[str, list[int]]:
    by_item = defaultdict(list)
    for example, item in labelling.items():
        by_item[item].append(example)
    return by_item


def _by_example(by_item: dict[str, list[int]]) -> Labelling:
    return {example: item for item, examples in by_item.items() for example in examples}
