"""Summaries of stores, in a number of queries that does not depend on how many there are."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property

from django.db.models import Count, F, Q, QuerySet
from pydantic import computed_field

from freshlane_hub.chain.models import Store
from freshlane_hub.figures.models import StoreDay
from freshlane_hub.figures.rates import Rates, Sums
from freshlane_hub.figures.training import TrainingStatus, training_statuses
from freshlane_hub.lanes.models import OFFLINE_AFTER, Lane
from freshlane_hub.learning.models import ReviewItem

PERIOD_DAYS = 7
TREND_DAYS = 28

_OUTDATED_AFTER = timedelta(minutes=10)


@dataclass
class StoreSummary:
    """A store's present state, with its sums for its last seven days and the seven before them."""

    code: str
    name: str
    region: str
    mode: str
    budget: float
    is_pinned: bool
    has_model: bool
    sums: Sums = field(default_factory=Sums)
    earlier: Sums = field(default_factory=Sums)
    lanes: int = 0
    lanes_offline: int = 0
    lanes_outdated: int = 0
    lanes_troubled: int = 0
    lanes_to_upgrade: int = 0
    to_review: int = 0
    training: TrainingStatus = field(default_factory=lambda: TrainingStatus("idle"))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def training_failed(self) -> bool:
        return self.training.state == "failed"

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def rates(self) -> Rates:
        return self.sums.rates


def summarize_stores(stores: QuerySet[Store], *, now: datetime) -> list[StoreSummary]:
    """Return a summary of each of the stores that is open."""
    stores = stores.filter(closed_at=None)
    summaries, zones = {}, set()
    for pk, zone, code, name, region, mode, budget, pinned_at, release in stores.values_list(
        "pk",
        "time_zone",
        "code",
        "name",
        "region__name",
        "mode",
        "sure_and_wrong_budget",
        "pinned_at",
        "release",
    ):
        summaries[pk] = StoreSummary(
            code, name, region, mode, budget, bool(pinned_at), bool(release)
        )
        zones.add(zone)

    period = timedelta(days=PERIOD_DAYS)
    for name, back in (("sums", timedelta()), ("earlier", period)):
        days = StoreDay.objects.filter(_within(period, zones, now - back), store__in=stores)
        for row in days.values("store").annotate(**Sums.columns()):
            setattr(summaries[row["store"]], name, Sums.of(row))

    is_online = Q(seen_at__gte=now - OFFLINE_AFTER)
    is_new = Q(seen_at=None, enrolled_at__gte=now - OFFLINE_AFTER)
    is_overdue = Q(store__release__released_at__lt=now - _OUTDATED_AFTER, needs_upgrade=False)
    for store, lanes, online, outdated, troubled, to_upgrade in (
        Lane.objects.filter(store__in=stores, revoked_at=None)
        .values_list("store")
        .annotate(
            lanes=Count("pk"),
            online=Count("pk", filter=is_online | is_new),
            outdated=Count(
                "pk", filter=is_online & is_overdue & ~Q(model=F("store__release__model"))
            ),
            troubled=Count("pk", filter=~Q(drift="") | Q(~Q(problem=""), needs_upgrade=False)),
            to_upgrade=Count("pk", filter=Q(needs_upgrade=True)),
        )
        .order_by()
    ):
        summary = summaries[store]
        summary.lanes, summary.lanes_offline = lanes, lanes - online
        summary.lanes_outdated, summary.lanes_troubled = outdated, troubled
        summary.lanes_to_upgrade = to_upgrade

    to_review = (
        ReviewItem.objects.filter(store__in=stores).values_list("store").annotate(Count("pk"))
    )
    for store, count in to_review:
        summaries[store].to_review = count
    statuses = training_statuses(stores)
    for store in summaries.keys() & statuses.keys():
        summaries[store].training = statuses[store]
    return list(summaries.values())


def trend_of(stores: QuerySet[Store], *, now: datetime, days: int = TREND_DAYS) -> dict[date, Sums]:
    """Return the stores' combined sums for each of the last days that had weighings."""
    rows = StoreDay.objects.filter(store__in=stores, day__gt=now.date() - timedelta(days=days))
    by_day = rows.values("day").annotate(**Sums.columns()).order_by("day")
    return {row["day"]: Sums.of(row) for row in by_day}


def _within(period: timedelta, zones: set[str], end: datetime) -> Q:
    """Match the days in the period that ends at `end`, by each store's own calendar.

    Zones are grouped by their date at that moment, and the world has at most three of those.
    """
    by_today = defaultdict(list)
    for zone in zones:
        by_today[Store(time_zone=zone).day_of(end)].append(zone)
    within = Q(pk=None)
    for today, names in by_today.items():
        within |= Q(store__time_zone__in=names, day__gt=today - period, day__lte=today)
    return within & Q(day__gte=end.date() - period, day__lte=end.date() + timedelta(days=1))
