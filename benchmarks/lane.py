"""A real lane process: its speed as a till sees it, and that it loses nothing."""

import argparse
import http.client
import itertools
import json
import socket
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import httpx
import numpy as np
import psutil

from benchmarks.photo_sets import DATA, found
from benchmarks.scenes import steel_shots
from freshlane_lane.folder import LaneFolder
from freshlane_lane.model_store import ModelStore
from freshlane_vision.imaging.photos import encode_jpeg
from freshlane_vision.imaging.resizing import resize
from tests.support.crashes import SmallChain, kill_repeatedly
from tests.support.pictures import photo
from tests.support.processes import Machine, wait_for


class LeanTill:
    """One connection, and requests made up beforehand, so that only the lane is timed."""

    def __init__(self, url: str) -> None:
        self._link = http.client.HTTPConnection(url.removeprefix("http://"))

    def weigh(self, image: bytes | None = None) -> tuple[float, dict]:
        content = {"files": {"image": image}} if image else {"data": {"id": ""}}
        request = httpx.Request("POST", "http://lane", **content)
        body, started = request.read(), time.perf_counter()
        reply = self._post("/v1/recognitions", body, request.headers["Content-Type"])
        return time.perf_counter() - started, reply

    def sell(self, reply: dict, item: str, by: str = "cashier") -> None:
        body = json.dumps({"item": item, "by": by}).encode()
        assert "void" in self._post(
            f"/v1/recognitions/{reply['id']}/outcome", body, "application/json"
        )

    def _post(self, path: str, body: bytes, kind: str) -> dict:
        self._link.request("POST", path, body, {"Content-Type": kind})
        return json.loads(self._link.getresponse().read())


def speed(machine: Machine) -> None:
    """With the first look alone. The hub shares the lane's two cores, which a real one does not."""
    images = [one.path.read_bytes() for one in found([DATA / "supermarket-produce"])[::9]]
    machine.run("store", "add", "s1", "--recipe", "fusion:second_look=off")
    machine.run(
        "photos",
        "import",
        DATA / "grocery/val/Fruit",
        DATA / "grocery/val/Vegetables",
        "--store",
        "s1",
    )
    hub, hub_process = machine.up()
    machine.enroll(hub, "s1", "lane")
    till, process = machine.run_lane("lane")
    first = wait_for(lambda: till.status()["model"], "a model")
    process.kill()
    process.wait()

    starts = []
    for _ in range(3):
        started = time.perf_counter()
        till, process = machine.run_lane("lane", "--poll", 300)
        assert till.weigh(images[0])["candidates"]
        starts.append(time.perf_counter() - started)
        process.kill()
        process.wait()
    print(f"first answer after start: {median(starts):.1f} s")

    till, process = machine.run_lane("lane", "--poll", 1)
    lean, folder = LeanTill(till.url), LaneFolder(machine.folder / "lane")
    paused = psutil.Process(hub_process.pid)
    paused.suspend()
    enrollment = folder.read_identity().enrollment
    model = ModelStore(folder.models, enrollment, lambda _: None).load().recognizer
    pairs = []
    for image in images[:100]:
        started = time.perf_counter()
        model.recognize(image)
        pairs.append((time.perf_counter() - started, lean.weigh(image)[0]))
    added = median(through - direct for direct, through in pairs)
    print(
        f"the API adds {added * 1e3:.1f} ms to {median(direct for direct, _ in pairs) * 1e3:.0f} ms"
    )

    paused.resume()
    paused.nice(19)
    times, models = [], {first}
    for number, image in enumerate(2 * images):
        seconds, reply = lean.weigh(image)
        times.append(seconds)
        models.add(reply["model"])
        lean.sell(reply, reply["candidates"][number % 5 == 0]["item"])
        time.sleep(0.03)
    p99 = quantiles(times, n=100)[-1]
    print(
        f"while it uploads and installs {len(models) - 1} models: median "
        f"{median(times) * 1e3:.0f} ms, p99 {p99 / median(times):.2f}x that"
    )


class StreamingCamera(threading.Thread):
    """A simulated network camera, which sends `picture` as a JPEG 25 times a second."""

    def __init__(self, picture: np.ndarray) -> None:
        super().__init__(daemon=True)
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self.show(picture)
        self.start()

    def show(self, picture: np.ndarray) -> None:
        self._jpeg = encode_jpeg(resize(picture, 640, 384))

    def run(self) -> None:
        with suppress(OSError), self._server.accept()[0] as connection:
            while True:
                connection.sendall(self._jpeg)
                time.sleep(1 / 25)


def camera(machine: Machine) -> None:
    """The starter store's lane, shown the real scale: empty, then with produce for a second."""
    shots = steel_shots(tuning=False)
    hub, hub_process = machine.up()
    machine.enroll(hub, "starter", "lane")
    stream = StreamingCamera(shots[-1].picture)
    till, process = machine.run_lane("lane", "--camera", stream.url)
    wait_for(lambda: (status := till.status())["model"] and status["camera"], "the camera")
    wait_for(lambda: till.status()["second_look"] == "on", "the second look", seconds=1800)
    hub_process.kill()

    lean, waits, empty = LeanTill(till.url), defaultdict(list), []
    bare = itertools.cycle(one for one in shots if one.empty)
    for shot in [one for one in shots if one.kind][::2]:
        stream.show(next(bare).picture)
        time.sleep(0.6)
        empty.append(lean.weigh()[1]["decision"] == "empty")
        stream.show(shot.picture)
        time.sleep(1)
        seconds, reply = lean.weigh()
        assert reply["candidates"], "Produce was called empty."
        waits["with a hand" if reply["scene"]["hand"] else "with no hand"].append(1e3 * seconds)
    for case, own in waits.items():
        print(
            f"the till's wait {case}, of {len(own)}: median {median(own):.1f} ms, "
            f"p95 {quantiles(own, n=20, method='inclusive')[-1]:.1f} ms"
        )
    print(f"the bare plate was empty {sum(empty)} times of {len(empty)}")
    print(f"a still scale takes {psutil.Process(process.pid).cpu_percent(15):.0f}% of one core")


def endurance(machine: Machine) -> None:
    """10,000 weighings, the first half with the hub down."""
    chain, images = SmallChain(machine), [photo("Lime", seed) for seed in range(50)]
    chain.hub.kill()
    lean, memory = LeanTill(chain.till.url), []
    for number in range(1, 10_001):
        _, reply = lean.weigh(images[number % 50])
        lean.sell(reply, "Lime", "auto" if number % 20 else "cashier")
        if number % 1000 == 0:
            memory.append(round(psutil.Process(chain.lane.pid).memory_info().rss / 1e6))
        if number == 5000:
            chain.restart_hub()
            print(f"on the hub after 5,000 weighings with it down: {len(chain.events())}")
            lean = LeanTill(chain.till.url)
    print(f"on the hub in the end: {len(chain.events())}; the lane's MB at each thousand: {memory}")


def kills(machine: Machine) -> None:
    outcomes, models = kill_repeatedly(SmallChain(machine), kills=50)
    print(
        f"50 kills, among {models} models: all {outcomes} acknowledged outcomes are on the hub, "
        "once"
    )


def main() -> None:
    parts = {part.__name__: part for part in (speed, camera, endurance, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with (
        tempfile.TemporaryDirectory() as folder,
        Machine(Path(folder), quiet=True, FRESHLANE_RETRAIN_DELAY="0") as machine,
    ):
        parts[parser.parse_args().part](machine)


if __name__ == "__main__":
    main()
