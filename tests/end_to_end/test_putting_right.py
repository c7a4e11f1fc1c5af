"""A manager puts a store right, on PostgreSQL, Redis and Celery, with a real lane.

The encoder is simulated, since this tests the hub's bookkeeping.
"""

import httpx
import pytest

from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, free_port, wait_for


@pytest.fixture
def shop(tmp_path, tiny_encoder, empty_postgres_database, redis_url):
    """Yield the hub's API and a till, for a store in which every answer is checked."""
    with Machine(tmp_path, DATABASE_URL=empty_postgres_database, REDIS_URL=redis_url) as machine:
        machine.run("migrate")
        machine.start("celery", "-A", "freshlane_workers", "worker", "-c", 1)
        address = f"127.0.0.1:{free_port()}"
        hub = f"http://{address}"
        machine.serve(f"{hub}/healthz", "gunicorn", "freshlane.wsgi", "-b", address, "--threads", 4)
        machine.run("store", "add", "s1")
        machine.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
        machine.run("user", "invite", "manager@example.com", "--role", "administrator")
        token = machine.last_line("user", "token", "manager@example.com")
        with httpx.Client(
            base_url=f"{hub}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
            limits=httpx.Limits(max_keepalive_connections=0),
            event_hooks={"response": [httpx.Response.raise_for_status]},
        ) as api:
            api.patch("stores/s1", json={"first_spot_check_share": 1})
            model = trained_model(api)["id"]
            machine.enroll(hub, "s1", "lane")
            till, _ = machine.run_lane("lane", "--poll", 1)
            wait_for(lambda: till.status()["model"] == model, "the lane's model")
            yield api, till


def trained_model(api):
    def settled():
        store = api.get("stores/s1").json()
        return store["revision"] == store["trained_revision"] and store["model"]

    return api.get(f"models/{wait_for(settled, 'a retrain')}").json()


def sell(till, shows, seeds, **outcome):
    for seed in seeds:
        path = f"{till.url}/v1/recognitions/{till.weigh(photo(shows, seed))['id']}/outcome"
        httpx.post(path, json={"by": "cashier", **outcome}, trust_env=False).raise_for_status()
    wait_for(lambda: till.status()["pending_events"] == 0, "the upload")


def mistakes(api):
    return len(api.get("events?is_right=false").json()["results"])


def first_choice(api):
    rate = api.get("stores/s1/report").json()["last_7_days"]["first_choice"]
    return rate and rate["value"]


def test_figures_and_models_follow_codes_reviews_undos_and_rollbacks(shop):
    api, till = shop
    good = api.get("releases").json()["results"][0]

    api.put("stores/s1/pin")
    sell(till, "Lime", range(50, 53), code="4012", operator="c1")
    api.post("listings", json={"store": "s1", "name": "Orange", "codes": ["4012"]})
    wait_for(lambda: mistakes(api) == 3, "the worker to match the code")
    assert first_choice(api) == 0

    slips = [one["id"] for one in api.get("examples").json()["results"] if one["event"]]
    verdict = {"examples": slips, "verdict": "lane-was-right"}
    review = api.post("interventions/reviews", json=verdict).json()
    assert (mistakes(api), first_choice(api)) == (0, 1)
    api.post(f"interventions/{review['id']}/revert")
    assert mistakes(api) == 3
    api.post("interventions/undos", json={"store": "s1", "operator": "C1"})
    assert (mistakes(api), first_choice(api)) == (0, None)

    api.delete("stores/s1/pin")
    sell(till, "Plum", range(50, 52), item="Typo")
    assert trained_model(api)["item_count"] == 5
    api.post(f"releases/{good['id']}/rollback")
    api.delete("stores/s1/pin?leave_out=true")
    model = trained_model(api)
    assert (model["item_count"], model["prototype_count"]) == (4, 12)
    assert not [one for one in api.get("jobs").json()["results"] if one["error"]]
