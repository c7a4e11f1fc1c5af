"""Measures the hub under load: uploads, polls, retrains, and a correction's time to other lanes."""

import argparse
import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import psutil
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from benchmarks.chain import Chain, LoadLane
from benchmarks.services import Services, kill_with_children
from freshlane_vision.recipes import get_recipe
from tests.support.processes import wait_for

POLL_SECONDS, EVENTS_PER_SECOND, MAX_WAIT_SECONDS = 15, 50, 180


def is_trained(stores) -> bool:
    from freshlane_hub.chain.models import Store

    return not Store.objects.filter(
        pk__in=[one.pk for one in stores], revision__gt=F("trained_revision")
    ).exists()


def correct(lanes: list[LoadLane]) -> None:
    """Upload one correction from each lane."""
    for lane in lanes:
        lane.weigh(corrected=True)
        lane.upload()


def seconds_to_retrain(lanes: list[LoadLane]) -> float:
    """Upload a correction in each lane's store, and time the retrains without their debounce."""
    from freshlane_hub.jobs.models import Job
    from freshlane_workers.tasks import sweep

    correct(lanes)
    Job.objects.filter(state="queued").update(due_at=timezone.now())
    started = time.perf_counter()
    sweep()
    while not is_trained([lane.store for lane in lanes]):
        time.sleep(0.05 if len(lanes) == 1 else 0.5)
    return time.perf_counter() - started


def build_snapshot() -> None:
    """Build a snapshot, and print how long it took."""
    from freshlane_hub.jobs.models import Job
    from freshlane_hub.learning.snapshots import expire_snapshot, refresh_snapshot

    started = time.perf_counter()
    with transaction.atomic():
        expire_snapshot()
        refresh_snapshot(now=timezone.now())
        # Each store takes it up at the retrain that is measured.
        Job.objects.filter(state="queued").delete()
    print(f"  building the snapshot: {time.perf_counter() - started:.1f} s", flush=True)


def measure_one_store(lane: LoadLane, worker) -> float:
    """Print one store's retrain time, memory and update size, and return the median time."""
    seconds_to_retrain([lane])
    before, times, sizes = lane.poll()["parts"], [], []
    for _ in range(3):
        times.append(seconds_to_retrain([lane]))
        parts = lane.poll()["parts"]
        sizes.append(sum(part["size"] for name, part in parts.items() if part != before.get(name)))
        before = parts
    status = Path(f"/proc/{psutil.Process(worker.pid).children()[0].pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    print(
        f"  one store's retrain: {median(times):.2f} s; the worker's peak {peak / 1e6:.0f} MB; "
        f"the update {median(sizes) / 1e6:.2f} MB",
        flush=True,
    )
    return median(times)


def per_second(lanes: list[LoadLane], work, seconds: float) -> float:
    """Run `work` on the lanes from four threads, and return its total count per second."""

    def busy(own: list[LoadLane]) -> int:
        done, turns = 0, cycle(own)
        while time.perf_counter() < started + seconds:
            done += work(next(turns))
        return done

    started = time.perf_counter()
    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(busy, [lanes[n::4] for n in range(4)])) / (
            time.perf_counter() - started
        )


def batches_of(size: int):
    """Return work for `per_second` that uploads `size` weighings at a time."""

    def send(lane: LoadLane) -> int:
        for _ in range(size):
            lane.weigh()
        lane.upload()
        return size

    return send


def trade(till: LoadLane, other: LoadLane, rate: float, seconds: float) -> list[float]:
    """Simulate a store in which `till` uploads each weighing at once, and `other` only polls.

    Return the seconds from each correction until `other` has a model that includes it.
    """
    rng, started = random.Random(till.store.pk), time.perf_counter()
    next_weighing, next_poll = rng.expovariate(rate), rng.uniform(0, POLL_SECONDS)
    waiting, delays = [], []
    while next_poll < seconds or (waiting and next_poll < seconds + MAX_WAIT_SECONDS):
        time.sleep(max(started + min(next_weighing, next_poll) - time.perf_counter(), 0))
        if next_weighing < next_poll:
            if till.weigh() and next_weighing < seconds:
                waiting.append((till.sequence, next_weighing))
            till.upload()
            next_weighing += rng.expovariate(rate)
            continue
        next_poll += POLL_SECONDS
        if other.upload()["model"] != other.model:
            watermark = other.poll()["considered"][str(till.enrollment.lane)]
            now = time.perf_counter() - started
            delays += [now - at for sequence, at in waiting if sequence <= watermark]
            waiting = [one for one in waiting if one[0] > watermark]
    return delays + [math.inf] * len(waiting)


def correction_to_other_lanes(
    tills: list[LoadLane], others: list[LoadLane], seconds: float
) -> None:
    """Print how long corrections take to reach a second lane, with all stores trading."""
    in_a_store = partial(trade, rate=EVENTS_PER_SECOND / len(tills), seconds=seconds)
    with ThreadPoolExecutor(len(tills)) as pool:
        delays = [delay for some in pool.map(in_a_store, tills, others) for delay in some]
    middle, high = median(delays), quantiles(delays, n=20, method="inclusive")[-1]
    print(f"  {len(delays)} corrections to the other lane: median {middle:.0f} s, p95 {high:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stores", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=90, help="Of trade, for the last row.")
    arguments = parser.parse_args()
    with Services() as services:
        from freshlane_hub.jobs.models import Job

        chain = Chain(get_recipe("fusion"))
        services.start_web()
        worker = services.start_worker()

        def grow(count: int) -> list[LoadLane]:
            lanes = [LoadLane(chain, one, services.url, one.pk) for one in chain.add_stores(count)]
            build_snapshot()
            return lanes

        print("10 stores")
        tills = grow(10)
        small = measure_one_store(tills[0], worker)
        print(f"{arguments.stores} stores")
        tills += grow(arguments.stores - 10)
        print(f"  that is {measure_one_store(tills[0], worker) / small:.2f}x the time at 10 stores")

        alone = seconds_to_retrain(tills[1:9]) / 8
        second = services.start_worker()
        wait_for(lambda: psutil.Process(second.pid).children(), "the second worker")
        together = seconds_to_retrain(tills)
        print(
            f"  all stores, two workers: {together:.0f} s, {alone * len(tills) / together:.2f}x "
            "one worker's rate",
            flush=True,
        )

        others = [LoadLane(chain, lane.store, services.url, 0) for lane in tills]
        for lane in tills + others:
            lane.poll()
        polls = per_second(others, lambda lane: lane.poll() is None, 8)
        print(f"  polls with nothing new: {polls:.0f}/s")
        print(
            f"  heartbeats: {per_second(others, lambda lane: bool(lane.upload()), 4):.0f}/s",
            flush=True,
        )
        beat = services.start_celery("beat")
        correction_to_other_lanes(tills, others, arguments.seconds)

        for process in (beat, worker, second):
            kill_with_children(process)
        for size, seconds in ((100, 20), (1, 5)):
            print(
                f"  uploads of {size}: {per_second(tills, batches_of(size), seconds):.0f} events/s",
                flush=True,
            )
        assert not Job.objects.exclude(error="").exists()


if __name__ == "__main__":
    main()
