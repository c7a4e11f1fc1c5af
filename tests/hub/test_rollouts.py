from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from freshlane_hub.chain.stores import add_store
from freshlane_hub.jobs.leases import claim
from freshlane_hub.jobs.models import Job
from freshlane_hub.releases.models import Rollout
from freshlane_hub.use_cases import publishing, rollouts
from freshlane_vision.learning import retraining
from freshlane_workers.running import run_leased
from tests.support.cast import api_as, first_choice, import_folder, retrain
from tests.support.pictures import photo, photo_folder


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


def test_a_new_recipe_is_tried_in_the_busiest_store_and_spreads_on_evidence(
    chain, lane, north_manager
):
    assert roll_out(north_manager, "rocha", chain) == ["rocha", "fusion", "fusion"]
    on_trial = {"model": chain[0].release.model_id}
    lane.upload(*lane.confirmations(12, first_seed=1000, **on_trial))
    rollouts.advance_rollouts(now=timezone.now() + timedelta(days=100))
    (rollout,) = api_as(north_manager).get("/api/v1/rollouts").json()["results"]
    assert (rollout["stage"], "12 of the 200 checked" in rollout["reason"]) == ("trial", True)

    lane.upload(*(one | {"evidence": None} for one in lane.confirmations(188, **on_trial)))
    rollouts.advance_rollouts(now=timezone.now())
    assert recipes_of(chain) == ["rocha"] * 3
    assert first_choice(chain[2], photo("Lime", 9)) == "Lime"


def test_a_recipe_that_has_passed_its_trial_still_meets_each_stores_gate(
    chain, north_manager, monkeypatch
):
    chain[0].days.all().delete()
    chain[1].days.create(day=timezone.now().date(), weighings=1)
    roll_out(north_manager, "veggievision:features=shape", chain)
    monkeypatch.setattr(rollouts, "CHECKS_TO_PASS", 0)
    rollouts.advance_rollouts(now=timezone.now())

    assert recipes_of(chain) == ["fusion", "veggievision", "veggievision"]
    assert "stays on fusion" in chain[0].trained_models.get(action="restore-recipe").verdict


@pytest.mark.django_db(transaction=True)
def test_two_trial_stores_held_back_at_once_do_not_deadlock(
    trained, north_manager, tmp_path, monkeypatch
):
    other = add_store(code="n2", region="North")
    import_folder(other, photo_folder(tmp_path / "other"))
    retrain(other)
    codes = ["n1", "n2", *(add_store(code=f"x{n}", region="North").code for n in range(4))]
    api_as(north_manager).post(
        "/api/v1/rollouts", {"recipe": "veggievision", "stores": codes}, "json"
    )

    # SQLite has one lock for all, so only PostgreSQL lets both hold their own store's at once.
    both_locked, record = Barrier(2 if connection.vendor == "postgresql" else 1), publishing._record

    def work(job):
        run_leased(claim(job.pk))
        connection.close()

    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(retraining, "defect_of", lambda *_: "It is broken.")
        patch.setattr(
            publishing, "_record", lambda *a, **k: (both_locked.wait(60), record(*a, **k))[1]
        )
        list(pool.map(work, Job.objects.filter(state="queued")))

    assert not Job.objects.exclude(error="").exists()
    assert Rollout.objects.get().stage == "halted"
    assert recipes_of([trained, other]) == ["fusion"] * 2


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
