"""Kills a real lane at random moments while a till trades and the hub keeps releasing models."""

import random
import threading
import time
from contextlib import suppress

import httpx

from tests.support.pictures import photo, photo_folder
from tests.support.processes import wait_for


class SmallChain:
    """A hub, and one lane of a store whose recipe needs no encoder."""

    def __init__(self, machine):
        self.machine = machine
        machine.run("store", "add", "s1", "--recipe", "veggievision")
        machine.run("photos", "import", photo_folder(machine.folder / "photos"), "--store", "s1")
        self.url, self.hub = machine.up()
        machine.enroll(self.url, "s1", "lane")
        self._token = machine.last_line("user", "token", "admin@localhost")
        self.start_lane()
        wait_for(lambda: self.till.status()["model"], "a model")

    def start_lane(self):
        self.till, self.lane = self.machine.run_lane("lane", "--poll", 1)

    def restart_hub(self):
        self.hub = self.machine.serve(
            f"{self.url}/healthz", "freshlane", "up", "--port", self.url.rpartition(":")[2]
        )

    def events(self):
        wait_for(lambda: not self.till.status()["pending_events"], "the outbox to empty")
        found, page = [], {"next": f"{self.url}/api/v1/events?limit=1000"}
        while page["next"]:
            page = httpx.get(
                page["next"],
                headers={"Authorization": f"Bearer {self._token}"},
                trust_env=False,
                timeout=60,
            ).json()
            found += page["results"]
        return found


def kill_repeatedly(chain, kills):
    """Returns how many outcomes were acknowledged, and how many models were installed."""
    dice, acknowledged, models = random.Random(0), {}, set()
    for _ in range(kills):
        models.add(chain.till.status()["model"])
        assert chain.till.weigh(photo("Tomato", 9))["candidates"][0]["item"] == "Tomato"
        threading.Timer(dice.uniform(0.05, 1.2), chain.lane.kill).start()
        with suppress(httpx.TransportError):
            while True:
                weighing, item = (
                    chain.till.weigh(photo("Lime", dice.randrange(99))),
                    dice.choice(["Lime"] * 4 + ["Key lime"]),
                )
                chain.till.sell(weighing, item)
                acknowledged[weighing["id"]] = item
                time.sleep(0.01)
        chain.lane.wait()
        chain.start_lane()

    events = chain.events()
    sold = {event["reference"]: event["sold_name"] for event in events}
    assert len(sold) == len(events)
    assert acknowledged.items() <= sold.items()
    return len(acknowledged), len(models)
