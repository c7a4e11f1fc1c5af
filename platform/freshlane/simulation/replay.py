"""`freshlane simulate`: one new store, and its learning curve."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import timedelta
from itertools import pairwise
from statistics import fmean

from django.utils import timezone
from pydantic import BaseModel

from freshlane.data_folder import hub_folder
from freshlane.listening import address_of, listen
from freshlane.simulation.trade import SimulatedStore
from freshlane.up import serve_hub
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import add_store
from freshlane_hub.figures.rates import Rates, Sums
from freshlane_hub.jobs.leases import restart_open_jobs
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.use_cases.teaching import import_photos
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.evaluation.people import Habits
from freshlane_vision.evaluation.replay import SECONDS_PER_WEIGHING, Truth
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.items import same_across_stores
from freshlane_workers.embedded import finish_due_jobs

_TIME_PER_WEIGHING = timedelta(seconds=SECONDS_PER_WEIGHING)
_POINTS = 10


class CurvePoint(BaseModel):
    """The true rates, each from 0 to 1, over the weighings since the previous point."""

    weighings: int
    first_choice: float
    sure: float
    rung_up: float
    sure_and_wrong: float


class Simulation(BaseModel):
    """The result of a simulation: the true rates, and what the hub recorded."""

    curve: list[CurvePoint]
    truth: CurvePoint
    hub_estimate: Rates
    events_on_the_hub: int
    releases: int
    held_back: int
    to_review: int


def seed_the_chain(store: Store, photos: Sequence[LabelledPhoto], on_skip: OnSkip) -> None:
    """Teach one store these photos, train it, and build a snapshot for other stores."""
    import_photos(store=store, photos=photos, on_skip=on_skip)
    restart_open_jobs()
    finish_due_jobs(store)
    refresh_snapshot(now=timezone.now())


def match_item_names(
    photos: Sequence[LabelledPhoto], like: Sequence[LabelledPhoto]
) -> list[LabelledPhoto]:
    """Relabel `photos` with the spelling that `like` uses for the same item."""
    known = {same_across_stores(photo.item): photo.item for photo in like}
    return [
        LabelledPhoto(one.path, known.get(same_across_stores(one.item), one.item)) for one in photos
    ]


def simulate(
    photos: Sequence[LabelledPhoto],
    chain_photos: Sequence[LabelledPhoto],
    *,
    recipe: str,
    lanes: int,
    weighings: int | None,
    habits: Habits,
    outages: float,
    seed: int,
    on_skip: OnSkip,
) -> Simulation:
    """Sell `photos` through a new store's lanes, after teaching the chain `chain_photos`."""
    if chain_photos:
        seed_the_chain(add_store(code="chain", recipe=recipe), chain_photos, on_skip)
    photos = match_item_names(photos, chain_photos)
    store = add_store(code="simulated", name="the simulated store", recipe=recipe)
    for item in sorted({photo.item for photo in photos}, key=str):
        list_item(store=store, name=item.name, group=item.group, share=True)
    shuffled = random.Random(seed).sample(photos, len(photos))[:weighings]

    listener = listen(0)
    serve_hub(listener)
    with ExitStack() as stack:
        simulated = SimulatedStore(store, habits, seed=seed, outages=outages)
        simulated.open_lanes(lanes, hub_folder() / "lanes", address_of(listener), stack)
        truths = simulated.trade(shuffled, over=_TIME_PER_WEIGHING * len(shuffled), on_skip=on_skip)
    if not truths:
        raise FreshlaneError("None of the photos could be read.")
    return Simulation(
        curve=learning_curve(truths),
        truth=_curve_point(truths, len(truths)),
        hub_estimate=Sums.of(store.days.aggregate(**Sums.columns())).rates,
        events_on_the_hub=store.events.count(),
        releases=store.releases.count(),
        held_back=store.trained_models.exclude(action="release").count(),
        to_review=store.review_items.count(),
    )


def learning_curve(truths: list[Truth]) -> list[CurvePoint]:
    """Split the weighings into up to ten equal runs, and return the rates of each."""
    ends = sorted({len(truths) * point // _POINTS for point in range(_POINTS + 1)})
    return [_curve_point(truths[start:end], end) for start, end in pairwise(ends)]


def _curve_point(truths: list[Truth], end: int) -> CurvePoint:
    return CurvePoint(
        weighings=end,
        first_choice=fmean(one.is_right for one in truths),
        sure=fmean(one.is_sure for one in truths),
        rung_up=fmean(one.is_rung_up for one in truths),
        sure_and_wrong=fmean(one.is_sure and not one.is_right for one in truths),
    )
