"""The hub's real tasks, run under a simulated wall clock that jumps."""

import importlib
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session

from freshlane_hub.clock.models import Clock
from freshlane_hub.events.models import Event
from freshlane_hub.jobs.leases import due_jobs
from freshlane_hub.jobs.models import Job, Kind
from freshlane_hub.lanes.enrollment import TOKEN_LIFE, invite_lane
from freshlane_hub.lanes.models import Invitation, Lane
from freshlane_hub.learning.models import Example, Snapshot, Vector
from freshlane_hub.releases.models import StoredPart, TrainedModel
from freshlane_hub.use_cases.trusted_time import trusted_now
from freshlane_workers import tasks
from freshlane_workers.celery import SCHEDULE_SECONDS, app
from freshlane_workers.embedded import run_due_jobs
from freshlane_workers.scheduler import Scheduler
from tests.support.cast import retrain
from tests.support.clocks import simulate_hub_clock

YEAR, DAY, HOUR = timedelta(days=365), timedelta(days=1), timedelta(hours=1)
JUMPS = pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["ahead", "behind"])


@pytest.fixture
def clock(monkeypatch):
    return simulate_hub_clock(monkeypatch)


@pytest.fixture
def history(clock, lane, trained, client, administrator):
    """A store with sales, a voided correction, snapshots, a session and a dozen releases."""
    client.force_login(administrator)
    voided = lane.entry(seed=70)
    lane.upload(voided, *lane.confirmations(6))
    lane.upload(lane.revision_of(voided, sold=None, void=True))
    for seed in range(11):
        lane.upload(lane.entry(seed=seed))
        retrain(trained)
        if seed < 2:
            tasks.rebuild_snapshot()
    run_hub_once()
    return trained


def run_hub_once():
    for task in SCHEDULE_SECONDS:
        app.tasks[task].apply(throw=True)
    run_due_jobs()


def kept():
    """Return everything that retention could delete or compact."""
    rows = {
        "event": Event.objects.all(),
        "crop": Example.objects.exclude(crop=""),
        "log entry": Example.objects.filter(is_retired=False, settled_at=None),
        "vector": Vector.objects.all(),
        "model": TrainedModel.objects.exclude(manifest=""),
        "part": StoredPart.objects.all(),
        "snapshot entry": Snapshot.examples.through.objects.all(),
        "job": Job.objects.all(),
        "session": Session.objects.all(),
    }
    return {(kind, pk) for kind, some in rows.items() for pk in some.values_list("pk", flat=True)}


def dates():
    return {
        *Event.objects.values_list("pk", "occurred_at", "received_at", "day"),
        *Example.objects.values_list("pk", "seen_at", "logged_at", "withdrawn_at"),
        *TrainedModel.objects.values_list("pk", "trained_at"),
    }


@JUMPS
def test_a_jump_of_the_hubs_clock_deletes_and_redates_nothing(jump, history, clock):
    rows, stamps = kept(), dates()
    Job.objects.filter(kind=Kind.AGE).update(created_at=clock() - 2 * DAY)
    for clock.error in (jump, timedelta()):
        run_hub_once()
        clock.run_hub(minutes=5)
        run_hub_once()
        assert rows <= kept()
        assert stamps <= dates()
    assert history.jobs.filter(kind=Kind.AGE, state="done").count() > 1


def test_the_same_rows_do_go_once_the_time_has_truly_passed(history, clock):
    rows = kept()
    clock.elapsed = YEAR
    Clock.objects.update(read_at=clock(), trusted_at=clock(), agreed_at=clock())
    for _ in range(2):
        run_hub_once()
        retrain(history)

    assert {kind for kind, _ in rows - kept()} == {kind for kind, _ in rows}


def test_training_under_a_clock_a_year_ahead_decays_no_use_count(lane, trained, clock):
    before = dict(trained.prototypes.values_list("example", "uses"))
    clock.error = YEAR
    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    retrain(trained)

    after = trained.prototypes.filter(example__in=before).values_list("example", "uses")
    assert dict(after) == pytest.approx(before, rel=0.001)


@JUMPS
def test_what_was_stamped_during_a_jump_is_dated_at_its_end(jump, lane, trained, clock):
    """The lane shares the hub's machine, so its clock jumps too."""
    lane.upload(earlier := lane.entry())
    clock.error = jump
    run_hub_once()
    lane.upload(lane.entry(seed=51), lane.revision_of(earlier, sold=None, void=True))
    model = retrain(trained).model
    clock.error, clock.elapsed = timedelta(), HOUR
    run_hub_once()

    event, voided = trained.events.latest("pk"), trained.examples.exclude(withdrawn_at=None).get()
    stamps = [
        *(event.occurred_at, event.received_at, event.examples.get().seen_at),
        voided.withdrawn_at,
        TrainedModel.objects.get(pk=model.pk).trained_at,
        model.releases.get().released_at,
    ]
    assert max(abs(stamp - clock()) for stamp in stamps) < HOUR / 2
    assert voided.crop
    assert event.day == trained.day_of(event.occurred_at)
    assert dict(trained.days.filter(weighings__gt=0).values_list("day", "weighings")) == {
        event.day: 1
    }


