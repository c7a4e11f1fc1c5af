"""What a fusion model keeps of its store's own prototypes. The vectors are simulated."""

import numpy as np
import pytest

from freshlane_vision.arrays import unit
from freshlane_vision.items import Item
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion.describer import surface_of
from freshlane_vision.recipes.fusion.inference import load_head
from freshlane_vision.training import train_model

ITEMS = [Item(id=str(number), name=f"Item {number}") for number in range(14)]

pytestmark = pytest.mark.usefixtures("tiny_encoder")


def crate(item, count, seed):
    """Photos share their item's kind and their crate's look, and differ a little besides."""
    length = get_recipe("fusion").vector_length
    kind = np.random.default_rng(item).standard_normal(length)
    random = np.random.default_rng([item, seed])
    look = random.standard_normal(length)
    return [(str(item), unit(kind + look + random.normal(0, 0.3, length))) for _ in range(count)]


def crates(count, seed):
    return [one for item in range(len(ITEMS)) for one in crate(item, count, seed)]


def trained(own, items=ITEMS):
    return train_model(get_recipe("fusion"), items, [], from_tills=own)


def test_a_correction_changes_one_part_of_the_prototypes_and_a_new_item_none():
    def parts(*arguments, **options):
        every = trained(*arguments, **options).manifest.parts
        return {part for name, part in every.items() if name.startswith("prototypes")}

    own = crates(3, seed=0)
    assert len(parts(own)) > 5
    assert len(parts(own + crate(7, 1, seed=1)) - parts(own)) == 1
    assert parts(own, items=[Item(id="new", name="Apricot"), *ITEMS]) == parts(own)


def test_a_lone_prototype_of_the_wrong_item_matches_half_as_well_as_two():
    own, (_, shown) = crates(3, seed=0), crate(5, 1, seed=0)[0]
    # Fitted without the slips, so that only the matching differs.
    looks = load_head(trained(own)).looks
    surfaces = surface_of(looks.whitened(shown[None]))

    def match(slips):
        prototypes = load_head(trained(own + [("3", shown)] * slips)).prototypes
        return prototypes.match(3, surfaces, looks)[0]

    assert [match(slips) for slips in (0, 1, 2)] == pytest.approx([0, 0.5, 1], abs=0.2)
