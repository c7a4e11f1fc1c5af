"""The real encoder on frames of a real scale, none of which its calibration has seen."""

from collections import defaultdict

import numpy as np
import pytest

from benchmarks.photo_sets import species
from benchmarks.scenes import composites, counter_shots, steel_shots
from freshlane_vision.arrays import unit
from freshlane_vision.imaging.folders import read_names
from freshlane_vision.imaging.photos import encode_jpeg
from freshlane_vision.pooling import pooled_answer
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.training import describe_photo, train_model
from tests.support.needs import DATA


@pytest.fixture(scope="module")
def shots():
    if not (DATA / "scale").is_dir():
        pytest.skip(f"The scale's video is not in {DATA}. Set FRESHLANE_TEST_DATA.")
    return steel_shots(tuning=False)


@pytest.fixture(scope="module")
def model(real_recipe, shots):
    return Recognizer(train_model(real_recipe, read_names(DATA / "scale" / "assortment.txt"), []))


@pytest.fixture(scope="module")
def seen(real_recipe, shots):
    """Each shot that has produce, with its vector."""
    return [(one, describe_photo(real_recipe, one.photo)) for one in shots if one.kind]


def test_the_bare_plate_is_empty_with_no_set_up_and_produce_never_is(model, shots, seen):
    bare = [model.recognize(one.photo).decision for one in shots if one.empty]
    assert bare.count("empty") >= 0.85 * len(bare)
    assert not any(model.sees_empty_scale(vector) for _, vector in seen)


def test_a_scale_that_weighs_something_is_not_called_empty(real_recipe, model, shots):
    vector = describe_photo(real_recipe, shots[-1].photo)
    assert [model.sees_empty_scale(vector, grams) for grams in (0, 60)] == [True, False]


def test_a_sticker_does_not_hide_pale_produce(model):
    for shot in counter_shots("tray", tuning=False)[::15]:
        pale = np.repeat(shot.picture.mean(axis=2, keepdims=True), 3, axis=2).astype(np.uint8)
        side = len(pale) // 7
        pale[-side:, :side] = (30, 60, 220)
        assert model.recognize(encode_jpeg(pale)).decision != "empty"


@pytest.mark.parametrize(("name", "least"), [("bag", 0.9), ("hand", 0.85)])
def test_bags_and_hands_are_seen(name, least, model, seen):
    right = defaultdict(list)
    for shot, vector in seen:
        label = getattr(shot, name)
        right[label].append(getattr(model.answer(vector).scene, name) is label)
    assert min(np.mean(right[True]), np.mean(right[False])) >= least


def test_two_kinds_are_mixed_and_never_sure(real_recipe, shots):
    names = read_names(DATA / "scale" / "assortment.txt")
    credulous = Recognizer(train_model(real_recipe, names, [], sure_above=0.01))
    two_kinds = [one for one in composites(shots, 40) if one.mixed]
    answers = [credulous.recognize(one.photo) for one in two_kinds]

    assert np.mean([one.scene.mixed for one in answers]) >= 0.5
    assert not any(one.scene.mixed and one.decision == "sure" for one in answers)


def test_pooling_a_placement_helps(model, seen):
    earlier, gains = defaultdict(list), []
    for shot, vector in seen:
        answers = model.answer(vector), pooled_answer(model, vector, earlier[shot.sitting][-4:])
        alone, pooled = (species(one.candidates[0].item) == shot.kind for one in answers)
        gains.append(pooled - alone)
        earlier[shot.sitting].append(vector)
    assert sum(gains) > 0


def test_earlier_frames_cannot_overrule_a_clear_view_or_change_the_scene(model, seen):
    for (_, vector), (_, other) in zip(seen, seen[len(seen) // 2 :] + seen, strict=False):
        # The worst case: a swap for something that looks nearly the same.
        alone, pooled = (
            model.answer(vector),
            pooled_answer(model, vector, [unit(vector + other)] * 4),
        )
        assert pooled.scene == alone.scene
        if alone.candidates[0].probability >= 0.8:
            assert pooled == alone