def test_rows_that_truly_date_from_where_the_clock_jumped_back_to_stay(lane, trained, clock):
    lane.upload(lane.entry())
    stamps = dates()
    clock.elapsed = 10 * DAY
    Clock.objects.update(read_at=clock(), trusted_at=clock(), agreed_at=clock())
    clock.run_hub(minutes=5)
    for clock.error in (-10 * DAY, timedelta()):
        tasks.sweep()

    assert stamps <= dates()


def test_no_deadline_set_a_year_ahead_outlasts_the_jump(lane, trained, clock):
    clock.error = YEAR
    run_hub_once()
    lane.upload(lane.entry())
    invite_lane(store=trained)
    Lane.objects.update(token_due_at=clock() + TOKEN_LIFE)
    clock.error = timedelta()
    tasks.sweep()
    clock.run_hub(minutes=15)

    assert due_jobs().filter(kind=Kind.RETRAIN).exists()
    assert lane.row.is_offline
    assert abs(lane.row.token_due_at - clock() - TOKEN_LIFE) < HOUR
    assert Invitation.objects.latest("pk").expires_at < clock() + DAY
    assert Snapshot.objects.latest("pk").checked_at <= clock()


def test_a_hub_that_only_ever_knew_the_wrong_time_works_on_once_it_is_right(clock, request):
    clock.error = YEAR
    lane = request.getfixturevalue("lane")
    run_hub_once()
    lane.upload(lane.entry())
    waiting = lane.store.jobs.get(kind=Kind.RETRAIN, state="queued")
    clock.error = timedelta()
    tasks.sweep()
    clock.run_hub(minutes=5)
    run_hub_once()

    assert Job.objects.get(pk=waiting.pk).state == "done"
    assert lane.store.jobs.filter(kind=Kind.AGE).count() == 2
    assert Snapshot.objects.latest("pk").checked_at <= clock()
    assert lane.upload(lane.entry(seed=51))["rotate_token"]
    assert abs(Event.objects.latest("pk").occurred_at - clock()) < HOUR


def test_after_real_downtime_trusted_time_catches_up_and_nothing_moves(lane, trained, clock):
    clock.elapsed = 3 * HOUR
    tasks.sweep()
    lane.upload(lane.entry())
    stamps = dates()

    clock.run_hub(minutes=30)
    assert (clock() - trusted_now()) / HOUR == pytest.approx(1.5, abs=0.1)
    clock.run_hub(minutes=35)
    assert (clock() - trusted_now()) / HOUR == pytest.approx(0, abs=0.01)
    assert dates() == stamps


def test_a_hub_that_is_mostly_off_keeps_its_dates_when_its_clock_jumps_back(lane, clock):
    for day in range(1, 6):
        clock.elapsed = day * DAY
        tasks.sweep()
        lane.upload(lane.entry(seed=day))
    stamps = dates()
    for clock.error in (-3.5 * DAY, timedelta()):
        tasks.sweep()

    assert dates() == stamps


def test_sales_made_after_a_fast_clock_is_set_right_keep_their_dates_overnight(lane, clock):
    clock.error = 3 * HOUR
    tasks.sweep()
    clock.run_hub(minutes=65)
    clock.error = timedelta()
    tasks.sweep()
    lane.upload(lane.entry())
    stamps = dates()
    clock.elapsed += 12 * HOUR
    tasks.sweep()

    assert dates() == stamps


def test_an_upgrade_under_a_wrong_clock_starts_from_the_newest_row(history, clock):
    rows = kept()
    Clock.objects.all().delete()
    clock.error = YEAR
    migration = "freshlane_hub.clock.migrations.0002_start_from_stored_rows"
    importlib.import_module(migration).start_clock(apps, None)
    run_hub_once()

    assert abs(trusted_now() - clock.true_time()) < HOUR
    assert rows <= kept()


def test_beat_goes_on_when_the_clock_is_set_back(clock, monkeypatch, tmp_path):
    sent = []
    monkeypatch.setattr(app, "now", clock)
    monkeypatch.setattr(Scheduler, "producer", None)
    monkeypatch.setattr(Scheduler, "apply_entry", lambda _, entry, **__: sent.append(entry.task))
    clock.error = YEAR
    scheduler = Scheduler(app, schedule_filename=str(tmp_path / "schedule"))
    scheduler.tick()
    clock.error = timedelta()
    scheduler.tick()
    clock.elapsed = 2 * HOUR
    for _ in SCHEDULE_SECONDS:
        scheduler.tick()
    scheduler.close()

    assert set(sent) >= set(SCHEDULE_SECONDS)
