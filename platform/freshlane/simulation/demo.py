"""`freshlane demo`: a small chain with two weeks of trade behind it."""

import random
import threading
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import click
from django.utils import timezone

from freshlane.data_folder import hub_folder
from freshlane.first_run import STARTER_STORE
from freshlane.simulation.grocery import produce_folders
from freshlane.simulation.replay import match_item_names, seed_the_chain
from freshlane.simulation.trade import SimulatedStore
from freshlane_hub.audit.log import Actor
from freshlane_hub.catalog.assortments import copy_assortment, revise_listing
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import add_store
from freshlane_hub.lanes.models import Lane
from freshlane_hub.use_cases.evaluations import start_evaluation
from freshlane_lane.folder import LaneFolder
from freshlane_lane.lane import open_lane
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.evaluation.people import Habits
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip, find_labelled_photos
from freshlane_vision.items import name_key

NOTICE = (
    "The photos are real, from the Grocery Store Dataset, and so are the lanes, the learning and "
    "the figures. The stores, their share of the photos, the dates, the cashiers, the shoppers and "
    "the outages are simulated."
)

_PREFIX = "demo-"
_STORES = [
    ("Harbour Market", "North", "active", Habits()),
    ("Old Mill", "North", "active", Habits(wrong_picks=0.25)),
    ("Station Square", "North", "active", Habits(cheating=0.04)),
    ("Riverside", "South", "active", Habits()),
    ("Orchard Lane", "South", "silent", Habits()),
]
_OUTAGES = {"Station Square": 0.3}
_OFFLINE_LANE = f"{_PREFIX}3-2"
_LANES = 2
_FILLED = "demo-filled"
_PHOTOS_PER_ITEM = 8
_TRADING_DAYS = timedelta(days=14)


def require_no_real_stores() -> None:
    """Refuse to run in a hub that has real stores, which would learn from the demo's."""
    if Store.objects.exclude(code__startswith=_PREFIX).exclude(code=STARTER_STORE).exists():
        raise FreshlaneError(
            f"The hub in {hub_folder()} has stores of its own, which would learn from the demo's. "
            "Give the demo a folder of its own with --data-dir."
        )


def is_filled() -> bool:
    """Return whether the demo's stores exist. Raise if filling them was interrupted."""
    is_begun = Store.objects.filter(code__startswith=_PREFIX).exists()
    if is_begun and not (hub_folder() / _FILLED).exists():
        raise FreshlaneError(
            f"The demo was stopped before it was filled. Delete {hub_folder()} to begin again."
        )
    return is_begun


def run_demo(
    hub_url: str, stack: ExitStack, *, grocery: Path | None, weighings: int, on_skip: OnSkip
) -> None:
    """Fill the hub if `grocery` is given, then keep the demo's lanes syncing with it."""
    click.echo(NOTICE)
    if grocery:
        _fill(hub_url, grocery, weighings, on_skip)
        (hub_folder() / _FILLED).touch()
    for folder in sorted((hub_folder() / "demo-lanes").glob("*")):
        if folder.name != _OFFLINE_LANE and LaneFolder(folder).is_enrolled:
            lane = stack.enter_context(open_lane(LaneFolder(folder), hub_url=hub_url))
            threading.Thread(target=lane.sync.run, name="demo lane", daemon=True).start()


def _fill(hub_url: str, grocery: Path, weighings: int, on_skip: OnSkip) -> None:
    """Create the demo's stores, teach the first, and simulate trade in each."""
    rng = random.Random(0)
    taught, sold = (
        find_labelled_photos(produce_folders(grocery, split), on_skip)
        for split in ("train", "test")
    )
    taught, sold = (
        rng.sample(taught, len(taught)),
        match_item_names(rng.sample(sold, len(sold)), taught),
    )
    stores = [
        add_store(
            code=f"{_PREFIX}{number}",
            name=name,
            region=region,
            mode=mode,
            time_zone="Europe/Stockholm",
        )
        for number, (name, region, mode, _) in enumerate(_STORES, start=1)
    ]
    seed_the_chain(stores[0], _limit_per_item(taught), on_skip)
    _borrow_codes(stores[0])
    for number, (store, (*_, habits)) in enumerate(zip(stores, _STORES, strict=True)):
        if number:
            copy_assortment(source=stores[0], target=store)
        with ExitStack() as stack:
            simulated = SimulatedStore(
                store, habits, seed=number, outages=_OUTAGES.get(store.name, 0)
            )
            simulated.open_lanes(_LANES, hub_folder() / "demo-lanes", hub_url, stack)
            simulated.trade(
                sold[number :: len(stores)][:weighings], over=_TRADING_DAYS, on_skip=on_skip
            )
    offline = LaneFolder(hub_folder() / "demo-lanes" / _OFFLINE_LANE).read_identity()
    Lane.objects.filter(pk=offline.enrollment.lane).update(
        seen_at=timezone.now() - timedelta(hours=3)
    )
    start_evaluation(
        stores=Store.objects.filter(code__startswith=_PREFIX),
        by=Actor("demo"),
        protocols=["matrix", "new-store"],
    )


def _limit_per_item(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    seen: Counter[str] = Counter()
    few = []
    for photo in photos:
        seen[photo.item.id] += 1
        if seen[photo.item.id] <= _PHOTOS_PER_ITEM:
            few.append(photo)
    return few


def _borrow_codes(store: Store) -> None:
    """Give listings without codes those of a starter item whose name is part of theirs."""
    unlisted = [
        item
        for item in Item.objects.exclude(listings__store=store).with_codes()
        if item.code_values
    ]
    for listing in store.listings.filter(item__codes=None):
        words = set(name_key(f"{listing.name} {listing.group}").split())
        for item in unlisted:
            if set(name_key(f"{item.name} {item.group}").split()) <= words:
                revise_listing(listing, codes=item.code_values)
                unlisted.remove(item)
                break
