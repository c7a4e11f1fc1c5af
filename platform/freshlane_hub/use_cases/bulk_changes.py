"""Applies one change to many stores: to all of them, or to none."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Literal

from django.db import transaction
from django.template.defaultfilters import pluralize

from freshlane_hub.audit.log import Actor
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_stores
from freshlane_hub.use_cases.assortments import change_listing, sell_known_item, stop_selling
from freshlane_hub.use_cases.stores import change_store


@transaction.atomic
def change_many(
    *,
    stores: Collection[Store],
    change: Literal["mode", "sell", "stop-selling", "season"],
    by: Actor,
    mode: str | None = None,
    item: Item | None = None,
    first_month: int | None = None,
    last_month: int | None = None,
) -> None:
    """Set the stores' mode, or list, delist or set the season of an item in them.

    Each store's change is audited by itself, and the person gets one message for them all.
    """
    quietly, count, lacking = replace(by, notify=None), 0, 0
    season = first_month, last_month
    for store in lock_stores(store.pk for store in stores):
        listing = store.listings.filter(item=item).first()
        lacking += listing is None and change in ("stop-selling", "season")
        if change == "mode" and store.mode != mode:
            change_store(store, mode=mode, by=quietly)
        elif change == "sell" and item and (not listing or listing.added_at_till):
            sell_known_item(store=store, item=item, by=quietly)
        elif change == "stop-selling" and listing:
            stop_selling(listing, by=quietly)
        elif change == "season" and listing and (listing.first_month, listing.last_month) != season:
            change_listing(listing, first_month=first_month, last_month=last_month, by=quietly)
        else:
            continue
        count += 1
    done = {
        "mode": f"Set the mode to {mode}",
        "sell": f"Added {item} to the assortment",
        "stop-selling": f"Took {item} out of the assortment",
        "season": f"Set the season of {item} to months {first_month} to {last_month}",
    }[change]
    sentences = [f"{done} in {_stores(count)}." if count else "Nothing was changed."]
    if lacking:
        sentences.append(f"{item} is not sold in {_stores(lacking)} that you chose.")
    if already := len(set(stores)) - count - lacking:
        sentences.append(f"It was already so in {_stores(already)}.")
    if by.notify:
        transaction.on_commit(partial(by.notify, " ".join(sentences), None))


def _stores(count: int) -> str:
    return f"{count} store{pluralize(count)}"
