"""Long jobs are sliced, show their progress and can be cancelled. Stopped ones leave the lists."""

import hashlib
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import MAX_ATTEMPTS, claim, due_jobs
from freshlane_hub.jobs.models import OPEN, Job
from freshlane_hub.jobs.schedule import prune_jobs, request_daily_ageing, retry_stale_stores
from freshlane_hub.learning.models import ReviewItem
from freshlane_hub.use_cases.stores import close_store, reopen_store
from freshlane_vision import recipes
from freshlane_vision.encoders.description import load_encoder
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.learning import retraining
from freshlane_vision.recipes.fusion import recipe as fusion
from freshlane_workers.celery import SCHEDULE_SECONDS
from freshlane_workers.embedded import finish_due_jobs, run_due_jobs, take_turn
from freshlane_workers.running import run_leased
from freshlane_workers.tasks import run_job
from tests.support.cast import api_as, retrain
from tests.support.tiny_encoder import WIDTH

NAMES = ["Fig", "Plum", "Kiwi", "Pear", "Date", "Leek"]


@pytest.fixture
def short_slices(monkeypatch):
    """Each turn of a job does one piece of work."""
    monkeypatch.setattr("freshlane_hub.jobs.slices.SLICE_SECONDS", 0)


@pytest.fixture
def embedded(hub, short_slices, monkeypatch, tmp_path):
    """Give the tiny encoder a simulated text network. Return the sentences that it has run on."""
    sentences = []

    def run(self, sentence):
        sentences.append(sentence)
        seed = list(hashlib.sha256(sentence.encode()).digest())
        return np.random.default_rng(seed).normal(size=WIDTH).astype(np.float32)

    tower = load_encoder("siglip2-base").text
    monkeypatch.setattr(fusion, "load_encoder", lambda name: with_text(load_encoder(name), tower))
    monkeypatch.setattr(TextEncoder, "_run", run)
    monkeypatch.setattr(fusion, "_COMMON_NAMES", [])
    monkeypatch.setenv("FRESHLANE_CACHE_DIR", str(tmp_path / "cache"))
    restart_worker()
    yield sentences
    restart_worker()


@pytest.fixture
def importing(embedded, north):
    """The north store's first job, after two of its six names."""
    for name in NAMES:
        list_item(store=north, name=name, share=True)
    run_due_jobs()
    run_due_jobs()
    return north.jobs.get()


@pytest.fixture
def api(administrator):
    return api_as(administrator)


@pytest.fixture
def browser(client, administrator):
    client.force_login(administrator)
    return client


def with_text(encoder, tower):
    return encoder.model_copy(update={"text": tower})


def restart_worker():
    """Forget what a worker process keeps in memory."""
    recipes._recipe.cache_clear()


def attention(api):
    return [one["text"] for one in api.get("/api/v1/overview").json()["needs_attention"]]


def metric(api, name):
    lines = api.get("/metrics").text.splitlines()
    return float(dict(line.split() for line in lines if line[0] != "#")[f"freshlane_{name}"])


def fail_for_good(store, kind="retrain"):
    job = store.jobs.get(OPEN, kind=kind)
    for _ in range(MAX_ATTEMPTS):
        store.jobs.filter(pk=job.pk).update(due_at=timezone.now())
        claim(job.pk).fail("The disk is full.")
    return job


def test_names_are_embedded_in_slices_and_none_twice_though_workers_change(
    importing, embedded, north, api
):
    seen = []
    for _ in range(4):
        restart_worker()
        run_due_jobs()
        seen.append(api.get(f"/api/v1/jobs/{importing.pk}").json()["progress"])
    finish_due_jobs(north)

    assert seen == [{"done": n, "total": 6, "what": "reading item names"} for n in (3, 4, 5, 6)]
    assert len(embedded) == len(set(embedded))
    job = api.get(f"/api/v1/jobs/{north.jobs.get().pk}").json()
    assert (job["state"], job["attempts"], job["progress"]) == ("done", 1, None)
    assert north.releases.get().model.item_count == 6


