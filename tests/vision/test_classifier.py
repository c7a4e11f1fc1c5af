"""What follows from the classifier's form, whatever the photos. The vectors are simulated."""

import numpy as np
import pytest

from freshlane_vision.arrays import unit
from freshlane_vision.items import Item
from freshlane_vision.learning.sales import LARGEST_PRIOR_ODDS
from freshlane_vision.recipes import get_recipe, load_head
from freshlane_vision.recipes.fusion.means import item_means
from freshlane_vision.recognizer import Classifier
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


def trained(own, items=ITEMS, **options):
    return train_model(get_recipe("fusion"), items, own, **options)


def test_a_correction_changes_one_part_of_the_prototypes_and_a_new_item_none():
    def parts(*arguments, **options):
        every = trained(*arguments, from_chain=crates(9, seed=2), **options).manifest.parts
        return {part for name, part in every.items() if name.startswith("prototypes")}

    own = crates(3, seed=0)
    assert len(parts(own)) > 5
    assert len(parts(own + crate(7, 1, seed=1)) - parts(own)) == 1
    assert parts(own, items=[Item(id="new", name="Apricot"), *ITEMS]) == parts(own)


@pytest.mark.parametrize(("own", "from_chain"), [(1, 0), (0, 30), (5, 2), (300, 300)])
def test_a_model_is_bounded_and_counts_every_photo(own, from_chain):
    copies = crate(0, 1, seed=1) * from_chain
    (item,) = load_head(trained(crate(0, own, seed=0), from_chain=copies)).taught.values()

    assert item.count == own + from_chain
    assert len(item.prototypes.counts) <= 67
    assert np.isfinite(item.mean).all()


def test_a_mean_moves_smoothly_from_its_name_to_its_photos():
    random = np.random.default_rng(0)
    names, photo_means = unit(random.normal(size=(6, 8))), unit(random.normal(size=(6, 20)))

    def distance(count):
        _, means = item_means(names, photo_means, np.array([count, 9, 9, 9, 0, 0], np.float32))
        return np.linalg.norm(means[0] - photo_means[0])

    distances = [distance(count) for count in (0, 1, 2, 5, 20, 1000)]
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] < 0.01 < distances[1]


def test_with_no_name_to_bear_it_out_one_photo_is_never_sure_and_two_are():
    others, photos = crates(3, seed=0)[3:], crate(0, 3, seed=0)

    def decision(count):
        return Classifier(trained(others + photos[:count])).answer(photos[2][1]).decision

    assert (decision(1), decision(2)) == ("shortlist", "sure")


@pytest.mark.parametrize("seed", range(5))
def test_the_sales_prior_breaks_ties_and_does_nothing_more(seed):
    random, own = np.random.default_rng(seed), crates(3, seed=0)
    prior = -np.log(LARGEST_PRIOR_ODDS) * random.integers(0, 2, len(ITEMS))
    plain, weighed = (Classifier(trained(own, prior=one)) for one in ((), prior.tolist()))
    reordered = 0
    for share in np.linspace(0.4, 1, 200):
        first, second = random.choice(len(own), 2)
        vector = unit(share * own[first][1] + (1 - share) * own[second][1])
        before, after = plain.answer(vector), weighed.answer(vector)

        assert after.decision == before.decision
        if after.candidates[0].item != before.candidates[0].item:
            best, runner_up = (one.probability for one in before.candidates[:2])
            assert best <= LARGEST_PRIOR_ODDS * runner_up
            assert prior[int(after.candidates[0].item.id)] == 0
            reordered += 1
    assert reordered
