"""Keeps seasonal items in the assortment only in their months. Their examples are kept all year."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q

from freshlane_hub.catalog.models import Listing
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision.learning.policy import Change


@transaction.atomic
def set_season(listing: Listing, *, first_month: int, last_month: int, now: datetime) -> None:
    """Set a listing's months, and queue a retrain if that takes it in or out of season."""
    listing.first_month, listing.last_month = first_month, last_month
    in_season = listing.is_sold_in(listing.store.day_of(now).month)
    if in_season != listing.in_season:
        request_retrain(listing.store_id, Change.ASSORTMENT)
    listing.in_season = in_season
    listing.save(update_fields=["first_month", "last_month", "in_season"])


def update_seasons(*, now: datetime) -> None:
    """Update `in_season` on each listing whose season has begun or ended."""
    seasonal = Listing.objects.filter(~Q(first_month=1, last_month=12)).select_related("store")
    for one in seasonal.order_by().iterator():
        if one.in_season != one.is_sold_in(one.store.day_of(now).month):
            set_season(one, first_month=one.first_month, last_month=one.last_month, now=now)
