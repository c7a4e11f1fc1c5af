import itertools

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import delist_item
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.use_cases.stores import change_store
from freshlane_vision.learning import retraining
from freshlane_vision.learning.policy import Additions, Change, decide
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import api_as, first_choice, import_folder, retrain
from tests.support.pictures import photo, store_folder


@pytest.fixture
def swapped(tmp_path):
    return store_folder(
        tmp_path / "swapped", {"Lime": "Lemon", "Lemon": "Lime"}, first_seed=500, count=50
    )


def test_with_little_evidence_a_model_passes_on_sanity_checks(lane, trained):
    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    model = retrain(trained).model
    assert (model.changes, "Too few" in model.verdict) == ("Added Plum. Learned 1 photo.", True)


def test_a_retrain_that_would_change_nothing_makes_no_release(trained):
    request_retrain(trained.pk, Change.AGEING)
    assert retrain(trained).number == 1


def test_a_worse_candidate_is_held_back_and_learning_goes_on(proven, lane, swapped, monkeypatch):
    # So that more wrong photos wait behind those that are set aside.
    monkeypatch.setattr("freshlane_vision.learning.prototypes.MAX_PROTOTYPES", 30)
    import_folder(proven, swapped)
    retrain(proven)

    held_back, _ = proven.trained_models.exclude(action="release")
    assert "went to review" in held_back.verdict
    assert not held_back.releases.exists()
    assert set(proven.review_items.values_list("reason", "example__trust")) == {
        ("held-back", "manager")
    }
    assert first_choice(proven, photo("Lime", 9)) == "Lime"

    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    retrain(proven)
    assert (first_choice(proven, photo("Plum", 9)), first_choice(proven, photo("Lime", 9))) == (
        "Plum",
        "Lime",
    )


@pytest.fixture
def misled(proven, south, swapped, monkeypatch):
    """The south has shared mislabelled photos, which the north's gate has refused."""
    # Otherwise the store's own photos would outweigh the chain's.
    monkeypatch.setattr("freshlane_hub.learning.snapshots.EXAMPLES_PER_ITEM", 100)
    monkeypatch.setattr("freshlane_vision.learning.split._MIN_FROM_THE_CHAIN", 100)
    import_folder(south, swapped)
    share(south)
    retrain(proven)
    return proven


def share(store):
    retrain(store)
    refresh_snapshot(now=timezone.now())


def review(manager, **body):
    response = api_as(manager).post("/api/v1/interventions/reviews", body, "json")
    assert response.status_code == 201, response.content
    return response.json()["id"]


def test_a_bad_snapshot_is_refused_and_the_stores_own_photos_are_spared(misled):
    assert misled.release.model.snapshot is None
    assert "without the chain's" in misled.trained_models.get(action="drop-chain").verdict
    assert not misled.review_items.exists()


@pytest.mark.parametrize("verdict", ["discard", "confirm"])
def test_a_review_in_one_store_lifts_no_other_stores_gate(misled, south, south_manager, verdict):
    review(south_manager, examples=[south.prototypes.first().pk], verdict=verdict)
    share(south)

    assert retrain(misled).model.snapshot is None
    assert misled.trained_models.filter(action="drop-chain").count() == 2
    assert first_choice(misled, photo("Lime", 9)) == "Lime"


def test_photos_that_were_hidden_from_the_gate_meet_it_when_they_return(
    proven, south, south_manager, swapped, monkeypatch
):
    monkeypatch.setattr("freshlane_hub.learning.snapshots.EXAMPLES_PER_ITEM", 100)
    monkeypatch.setattr("freshlane_vision.learning.split._MIN_FROM_THE_CHAIN", 100)
    import_folder(south, swapped)
    share(south)
    examples = list(south.examples.values_list("pk", flat=True))
    discard = review(south_manager, examples=examples, verdict="discard")
    change_store(proven, sure_and_wrong_budget=0.02, first_spot_check_share=0.2, by=COMMAND_LINE)
    assert retrain(proven).model.snapshot is not None

    api_as(south_manager).post(f"/api/v1/interventions/{discard}/revert")
    request_retrain(proven.pk, Change.SNAPSHOT)
    retrain(proven)
    assert proven.trained_models.filter(action="drop-chain").exists()
    assert first_choice(proven, photo("Lime", 9)) == "Lime"


def test_a_removal_reaches_the_lanes_and_lifts_no_gate(proven, swapped):
    import_folder(proven, swapped)
    delist_item(proven.listings.get(name="Tomato"))

    assert retrain(proven).model.item_count == 2
    assert proven.trained_models.filter(action="review").exists()
    assert first_choice(proven, photo("Lime", 9)) == "Lime"


def test_a_removal_that_makes_the_model_worse_is_on_both_sides(proven, lane, north_manager):
    limes = list(proven.prototypes.filter(item__name="Lime").values_list("pk", flat=True))
    review(north_manager, examples=limes, verdict="discard")
    lane.upload(lane.entry(said="Lemon", sold="Tomato", shows="Tomato"))

    assert "kept out of training" in retrain(proven).model.verdict
    assert not proven.trained_models.exclude(action="release").exists()
    assert not proven.prototypes.filter(pk__in=limes).exists()


def test_a_model_that_fails_its_sanity_checks_is_never_released(lane, trained, monkeypatch):
    monkeypatch.setattr(retraining, "defect_of", lambda *_: "It is broken.")
    lane.upload(lane.entry())
    run_due_jobs()
    run_due_jobs()

    assert trained.review_items.get().reason == "held-back"
    assert trained.jobs.latest("pk").error == "The new model was not released. It is broken."
    assert trained.releases.count() == 1


@pytest.mark.parametrize("is_worse", [False, True])
@pytest.mark.parametrize("is_broken", [False, True])
def test_no_addition_is_released_without_passing(is_worse, is_broken):
    for recipe, chain, own in itertools.product([False, True], [(), (1,)], [(), (2,)]):
        added = Additions(recipe, chain, own)
        action = decide(added, is_worse=is_worse, is_broken=is_broken)
        assert (action == "release") == (not is_broken and not (is_worse and added))
