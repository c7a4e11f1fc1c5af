from datetime import timedelta

import pytest
from django.utils import timezone

from freshlane_hub.chain.stores import add_store
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.use_cases.evaluations import start_weekly_evaluations
from freshlane_workers import evaluating
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import api_as, import_folder, retrain
from tests.support.pictures import store_folder


@pytest.fixture
def manager(trained, north_manager, tmp_path):
    other = add_store(code="n2", region="North")
    import_folder(
        other, store_folder(tmp_path / "n2", {"Tomato": "Tomato", "Lime": "Lemon"}, first_seed=20)
    )
    retrain(other)
    return api_as(north_manager)


def start(manager, **body):
    return f"/api/v1/evaluations/{manager.post('/api/v1/evaluations', body, 'json').json()['id']}"


def test_it_runs_in_slices_and_reports_on_the_hubs_photos(manager, monkeypatch):
    monkeypatch.setattr(evaluating, "SLICE_SECONDS", 0)
    url = start(manager, recipes=["fusion", "veggievision"], protocols=["matrix"])
    assert manager.get(f"{url}/report").status_code == 404

    progress = []
    for _ in range(5):
        run_due_jobs()
        progress.append(manager.get(url).json()["tasks_done"])

    assert (progress, manager.get(url).json()["state"]) == ([1, 2, 3, 4, 4], "done")
    for findings in manager.get(f"{url}/report").json()["recipes"]:
        assert findings["matrix"][1]["top_1"]["value"] == 0.5
    assert "Trained in n2" in manager.get(f"{url}/page").text


def test_it_can_be_cancelled(manager, monkeypatch):
    monkeypatch.setattr(evaluating, "SLICE_SECONDS", 0)
    url = start(manager)
    run_due_jobs()
    manager.post(f"{url}/cancel")
    run_due_jobs()

    evaluation = Evaluation.objects.get()
    assert (evaluation.state, evaluation.tasks_done) == ("cancelled", 1)
    assert not evaluation.jobs.filter(state="queued").exists()


def test_one_runs_each_week_in_each_region_that_has_stores_to_compare(manager, south):
    for days, count in ((0, 1), (6, 1), (8, 2)):
        start_weekly_evaluations(now=timezone.now() + timedelta(days=days))
        assert (
            len(manager.get("/api/v1/evaluations").json()["results"])
            == Evaluation.objects.count()
            == count
        )


def test_with_no_photos_it_says_so(south, south_manager):
    assert "labelled photos" in api_as(south_manager).post("/api/v1/evaluations", {}, "json").text
