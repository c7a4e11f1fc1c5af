from tests.support.crashes import SmallChain, kill_repeatedly
from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, free_port, get_json, wait_for


def test_an_outcome_survives_a_dead_hub_and_a_killed_lane(tmp_path, tiny_encoder):
    with Machine(tmp_path) as machine:
        machine.run("store", "add", "s1")
        machine.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
        hub, hub_process = machine.up()
        machine.enroll(hub, "s1", "lane")
        till, lane_process = machine.run_lane("lane")
        wait_for(lambda: till.status()["model"], "a model")
        hub_process.kill()

        till.sell(till.weigh(photo("Tomato", 9)), "Tomato")
        lane_process.kill()
        lane_process.wait()
        till, _ = machine.run_lane("lane")
        assert till.status()["pending_events"] == 1
        assert till.first_choice(photo("Lime", 9)) == "Lime"

        machine.serve(f"{hub}/healthz", "freshlane", "up", "--port", hub.rpartition(":")[2])
        wait_for(lambda: till.status()["pending_events"] == 0, "the outbox to empty")
        headers = {
            "Authorization": f"Bearer {machine.last_line('user', 'token', 'admin@localhost')}"
        }
        events = get_json(f"{hub}/api/v1/events", headers=headers)["results"]
        assert [event["sold_name"] for event in events] == ["", "Tomato"]


def test_the_sweep_makes_up_for_a_message_that_never_reached_the_broker(
    tmp_path, tiny_encoder, empty_postgres_database, redis_url
):
    database = {"DATABASE_URL": empty_postgres_database}
    cut_off = Machine(tmp_path, REDIS_URL=f"redis://127.0.0.1:{free_port()}", **database)
    cut_off.run("store", "add", "s1")
    result = cut_off.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
    assert "awaits the sweep" in result.stderr

    with Machine(tmp_path, REDIS_URL=redis_url, **database) as machine:
        worker = machine.start("celery", "-A", "freshlane_workers", "worker", "-c", 1, "-l", "info")
        machine.start("celery", "-A", "freshlane_workers", "beat")
        wait_for(lambda: "of store s1 was released" in worker.log.read_text(), "the retrain")


def test_a_lane_killed_at_random_moments_loses_and_doubles_nothing(tmp_path, tiny_encoder):
    with Machine(tmp_path, FRESHLANE_RETRAIN_DELAY="0") as machine:
        acknowledged, _ = kill_repeatedly(SmallChain(machine), kills=8)
    assert acknowledged
