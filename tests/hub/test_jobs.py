from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.jobs.leases import MAX_ATTEMPTS, claim, due_jobs
from freshlane_hub.jobs.models import Job
from freshlane_hub.jobs.schedule import retry_stale_stores
from freshlane_vision.learning import retraining
from freshlane_workers.embedded import run_due_jobs
from freshlane_workers.running import run_leased
from tests.support.cast import retrain
from tests.support.lanes import FakeLane

woken = []


def note_wake(job_id, due_at):
    woken.append(job_id)


def change(store, name="Plum"):
    list_item(store=store, name=name, share=True)
    return store.jobs.latest("pk")


def make_due():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_the_debounce_counts_from_the_first_change(north, settings):
    settings.FRESHLANE_RETRAIN_DELAY = 30
    first = change(north)
    second = change(north, "Fig")

    assert (second.pk, second.due_at) == (first.pk, first.due_at)
    assert claim(first.pk) is None


def test_the_hook_is_called_only_once_the_change_is_committed(
    north, settings, django_capture_on_commit_callbacks
):
    settings.FRESHLANE_WAKE_HOOK = f"{__name__}.note_wake"
    woken.clear()
    with django_capture_on_commit_callbacks(execute=True):
        job = change(north)
        assert woken == []
    assert woken == [job.pk]


def test_a_change_during_training_queues_another_job_behind_other_stores(north, south, monkeypatch):
    train = retraining.train_model

    def train_and_change(*arguments, **options):
        change(north, "Fig")
        return train(*arguments, **options)

    monkeypatch.setattr(retraining, "train_model", train_and_change)
    first, _ = change(north), change(south)
    run_leased(claim(first.pk))

    assert [job.store for job in due_jobs()] == [south, north]
    assert [job.state for job in north.jobs.order_by("pk")] == ["done", "queued"]
    assert retrain(north).model.item_count == 2


def test_a_worker_that_lost_its_lease_publishes_nothing(north):
    job = change(north)
    slow = claim(job.pk)
    assert claim(job.pk) is None
    make_due()
    successor = claim(job.pk)

    run_leased(slow)
    assert (north.releases.count(), north.jobs.get().state) == (0, "running")
    run_leased(successor)
    assert (north.releases.count(), north.jobs.get().state) == (1, "done")


def test_a_job_that_always_fails_is_set_aside_and_other_stores_go_on(north, south):
    north.recipe = "no-such-recipe"
    north.save()
    job = change(north)
    change(south)
    for _ in range(MAX_ATTEMPTS):
        make_due()
        run_due_jobs()

    job.refresh_from_db()
    assert (job.state, job.attempts) == ("failed", MAX_ATTEMPTS)
    assert "no-such-recipe" in job.error
    assert south.releases.count() == 1

    type(north).objects.update(recipe="fusion")
    retry_stale_stores()
    assert retrain(north).number == 1


def test_a_job_that_keeps_killing_its_worker_is_set_aside(north):
    job = change(north)
    for _ in range(MAX_ATTEMPTS):
        assert claim(job.pk)
        make_due()

    assert claim(job.pk) is None
    assert north.jobs.get().state == "failed"


@pytest.mark.django_db(transaction=True)
def test_lanes_and_workers_at_once_lose_nothing(trained):
    lanes = [FakeLane(trained) for _ in range(3)]
    entries = {lane: [lane.entry(seed=seed, sold="Plum") for seed in range(8)] for lane in lanes}

    def send(lane):
        for entry in entries[lane]:
            lane.upload(entry)
            run_due_jobs()
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(send, lanes * 2))

    assert retrain(trained).model.prototype_count == 12 + 24
    assert trained.events.count() == 24
    assert not Job.objects.exclude(error="").exists()
    revisions = list(trained.releases.order_by("number").values_list("model__store_revision"))
    assert revisions == sorted(set(revisions))


def test_a_worker_with_another_data_folder_publishes_nothing(trained, settings):
    settings.FRESHLANE_SIGNING_KEY = "ab" * 32
    run_leased(claim(change(trained).pk))

    assert "not this hub's data folder" in trained.jobs.latest("pk").error
    assert trained.releases.count() == 1
