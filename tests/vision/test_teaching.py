"""Teaching helps, with the real encoder. The full figures come from benchmarks/teaching.py."""

import numpy as np
import pytest

from tests.support.produce import vector_of

LOOK_ALIKES = ["Satsumas", "Nectarine", "Royal-Gala", "Floury-Potato", "Anjou", "Cantaloupe"]
SHOWN_PER_ITEM = 10


def right(model, examples):
    return np.array([model.answer(v).candidates[0].item.id == item for item, v in examples])


@pytest.fixture(scope="module")
def shown(produce):
    """Test photos, from other stores than the training photos."""
    return produce.examples("test", produce.items, SHOWN_PER_ITEM)


@pytest.fixture(scope="module")
def gains(produce, shown):
    """Give a function that teaches items, and returns their accuracy, their gain and the rest's."""
    by_name = right(produce.model(), shown)

    def measure(items, photos=5):
        now = right(produce.model(produce.examples("train", items, photos)), shown)
        is_taught = np.isin([item for item, _ in shown], [item.id for item in items])
        gained = now.astype(float) - by_name
        return now[is_taught].mean(), gained[is_taught].mean(), gained[~is_taught].mean()

    return measure


@pytest.mark.parametrize("count", [1, 5, 20])
def test_an_item_taught_alone_gets_its_own_photos_right(produce, count):
    items = produce.items if count < 20 else map(produce.named, LOOK_ALIKES)
    taught = [produce.examples("train", [item], count) for item in items]
    assert np.mean([right(produce.model(own), own).mean() for own in taught]) >= 0.98


def test_an_item_taught_alone_does_better_elsewhere_and_costs_the_others_little(produce, gains):
    accuracy, gained, others = np.array([gains([item]) for item in produce.items]).T

    assert accuracy.mean() >= 0.92
    assert gained.min() >= -0.1 - 1e-9
    assert others.mean() >= -0.015


@pytest.mark.parametrize("count", [2, 5, 10, 25])
def test_items_with_photos_do_not_crowd_out_those_without(produce, gains, count):
    rng = np.random.default_rng(count)
    draws = [rng.permutation(produce.items)[:count] for _ in range(12)]
    accuracy, _, others = np.mean([gains(items, 20) for items in draws], axis=0)

    assert accuracy >= 0.9
    assert others >= -0.06


def test_photos_make_up_for_a_name_that_says_nothing(produce, shown):
    kiwi = produce.named("Kiwi")
    items = [
        i.model_copy(update={"description": "art 12"}) if i == kiwi else i for i in produce.items
    ]
    kiwis = [example for example in shown if example[0] == kiwi.id]
    taught = produce.model(produce.examples("train", [kiwi], 5), items)

    assert not right(produce.model([], items), kiwis).any()
    assert right(taught, kiwis).all()
    assert "unknown" not in {taught.answer(vector).decision for _, vector in kiwis}


def test_one_wrong_photo_never_makes_its_item_sure(produce, shown):
    by_name, rng = produce.model(), np.random.default_rng(0)
    cartons = [vector_of(path) for path in produce.cartons(5)]
    for vector in [*cartons, *(vector for _, vector in shown[::25])]:
        named = by_name.answer(vector).candidates
        for item in (
            named[1].item,
            rng.choice([i for i in produce.items if i != named[0].item]),
        ):
            answer = produce.model([(item.id, vector)], sure_above=0.75).answer(vector)
            assert (answer.decision, answer.candidates[0].item) != ("sure", item)


def test_leaving_a_photo_out_is_close_to_training_without_it_and_does_not_flatter(produce):
    items = [produce.named(name) for name in ("Pink-Lady", "Royal-Gala", "Peach", "Nectarine")]
    examples = produce.examples("train", items, 5)
    whole, gaps = produce.model(examples), []
    for index, (item, vector) in enumerate(examples):
        retrained = produce.model(examples[:index] + examples[index + 1 :])
        left_out, expected, seen = (
            {one.item.id: one.probability for one in model.answer(vector).candidates}.get(item, 0)
            for model in (whole.without(item, vector), retrained, whole)
        )
        gaps.append([left_out - expected, seen - expected])

    left_out_gaps, seen_gaps = np.transpose(gaps)
    assert np.abs(left_out_gaps).mean() < 0.15
    assert left_out_gaps.max() < 0.05 < 0.3 < seen_gaps.max()
