"""Breaks each part of a hub under load, and checks that it recovers by itself.

No event may be lost or doubled, and every store must end on a current model. The full disk needs
root, to mount a tmpfs.
"""

import argparse
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from hashlib import sha256
from http.client import HTTPException

from django.db import connection
from django.utils import timezone

from benchmarks.chain import Chain, LoadLane
from benchmarks.load import is_trained
from benchmarks.services import Services, kill_with_children
from freshlane_protocol import paths
from freshlane_vision.recipes import get_recipe
from tests.support.processes import wait_for

STORES = 6


class Trade(threading.Thread):
    """A thread that keeps lanes weighing and uploading, and drains their outboxes once closed."""

    def __init__(self, lanes: list[LoadLane]) -> None:
        super().__init__(daemon=True)
        self.lanes, self.is_open, self.failures = lanes, True, 0

    def run(self) -> None:
        while self.is_open or any(lane.outbox for lane in self.lanes):
            for lane in self.lanes:
                for _ in range(5 * self.is_open):
                    lane.weigh()
                try:
                    lane.upload()
                except OSError, HTTPException:
                    self.failures += 1
                time.sleep(0.05)


class Faults:
    """The faults to inject. `main` calls each public method in turn."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.workers = [services.start_worker() for _ in range(2)]
        self.beat = services.start_celery("beat")

    def web_killed(self) -> None:
        kill_with_children(self.services.web)
        self.services.start_web()

    def beat_killed(self) -> None:
        kill_with_children(self.beat)
        self.beat = self.services.start_celery("beat")

    def workers_killed_mid_training(self) -> None:
        from freshlane_hub.jobs.models import Job

        wait_for(Job.objects.filter(state="running").exists, "a retrain")
        for worker in self.workers:
            kill_with_children(worker)
        print(f"  jobs left running: {Job.objects.filter(state='running').count()}")
        self.workers = [self.services.start_worker() for _ in range(2)]

    def redis_emptied_and_restarted(self) -> None:
        kill_with_children(self.services.redis)
        shutil.rmtree(self.services.folder / "appendonlydir")
        time.sleep(4)
        self.services.start_redis()

    def postgresql_restarted(self) -> None:
        self.services.postgres("restart", "-m", "immediate")
        connection.close()

    def tasks_delivered_twice_to_two_workers(self) -> None:
        from freshlane_hub.jobs.models import OPEN, Job
        from freshlane_workers.tasks import run_job

        for _ in range(20):
            for job_id in 2 * list(Job.objects.filter(OPEN).values_list("pk", flat=True)):
                run_job.delay(job_id)
            time.sleep(0.2)

    def file_storage_full(self) -> None:
        filler = self.services.folder / "hub/files/filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        time.sleep(8)
        filler.unlink()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with Services() as services, ExitStack() as stack:
        from freshlane_hub.chain.models import Store
        from freshlane_hub.events.models import Event
        from freshlane_hub.figures.overview import summarize_stores

        (files := services.folder / "hub/files").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", files], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", files])
        chain = Chain(get_recipe("veggievision"), items=100)
        doomed, *stores = chain.add_stores(STORES + 1)
        Store.objects.filter(pk=doomed.pk).update(recipe="always-crashes")
        services.start_web()
        faults = Faults(services)
        trade = Trade(
            [LoadLane(chain, store, services.url, store.pk) for store in (doomed, *stores)]
        )
        trade.start()
        for name in (name for name in vars(Faults) if not name.startswith("_")):
            time.sleep(4)
            print(name.replace("_", " "), flush=True)
            getattr(faults, name)()
        trade.is_open, ended = False, time.monotonic()
        trade.join()
        wait_for(lambda: is_trained(stores), "every store's model", seconds=400)
        print(
            f"Every store was on a current model {time.monotonic() - ended:.0f} s after the last "
            "fault."
        )

        for lane in trade.lanes:
            stored = Event.objects.filter(lane=lane.enrollment.lane).values_list(
                "reference", flat=True
            )
            assert sorted(map(int, stored)) == list(range(1, lane.sequence + 1))
            assert sum(lane.store.days.values_list("weighings", flat=True)) == lane.sequence
        for lane in trade.lanes[1:]:
            manifest = lane.poll()
            for part in manifest["parts"].values():
                assert (
                    sha256(lane.request("GET", f"{paths.PARTS}/{part['sha256']}")).hexdigest()
                    == part["sha256"]
                )
        wait_for(
            doomed.jobs.filter(state="failed").exists,
            "the crashing job to be set aside",
            seconds=300,
        )
        shown = [
            one.code
            for one in summarize_stores(Store.objects.all(), now=timezone.now())
            if one.training_failed
        ]
        assert shown == [doomed.code]
        print(
            f"{Event.objects.count()} events, each stored and counted once, through "
            f"{trade.failures} failed uploads."
        )
        print("The job that always crashes was set aside, and is shown.")


if __name__ == "__main__":
    main()
