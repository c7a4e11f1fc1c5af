"""A few of the public grocery photos, and their vectors from the real encoder, which are cached."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.stores import add_store
from freshlane_vision.imaging.folders import find_labelled_photos
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import describe_photo, train_model
from tests.support.cast import never_skipped, retrain


@dataclass(frozen=True)
class Produce:
    folder: Path

    @property
    def items(self):
        return sorted({one.item for one in _photos(self.folder / "train")}, key=str)

    def named(self, name):
        return next(item for item in self.items if item.name == name)

    def paths(self, split, name, count):
        """Spread over the item's photos, since neighbours were taken together."""
        return spread([p.path for p in _photos(self.folder / split) if p.item.name == name], count)

    def cartons(self, count):
        return spread(sorted(self.folder.glob("test/Packages/Oat-Milk/*/*.jpg")), count)

    def examples(self, split, items, count):
        return [(i.id, vector_of(path)) for i in items for path in self.paths(split, i.name, count)]

    def model(self, examples=(), items=None, **options):
        return Classifier(
            train_model(get_recipe("fusion"), items or self.items, examples, **options)
        )


def spread(paths, count):
    return paths[:: max(len(paths) // count, 1)][:count]


@cache
def vector_of(path):
    return describe_photo(get_recipe("fusion"), path.read_bytes())


@cache
def _photos(split):
    return find_labelled_photos([split / "Fruit", split / "Vegetables"], never_skipped)


@pytest.fixture(scope="session")
def produce(real_recipe, grocery):
    return Produce(grocery)


@pytest.fixture
def new_store(db, produce, settings, tmp_path):
    """A store on a new hub, with default settings and the 50 produce items by name alone."""
    settings.MEDIA_ROOT = tmp_path / "files"
    store = add_store(code="new")
    for item in produce.items:
        list_item(store=store, name=item.name, group=item.group, share=True)
    retrain(store)
    return store