def test_crops_are_described_in_slices_and_a_lost_one_holds_nothing_up(trained, short_slices):
    lost = trained.examples.earliest("pk")
    lost.crop.storage.delete(lost.crop.name)
    Store.objects.update(recipe="veggievision")
    list_item(store=trained, name="Fig", share=True)

    seen = []
    for _ in range(11):
        run_due_jobs()
        seen.append(str(trained.jobs.get(OPEN).progress))

    assert seen == [f"describing photos, {done} of 12" for done in range(2, 13)]
    assert retrain(trained).model.recipe == "veggievision"


def test_other_stores_and_the_schedule_run_between_slices(importing, north, south, monkeypatch):
    swept = []
    monkeypatch.setattr("freshlane_workers.tasks.wake", lambda job, due_at: swept.append(job))
    list_item(store=south, name="Lime", share=True)
    Store.objects.filter(pk=south.pk).update(recipe="veggievision")
    next_runs = dict.fromkeys(SCHEDULE_SECONDS, float("inf")) | {"freshlane_workers.tasks.sweep": 0}

    take_turn(next_runs)
    assert importing.pk in swept
    take_turn(next_runs)

    assert (north.releases.count(), south.releases.count()) == (0, 1)


def test_a_second_copy_of_a_message_gives_a_sliced_job_no_extra_turn(importing, north):
    for _ in range(2):
        run_job(importing.pk, importing.due_at)
    assert north.jobs.get().progress.done == 3


def test_a_store_in_its_first_training_says_so_and_only_an_empty_one_needs_items(
    importing, south, api, browser
):
    training = "It is training its first model: reading item names, 2 of 6"
    empty = "It has no model yet, and needs items to sell"
    assert attention(api) == [empty, training]
    for tab in ("", "/assortment", "/models", "/settings"):
        page = browser.get(f"/stores/n1{tab}").text
        assert (training in page, "items to sell" in page) == (True, False)
        assert empty in browser.get(f"/stores/s1{tab}").text
    page = browser.get("/models").text
    assert '<progress value="2" max="6"' in page
    assert f"POST /api/v1/jobs/{importing.pk}/cancel" in page


@pytest.mark.parametrize("resumed_by", ["try again", "a change"])
def test_a_cancelled_retrain_stays_cancelled_until_someone_acts(
    resumed_by, importing, north, api, browser
):
    url = f"/api/v1/jobs/{importing.pk}"
    assert api.post(f"{url}/cancel").status_code == 204
    assert "already ended" in api.post(f"{url}/cancel").text
    entry = AuditEntry.objects.get(store=north, text="Cancelled North Street's retraining.")
    assert (entry.old, entry.new) == ({"state": "queued"}, {"state": "cancelled"})

    request_daily_ageing(now=timezone.now())
    run_due_jobs()
    prune_jobs(now=timezone.now() + timedelta(days=90))
    retry_stale_stores()
    assert list(north.jobs.values_list("state", flat=True)) == ["cancelled"]
    assert attention(api) == [
        "Training was cancelled, and waits for the store's next change or Try again"
    ]
    assert f"{url}/retry" in browser.get("/stores/n1/models").text

    if resumed_by == "try again":
        assert api.post(f"{url}/retry").status_code == 204
    else:
        list_item(store=north, name="Yam", share=True)
    assert attention(api) == ["It is training its first model"]
    assert f"{url}/retry" not in browser.get("/models").text
    finish_due_jobs(north)
    assert (north.releases.count(), attention(api)) == (1, [])


