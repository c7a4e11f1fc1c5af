"""Simulates one store's sales through real lanes."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import restart_open_jobs
from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_lane.checkout import LaneEnvironment
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from freshlane_lane.lane import Lane, open_lane
from freshlane_lane.till_messages import Recognition, Sale
from freshlane_vision.errors import PhotoError
from freshlane_vision.evaluation.people import Habits, People, spot_check_rng
from freshlane_vision.evaluation.replay import Truth
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.imaging.photos import read_photo
from freshlane_vision.items import Item, item_key
from freshlane_vision.progress import track
from freshlane_workers.embedded import finish_due_jobs

WEIGHINGS_PER_SYNC = 25


class SimulatedStore:
    """A store with real lanes, and simulated people, dates and outages."""

    def __init__(self, store: Store, habits: Habits, *, seed: int, outages: float = 0) -> None:
        """Set up the store. `outages` is the share of syncs in which a lane is offline."""
        self.lanes: list[Lane] = []
        self._store, self._habits, self._seed, self._outages = store, habits, seed, outages
        self._rng = random.Random(seed)
        self._sale_time: datetime | None = None

    def open_lanes(self, count: int, folder: Path, hub_url: str, stack: ExitStack) -> None:
        """Enrol and open `count` lanes, which close with `stack`."""
        for number in range(count):
            home = LaneFolder(folder / f"{self._store.code}-{number + 1}")
            enroll(home, url=hub_url, code=invite_lane(store=self._store))
            environment = LaneEnvironment(
                clock=lambda: self._sale_time or timezone.now(),
                rng=spot_check_rng(self._seed, number),
            )
            self.lanes.append(stack.enter_context(open_lane(home, environment=environment)))

    def trade(
        self, photos: Sequence[LabelledPhoto], *, over: timedelta, on_skip: OnSkip
    ) -> list[Truth]:
        """Sell each photo once, and return how each was answered before it was learned.

        The sales are dated evenly across the period `over`, which ends at present.
        """
        start: datetime = timezone.now() - over
        self._store.lanes.update(enrolled_at=start)
        people = People(list({photo.item for photo in photos}), self._habits, seed=self._seed)
        truths = []
        for number, photo in enumerate(
            track(photos, f"Trading in {self._store.name}", "weighings")
        ):
            if number % WEIGHINGS_PER_SYNC == 0:
                self._sync(outages=self._outages if number else 0)
            self._sale_time = start + over * (number + 0.5) / len(photos)
            try:
                truths.append(self._weigh(self._rng.choice(self.lanes), photo, people))
            except PhotoError as error:
                on_skip(photo.path, str(error))
        self._sync(outages=0)
        return truths

    def _weigh(self, lane: Lane, photo: LabelledPhoto, people: People) -> Truth:
        reply = lane.checkout.weigh(read_photo(photo.path))
        lane.checkout.record_outcome(reply.id, _sale(reply, photo.item, people))
        record, recognizer = lane.checkout.find(reply.id).record, lane.checkout.recognizer
        keys = {
            item.id: item_key(item.name, item.group)
            for item in (recognizer.items if recognizer else [])
        }
        is_right = [keys.get(one.item_id) for one in record.candidates[:1]] == [photo.item.id]
        return Truth(is_right, record.decision == "sure", reply.decision == "sure")

    def _sync(self, *, outages: float) -> None:
        """Upload from the lanes that are online, retrain, and let them install the result."""
        # With its simulated date, a lane would look to the hub like one whose clock is slow.
        self._sale_time = None
        online = [lane for lane in self.lanes if self._rng.random() >= outages]
        for lane in online:
            lane.sync.exchange()
        # Twice, for the retrain that follows a model held back. Simulated time needs no debounce.
        for _ in range(2):
            restart_open_jobs()
            finish_due_jobs(self._store)
        for lane in online:
            lane.sync.exchange()
        # The next sales are dated before this contact, which the hub would otherwise not believe.
        self._store.lanes.update(synced_at=None)


def _sale(reply: Recognition, item: Item, people: People) -> Sale:
    """Return what the simulated people ring up when `item` gets this reply."""
    offered = [
        Item(id=item_key(one.item, one.group), name=one.item, group=one.group)
        for one in reply.candidates
    ]
    pick = people.pick(item, offered, is_asked=reply.decision != "sure")
    return Sale(item=pick.item.name, group=pick.item.group, by=pick.by, operator=pick.operator)
