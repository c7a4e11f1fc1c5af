"""Files that no row refers to are deleted by the hub's regular tasks, and no others are."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.db.models import FileField

from freshlane_hub.clock.models import Clock
from freshlane_hub.jobs.models import Kind
from freshlane_hub.jobs.requests import request_job
from freshlane_hub.learning.models import Example
from freshlane_hub.releases.models import StoredPart
from freshlane_hub.storage import claims
from freshlane_hub.storage.listing import files_under
from freshlane_hub.storage.models import Claim, Orphan
from freshlane_hub.use_cases import orphan_files, teaching, uploads
from freshlane_hub.use_cases.orphan_files import GRACE
from freshlane_workers import tasks
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import import_folder, retrain
from tests.support.clocks import simulate_hub_clock
from tests.support.pictures import photo_folder
from tests.support.processes import wait_for

YEAR, HOUR = timedelta(days=365), timedelta(hours=1)


class Hub:
    """Runs the regular tasks that deal with orphans, under a simulated clock."""

    def __init__(self, store, clock):
        self.store, self.clock = store, clock

    def tidy(self):
        tasks.tidy_storage()
        with transaction.atomic():
            request_job(Kind.AGE, self.store.pk)
        self.store.jobs.filter(kind=Kind.AGE, state="queued").update(due_at=self.clock())
        run_due_jobs()
        assert self.store.jobs.filter(kind=Kind.AGE).latest("pk").state == "done"

    def wait(self, time):
        self.clock.elapsed += time
        Clock.objects.update(**dict.fromkeys(("read_at", "trusted_at", "agreed_at"), self.clock()))

    def sweep_fully(self):
        for _ in range(2):
            self.tidy()
            self.wait(GRACE + HOUR)
        self.tidy()

    def claim(self):
        """Claim the storage, and wait for its clock to tick, which on S3 takes up to a second."""
        tasks.tidy_storage()

        def has_ticked():
            name = write("probe/probe")
            written_at = dict(files_under("probe"))[name]
            default_storage.delete(name)
            return written_at > Claim.objects.get().since

        wait_for(has_ticked, "the storage's clock")

    def stray_files(self):
        return {write(f"crops/{self.store.pk}/ab/stray.jpg"), write("parts/ab/stray")}


@pytest.fixture
def running(north, monkeypatch):
    hub = Hub(north, simulate_hub_clock(monkeypatch))
    hub.claim()
    return hub


@pytest.fixture(params=["disk", "s3"])
def either_storage(request, hub, settings, monkeypatch):
    if request.param == "s3":
        for name, value in request.getfixturevalue("s3").items():
            monkeypatch.setenv(name, value)
        options = {"bucket_name": "hub", "file_overwrite": False}
        backend = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": backend}


def write(name):
    return default_storage.save(name, ContentFile(b"content"))


def stored():
    return {name for folder in ("crops", "parts") for name, _ in files_under(folder)}


def in_use():
    crops = Example.objects.exclude(crop="").values_list("crop", flat=True)
    return {*crops, *StoredPart.objects.values_list("file", flat=True)}


def fail(*args, **options):
    raise OperationalError("The database has gone.")


def test_a_failed_uploads_crops_go_and_its_retrys_stay(either_storage, running, lane, monkeypatch):
    entries = [lane.entry(seed=seed) for seed in (1, 2)]
    with monkeypatch.context() as patch:
        patch.setattr(uploads, "record_heartbeat", fail)
        with pytest.raises(OperationalError):
            lane.upload(*entries)
    lane.upload(*entries)
    left_behind, others = stored() - in_use(), [write("notes/a"), write("crops/notes.txt")]
    assert len(left_behind) == 2

    running.tidy()
    assert set(Orphan.objects.values_list("name", flat=True)) == left_behind
    running.wait(GRACE - HOUR)
    running.tidy()
    assert left_behind <= stored()
    running.wait(2 * HOUR)
    running.tidy()

    assert stored() == in_use() | {"crops/notes.txt"}
    assert all(map(default_storage.exists, others))
    assert not Orphan.objects.exists()


def test_the_crops_of_a_failed_import_go(running, north, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "audit", fail)
    monkeypatch.setattr(orphan_files, "_FILES_PER_STATEMENT", 5)
    with pytest.raises(OperationalError):
        import_folder(north, photo_folder(tmp_path / "photos"))
    assert len(stored()) == 12

    running.sweep_fully()

    assert stored() == set()


def test_a_part_whose_row_was_never_written_goes(
    either_storage, running, north, tmp_path, monkeypatch
):
    import_folder(north, photo_folder(tmp_path / "photos"))
    with monkeypatch.context() as patch:
        patch.setattr(StoredPart.objects, "get_or_create", fail)
        north.jobs.update(due_at=running.clock())
        run_due_jobs()
    retrain(north)
    assert [name[:6] for name in stored() - in_use()] == ["parts/"]

    running.sweep_fully()

    assert stored() == in_use()


def test_a_file_whose_row_commits_after_it_was_found_stays(running, trained, south):
    name = write(f"crops/{trained.pk}/ab/slow.jpg")
    running.tidy()
    assert Orphan.objects.get().name == name
    item = trained.examples.first().item
    south.examples.create(item=item, trust="manager", seen_at=running.clock(), crop=name)

    running.sweep_fully()

    assert name in stored()


def test_a_file_outlasts_its_row_however_old_it_is(running, trained):
    """A backup copies files some time after it has read their rows."""
    running.tidy()
    running.wait(10 * GRACE)
    example = trained.examples.first()
    Example.objects.filter(pk=example.pk).update(crop="")
    for _ in range(2):
        running.tidy()
        running.wait(HOUR)

    assert example.crop.name in stored()


@pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["ahead", "behind"])
@pytest.mark.parametrize("is_found_first", [True, False])
def test_a_jump_of_the_clock_shortens_no_grace(jump, is_found_first, running):
    files = running.stray_files()
    if is_found_first:
        running.tidy()
    for running.clock.error in (jump, timedelta()):
        running.tidy()
        running.clock.run_hub(minutes=5)
        running.tidy()
        assert stored() == files

    running.sweep_fully()
    assert stored() == set()


@pytest.mark.parametrize("database", ["restored", "never claimed"])
def test_another_database_deletes_only_what_it_wrote_itself(database, running, caplog):
    backup = Claim.objects.get()
    running.tidy()
    theirs = running.stray_files()
    running.tidy()
    if database == "restored":
        backup.save()
    else:
        Claim.objects.all().delete()
    running.wait(GRACE + HOUR)
    orphan_files.delete_orphans(now=running.clock())
    running.claim()
    running.stray_files()

    running.sweep_fully()

    assert stored() == theirs
    assert caplog.text.count("not last used together") == 1


def test_two_databases_that_share_a_storage_delete_nothing(running):
    files = set()
    for _ in range(3):
        running.claim()
        files |= running.stray_files()
        running.tidy()
        # The other's rows are not this database's, so they are rolled back.
        with transaction.atomic():
            Claim.objects.all().delete()
            tasks.tidy_storage()
            transaction.set_rollback(True)
        running.wait(GRACE + HOUR)

    running.tidy()
    assert stored() == files


def test_a_renewal_that_fails_leaves_the_claim_standing(running, monkeypatch):
    running.stray_files()
    with monkeypatch.context() as patch:
        patch.setattr(claims, "files_under", fail)
        with pytest.raises(OperationalError):
            tasks.tidy_storage()

    running.sweep_fully()

    assert stored() == set()
    assert len(list(files_under("claims"))) == 1


def test_every_file_field_writes_where_orphans_are_looked_for():
    for model in set(apps.get_models()) - {StoredPart}:
        for field in model._meta.fields:
            if isinstance(field, FileField):
                assert field.generate_filename(model(store_id=7), "a.jpg").startswith("crops/7/")
