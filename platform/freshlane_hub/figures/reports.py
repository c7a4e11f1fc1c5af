"""Builds the chain's overview and a store's report, for both the dashboard and the API."""

from datetime import date, datetime, timedelta

from django.db.models import QuerySet
from pydantic import BaseModel

from freshlane_hub.chain.models import Store
from freshlane_hub.figures.attention import Concern, Readiness, concerns_among, readiness_of
from freshlane_hub.figures.overview import PERIOD_DAYS, StoreSummary, summarize_stores, trend_of
from freshlane_hub.figures.rates import Rates, Sums
from freshlane_hub.figures.weak_spots import (
    ConfusedPair,
    Photos,
    UnknownCode,
    confused_pairs,
    items_needing_photos,
    unknown_codes,
)

_LEARNING_CURVE_DAYS = 90


class Period(BaseModel):
    """The rates of the last seven days, of the seven before, and of each day."""

    last_7_days: Rates
    the_7_before: Rates
    by_day: dict[date, Rates]


class Overview(Period):
    """The rates of several stores, a summary of each, and what needs attention."""

    stores: list[StoreSummary]
    needs_attention: list[Concern]


class StoreReport(Period):
    """One store's rates, its readiness to go live, and its weak spots."""

    readiness: Readiness
    confused_pairs: list[ConfusedPair]
    items_needing_photos: list[Photos]
    unknown_codes: list[UnknownCode]


def overview_of(stores: QuerySet[Store], *, now: datetime) -> Overview:
    summaries = summarize_stores(stores, now=now)
    return Overview.model_construct(
        last_7_days=Sums.total(one.sums for one in summaries).rates,
        the_7_before=Sums.total(one.earlier for one in summaries).rates,
        by_day={day: sums.rates for day, sums in trend_of(stores, now=now).items()},
        stores=summaries,
        needs_attention=concerns_among(summaries),
    )


def report_on_store(store: Store, *, now: datetime) -> StoreReport:
    days = trend_of(Store.objects.filter(pk=store.pk), now=now, days=_LEARNING_CURVE_DAYS)
    today, period = store.day_of(now), timedelta(days=PERIOD_DAYS)
    week, before = (
        Sums.total(sums for day, sums in days.items() if end - period < day <= end)
        for end in (today, today - period)
    )
    return StoreReport(
        last_7_days=week.rates,
        the_7_before=before.rates,
        by_day={day: sums.rates for day, sums in days.items()},
        readiness=readiness_of(week, store.sure_and_wrong_budget),
        confused_pairs=confused_pairs(store, now=now),
        items_needing_photos=items_needing_photos(store),
        unknown_codes=unknown_codes(store),
    )
