import pytest
from django.utils import timezone

from freshlane_hub.catalog.assortments import delist_item
from freshlane_hub.chain.stores import add_store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.releases.models import Rollout
from freshlane_hub.use_cases import rollouts
from freshlane_protocol import paths
from freshlane_vision.learning import retraining
from freshlane_vision.models.manifest import FORMAT
from tests.support.cast import api_as, first_choice, import_folder, retrain
from tests.support.pictures import photo, photo_folder, store_folder


@pytest.fixture
def proven(lane, trained):
    """With enough confirmations for some to be held out."""
    lane.upload(*lane.confirmations(360))
    retrain(trained)
    return trained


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
    request_retrain(trained.pk)
    assert retrain(trained).number == 1


def test_a_worse_candidate_is_held_back_and_learning_goes_on(proven, lane, swapped, monkeypatch):
    # So that more wrong photos wait behind those that are set aside.
    monkeypatch.setattr("freshlane_vision.learning.prototypes.MAX_PROTOTYPES", 30)
    import_folder(proven, swapped)
    retrain(proven)

    held_back, _ = proven.trained_models.filter(is_held_back=True)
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


def test_a_bad_snapshot_is_refused_and_the_stores_own_photos_are_spared(
    proven, south, swapped, monkeypatch
):
    # Otherwise the store's own photos would outweigh the chain's.
    monkeypatch.setattr("freshlane_hub.learning.snapshots.EXAMPLES_PER_ITEM", 100)
    monkeypatch.setattr("freshlane_vision.learning.split._MIN_FROM_THE_CHAIN", 100)
    import_folder(south, swapped)
    retrain(south)
    refresh_snapshot(now=timezone.now())

    assert retrain(proven).model.snapshot is None
    assert "without the chain's" in proven.trained_models.get(is_held_back=True).verdict
    assert not proven.review_items.exists()


def test_a_change_of_assortment_bypasses_the_gate(proven, swapped):
    import_folder(proven, swapped)
    delist_item(proven.listings.get(name="Tomato"))

    assert retrain(proven).model.item_count == 2
    assert not proven.trained_models.filter(is_held_back=True).exists()


def test_a_model_that_fails_its_sanity_checks_is_never_released(lane, trained, monkeypatch):
    monkeypatch.setattr(retraining, "defect_of", lambda *_: "It is broken.")
    lane.upload(lane.entry())
    with pytest.raises(AssertionError, match="It is broken"):
        retrain(trained)
    assert trained.releases.count() == 1


def test_a_rollback_is_a_new_release_and_pins_the_store(lane, trained, north_manager):
    first, manager = trained.release, api_as(north_manager)
    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    retrain(trained)

    assert manager.post(f"/api/v1/releases/{first.pk}/rollback").json()["number"] == 3
    lane.upload(lane.entry(sold="Plum", shows="Plum", seed=51))
    assert retrain(trained).model == first.model
    assert lane.client.get(f"/{paths.MODEL}?formats={FORMAT}")["ETag"] == f'"{first.model_id}"'
    assert manager.get("/api/v1/stores/n1").json()["pinned_by"] == north_manager.email

    manager.delete("/api/v1/stores/n1/pin")
    assert retrain(trained).model.prototype_count == 14


@pytest.fixture
def chain(proven, tmp_path):
    others = [add_store(code=f"x{number}", region="North") for number in range(2)]
    for store in others:
        import_folder(store, photo_folder(tmp_path / store.code))
        retrain(store)
    return [proven, *others]


def roll_out(manager, recipe, chain):
    body = {"recipe": recipe, "stores": [store.code for store in chain]}
    assert api_as(manager).post("/api/v1/rollouts", body, "json").status_code == 201
    return recipes_of(chain)


def recipes_of(stores):
    return [retrain(store).model.recipe for store in stores]


def test_a_new_recipe_is_tried_in_the_busiest_store_and_then_spreads(chain, north_manager):
    assert roll_out(north_manager, "rocha", chain) == ["rocha", "fusion", "fusion"]
    rollouts.advance_rollouts(now=timezone.now())
    assert Rollout.objects.get().stage == "trial"

    rollouts.advance_rollouts(now=timezone.now() + rollouts.LONGEST_TRIAL)
    assert recipes_of(chain) == ["rocha"] * 3
    assert first_choice(chain[2], photo("Lime", 9)) == "Lime"


def test_a_recipe_that_fails_the_gate_halts(chain, north_manager):
    assert roll_out(north_manager, "veggievision:features=shape", chain) == ["fusion"] * 3
    assert "North Street" in Rollout.objects.get(stage="halted").reason


def test_a_recipe_that_does_worse_at_the_tills_halts(chain, lane, north_manager):
    roll_out(north_manager, "veggievision", chain)
    checked = {
        "model": chain[0].release.model_id,
        "check": {"reason": "shortlist", "probability": 1},
    }
    lane.upload(*(lane.entry(said="Lime", sold="Lemon", **checked) for _ in range(30)))
    rollouts.advance_rollouts(now=timezone.now())

    assert "First choice fell" in Rollout.objects.get(stage="halted").reason
    assert recipes_of(chain) == ["fusion"] * 3


def test_only_an_administrator_names_an_encoder(trained, north_manager):
    body = {"recipe": "fusion:encoder=other.toml", "stores": ["n1"]}
    assert "administrator" in api_as(north_manager).post("/api/v1/rollouts", body, "json").text