def test_a_job_that_is_cancelled_in_the_middle_of_a_slice_stops(
    importing, embedded, north, api, monkeypatch
):
    monkeypatch.setattr("freshlane_hub.jobs.slices.SLICE_SECONDS", 3600)
    embed = TextEncoder.embed_name

    def embed_and_cancel(self, name):
        api.post(f"/api/v1/jobs/{importing.pk}/cancel")
        return embed(self, name)

    monkeypatch.setattr(TextEncoder, "embed_name", embed_and_cancel)
    per_name = len(embedded) // 2
    run_due_jobs()

    assert len(embedded) == 3 * per_name
    assert (north.jobs.get().state, north.jobs.get().error) == ("cancelled", "")


def test_a_job_that_is_cancelled_as_it_fits_publishes_nothing(north, api, monkeypatch):
    list_item(store=north, name="Fig", share=True)
    job, train = north.jobs.get(), retraining.train_model

    def cancel_and_train(*arguments, **options):
        assert api.post(f"/api/v1/jobs/{job.pk}/cancel").status_code == 204
        return train(*arguments, **options)

    monkeypatch.setattr(retraining, "train_model", cancel_and_train)
    run_leased(claim(job.pk))

    assert (north.releases.count(), north.jobs.get().state) == (0, "cancelled")


def test_a_closed_store_gets_upkeep_but_no_retrain_until_it_reopens(importing, north, api):
    close_store(north, by=COMMAND_LINE)
    list_item(store=north, name="Yam", share=True)
    retry_stale_stores()
    assert "is closed" in api.post(f"/api/v1/jobs/{importing.pk}/retry").text
    request_daily_ageing(now=timezone.now())
    run_due_jobs()

    jobs = north.jobs.order_by("pk").values_list("kind", "state")
    assert list(jobs) == [("retrain", "cancelled"), ("age", "done")]
    assert (metric(api, "stores_behind"), due_jobs().count()) == (0, 0)

    reopen_store(north, by=COMMAND_LINE)
    finish_due_jobs(north)
    assert north.releases.get().model.item_count == 7


@pytest.mark.parametrize("started_by", ["try again", "the hourly retry", "a change"])
def test_a_failed_job_leaves_the_lists_once_a_later_one_succeeds(started_by, north, api, browser):
    list_item(store=north, name="Fig", share=True)
    retry = f"/api/v1/jobs/{fail_for_good(north).pk}/retry"

    def listed():
        pages = [retry in browser.get(page).text for page in ("/models", "/stores/n1/models")]
        return {*pages, bool(attention(api)), bool(metric(api, "jobs_failed"))}

    request_daily_ageing(now=timezone.now())
    run_due_jobs()
    {
        "try again": lambda: api.post(retry),
        "the hourly retry": retry_stale_stores,
        "a change": lambda: list_item(store=north, name="Yam", share=True),
    }[started_by]()
    assert listed() == {True}

    run_due_jobs()
    prune_jobs(now=timezone.now() + timedelta(days=3))
    assert listed() == {False}
    assert "later job" in api.post(retry).text


def test_a_closed_stores_failed_jobs_and_picks_leave_the_lists(trained, api, browser):
    example = trained.examples.earliest("pk")
    ReviewItem.objects.create(example=example, store=trained, reason="implausible")
    request_daily_ageing(now=timezone.now())
    fail_for_good(trained, "age")

    def counts():
        return [
            browser.get("/models").text.count("The disk is full."),
            browser.get("/review").context["page"].paginator.count,
            len(api.get("/api/v1/doubts").json()["results"]),
            metric(api, "jobs_failed"),
            metric(api, "review_queue"),
        ]

    close_store(trained, by=COMMAND_LINE)
    assert counts() == [0] * 5
    assert len(api.get("/api/v1/doubts?store=n1").json()["results"]) == 1
    reopen_store(trained, by=COMMAND_LINE)
    assert counts() == [1] * 5


def test_upkeep_that_a_wrong_clock_dated_next_year_does_not_hold_off_todays(north):
    next_year = timezone.now() + timedelta(days=365)
    request_daily_ageing(now=timezone.now())
    Job.objects.update(created_at=next_year, due_at=next_year)

    request_daily_ageing(now=timezone.now())
    assert due_jobs().count() == 1
