"""The second look is taken only in doubt, and cannot undo what the first look was taught."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.photo_sets import DATA
from benchmarks.scenes import steel_shots
from freshlane_vision.arrays import unit
from freshlane_vision.errors import EncoderUnavailableError, FreshlaneError
from freshlane_vision.imaging.folders import find_labelled_photos
from freshlane_vision.learning.corrections import Correction
from freshlane_vision.learning.second_look import PHOTOS_PER_ITEM, choose_photos, second_look_set
from freshlane_vision.models.bundle import read_bundle, write_bundle
from freshlane_vision.models.second_look import second_look_of
from freshlane_vision.recipes import get_recipe, load_head
from freshlane_vision.recipes.fusion.describer import embedding_of
from freshlane_vision.recognizer import Classifier, Recognizer
from freshlane_vision.second_look import Rule
from freshlane_vision.training import (
    add_second_look,
    describe_photo,
    train_on_photos,
)
from tests.support.cast import never_skipped
from tests.support.pictures import photo, photo_folder

ALWAYS, NEVER = Rule(doubt_below=2), Rule(doubt_below=0)


@pytest.fixture
def photos(tmp_path):
    return find_labelled_photos([photo_folder(tmp_path / "photos")], never_skipped)


@pytest.fixture
def recipe(tiny_second_look):
    return get_recipe("fusion")


@pytest.fixture
def model(recipe, photos):
    return train_on_photos(recipe, photos, [], never_skipped)


def classifier_of(model, rule):
    classifier = Classifier(model)
    classifier.second_look.rule = rule
    return classifier


def test_it_is_not_taken_when_the_first_look_is_clear(model, recipe):
    vector = describe_photo(recipe, photo("Lime", 9))
    answer = classifier_of(model, NEVER).answer(vector, second=lambda: pytest.fail("It was taken."))
    assert answer.candidates[0].item.name == "Lime"


def test_two_looks_that_disagree_are_never_sure(model, recipe):
    classifier = classifier_of(model, ALWAYS)
    lime = describe_photo(recipe, photo("Lime", 9))
    answers = {
        name: classifier.answer(
            lime, second=lambda name=name: describe_photo(recipe.second_look, photo(name, 9))
        )
        for name in ("Lime", "Tomato")
    }
    assert answers["Lime"].decision == "sure"
    assert answers["Tomato"].decision != "sure"
    assert {one.item.name for one in answers["Tomato"].candidates[:2]} == {"Lime", "Tomato"}


def test_a_correction_works_at_once_whatever_the_second_look_thinks(model, recipe):
    lime = describe_photo(recipe, photo("Lime", 9))
    tomato = next(item for item in model.manifest.items if item.name == "Tomato")
    corrected = classifier_of(model, ALWAYS).with_corrections(
        [Correction("event", tomato.id, lime, trusted=True, annotator="", at=0)]
    )
    answer = corrected.answer(
        lime, second=lambda: describe_photo(recipe.second_look, photo("Lemon", 9))
    )
    assert answer.candidates[0].item == tomato


def test_an_item_that_it_has_not_learned_keeps_its_probability(model, recipe, photos):
    own = {pk: one.item.id for pk, one in enumerate(photos)}
    vectors = {
        pk: describe_photo(recipe.second_look, one.path.read_bytes())
        for pk, one in enumerate(photos)
        if one.item.name != "Lime"
    }
    taught = second_look_set(recipe.second_look, model.manifest.items, own, {}, lambda *_: vectors)
    lagging = add_second_look(model, taught)
    lime = [item.name for item in model.manifest.items].index("Lime")
    second_look, head, rng = (
        Classifier(lagging).second_look,
        load_head(lagging),
        np.random.default_rng(0),
    )

    assert [item.name for item in second_look.manifest.items] == ["Lemon", "Tomato"]
    for name in ("Lime", "Lemon", "Tomato", "Plum"):
        first = head.predict(describe_photo(recipe, photo(name, 9)))
        anything = unit(rng.normal(size=recipe.second_look.vector_length).astype(np.float32))
        combined = second_look.combine(first, anything)
        assert combined.probabilities[lime] == pytest.approx(first.probabilities[lime], rel=1e-3)


LABELLINGS = st.dictionaries(st.integers(0, 99), st.sampled_from("ab"))


@settings(derandomize=True, max_examples=50)
@given(LABELLINGS, LABELLINGS)
def test_it_learns_a_few_photos_of_each_item_and_the_stores_own_first(own, chain):
    chain = {pk + 100: item for pk, item in chain.items()}
    chosen = choose_photos(own, chain)
    for item in {*own.values(), *chain.values()}:
        ours, theirs = ([pk for pk in one if one[pk] == item] for one in (own, chain))
        assert len(chosen[item]) == min(PHOTOS_PER_ITEM, len(ours + theirs))
        assert set(sorted(ours)[-PHOTOS_PER_ITEM:]) <= set(chosen[item]) <= {*ours, *theirs}


def test_a_model_file_carries_it(model, tmp_path):
    write_bundle(model, tmp_path / "model")
    opened, trained, without = (
        Recognizer(read_bundle(tmp_path / "model")),
        Recognizer(model),
        Recognizer(model, lambda _: None),
    )
    for one in (opened, trained, without):
        one.second_look.rule = ALWAYS
    plum = photo("Plum", 9)
    assert opened.recognize(plum) == trained.recognize(plum) != without.recognize(plum)


def test_without_its_encoder_training_goes_on_and_says_so(recipe, photos, tiny_second_look, caplog):
    (tiny_second_look / "model.safetensors").unlink()
    model = train_on_photos(recipe, photos, [], never_skipped)

    assert second_look_of(model.manifest) is None
    assert "goes without a second look" in caplog.text
    assert "the subfolder second of a local folder" in caplog.text


def test_it_is_on_by_default_for_the_default_encoder_alone(monkeypatch):
    monkeypatch.delenv("FRESHLANE_SECOND_LOOK")
    assert "siglip2-large" in get_recipe("fusion").second_look.descriptor
    for written in ("fusion:second_look=off", "fusion:encoder=vit-small", "light", "rocha"):
        assert get_recipe(written).second_look is None


def test_a_mistyped_setting_is_named(monkeypatch):
    monkeypatch.setenv("FRESHLANE_SECOND_LOOK", "of")
    with pytest.raises(FreshlaneError, match=r"FRESHLANE_SECOND_LOOK.*`off`"):
        get_recipe("fusion")


@pytest.mark.skipif(not (DATA / "scale").is_dir(), reason="The real scale's video is needed.")
def test_the_real_encoder_names_produce_in_bags():
    recipe = get_recipe("fusion:second_look=siglip2-large").second_look
    try:
        recipe.fetch()
    except EncoderUnavailableError as error:
        pytest.skip(str(error))
    bagged = [one for one in steel_shots(tuning=True) if one.bag]
    kinds = sorted({one.kind for one in bagged})
    names = recipe.text_encoder().embed_names(kinds)
    right = [
        kinds[np.argmax(names @ embedding_of(describe_photo(recipe, one.photo)))] == one.kind
        for one in bagged[::5]
    ]
    assert len(kinds) >= 5
    assert np.mean(right) > 0.5  # Chance is at most 0.2.
