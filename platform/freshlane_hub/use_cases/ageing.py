"""A store's daily upkeep: compacts its log of examples, and retrains it if prototypes are stale."""

import math
from collections import defaultdict
from datetime import datetime

from django.db import transaction
from django.db.models import Max

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import IN_PLAY, UNDO_WINDOW, Example, ReviewItem
from freshlane_hub.releases.training_photos import released_photos
from freshlane_vision.learning.labels import checked_against_names, review_reasons
from freshlane_vision.learning.policy import Change
from freshlane_vision.learning.prototypes import decay, stale_among
from freshlane_vision.learning.split import prototypes_among
from freshlane_vision.recipes import get_recipe


def age_store(store: Store, *, now: datetime) -> None:
    """Compact a store's log, and queue a retrain if it has stale prototypes or new sales."""
    _compact_log(store, cutoff=now - UNDO_WINDOW)
    by_item: dict[int, dict[int, float]] = defaultdict(dict)
    for pk, item, uses, counted_at in store.prototypes.values_list(
        "example", "item", "uses", "counted_at"
    ):
        by_item[item][pk] = uses * decay((now - counted_at).total_seconds(), store.half_life)
    # Decay by itself changes no model, so it costs no retrain.
    if any(map(stale_among, by_item.values())) or _has_sold_since_training(store):
        with transaction.atomic():
            request_retrain(store.pk, Change.AGEING)


def _has_sold_since_training(store: Store) -> bool:
    """Return whether events have arrived since the released model was trained.

    Unchecked sales queue no retrain when they arrive, but they do change the sales prior.
    """
    last = store.events.order_by("-pk").values_list("received_at", flat=True).first()
    return bool(last and store.release and last > store.release.model.trained_at)


def _compact_log(store: Store, *, cutoff: datetime) -> None:
    """Reduce the examples from before `cutoff` to the prototypes that they led to.

    They are too old to undo, so the others are retired, and a retrain has fewer to replay.
    """
    due = store.examples.filter(IN_PLAY, seen_at__lt=cutoff, settled_at=None)
    if not due.exists():
        return
    recipe, then = get_recipe(store.recipe), cutoff.timestamp()
    last_withdrawal = store.examples.aggregate(Max("withdrawn_at"))
    known_to_chain = set(released_photos(store)[1].values())
    log = read_log(store.examples.all(), recipe)
    log = checked_against_names(log, recipe, assortment_of(store), known_to_chain)
    to_review = review_reasons(log, recipe.similarity)
    old = [label for label in log if label.at < then or label.settled_uses is not None]
    accepted = [label for label in old if label.id not in to_review]
    kept = prototypes_among(accepted, recipe.similarity, half_life=store.half_life, now=then)
    changed = [
        Example(pk=label.id, settled_at=cutoff, settled_uses=uses)
        for label, uses in kept
        if not math.isclose(
            uses, (label.settled_uses or 0) * decay(then - label.at, store.half_life)
        )
    ]
    retired = {label.id for label in old} - {label.id for label, _ in kept}
    with transaction.atomic():
        lock_store(store.pk)
        if store.examples.aggregate(Max("withdrawn_at")) != last_withdrawal:
            return  # An example was withdrawn since the log was read. Try again tomorrow.
        Example.objects.bulk_update(changed, ["settled_at", "settled_uses"], batch_size=200)
        Example.objects.filter(pk__in=retired).update(is_retired=True)
        ReviewItem.objects.filter(pk__in=retired).delete()
