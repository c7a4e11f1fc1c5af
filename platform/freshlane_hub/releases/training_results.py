"""Saves the by-products of a retrain: the store's prototypes and its review queue."""

import math
from collections.abc import Mapping

from freshlane_hub.learning.models import Example, Prototype, Reason, ReviewItem
from freshlane_hub.releases.inputs import StoreInputs
from freshlane_vision.learning.mislabels import mislabel_scores
from freshlane_vision.learning.prototypes import decay
from freshlane_vision.learning.retraining import Decision


def changed_prototypes(inputs: StoreInputs, decision: Decision) -> tuple[list[Prototype], set[int]]:
    """Return the prototype rows to write, and the ids of those to delete."""
    store, now = inputs.store, inputs.read_at
    stored = {
        pk: (str(item), uses * decay((now - counted_at).total_seconds(), store.half_life))
        for pk, item, uses, counted_at in store.prototypes.values_list(
            "example", "item", "uses", "counted_at"
        )
    }
    kept = {label.id: (label, uses) for label, uses in decision.split.prototypes}
    new, gone = kept.keys() - stored.keys(), stored.keys() - kept.keys()
    # Most of a store's rows stay as they are, and writing them all would outlast the training.
    touched = {kept[pk][0].item for pk in new} | {stored[pk][0] for pk in gone}
    changed = [
        (label, uses)
        for label, uses in kept.values()
        if label.item in touched or not math.isclose(uses, stored[label.id][1], rel_tol=1e-3)
    ]
    scores = mislabel_scores(
        [(label.item, label.vector) for label, _ in changed], decision.examples
    )
    rows = [
        Prototype(
            example_id=label.id,
            store=store,
            item_id=int(label.item),
            uses=uses,
            counted_at=now,
            mislabel_score=mislabel_score,
            resembles_id=int(rival) if rival and mislabel_score > 0 else None,
        )
        for (label, uses), (mislabel_score, rival) in zip(changed, scores, strict=True)
    ]
    return rows, gone


def save_prototypes(rows: list[Prototype], gone: set[int]) -> None:
    """Apply the result of `changed_prototypes`, skipping examples withdrawn in the meantime."""
    Prototype.objects.filter(pk__in=gone).delete()
    withdrawn = _withdrawn_among([row.example_id for row in rows])
    Prototype.objects.bulk_create(
        [row for row in rows if row.example_id not in withdrawn],
        update_conflicts=True,
        unique_fields=["example"],
        update_fields=["item", "uses", "counted_at", "mislabel_score", "resembles"],
        batch_size=2000,
    )


def save_review_items(store_id: int, to_review: Mapping[int, str]) -> None:
    """Replace a store's review queue. What the gate held back stays until it is reviewed or old."""
    queue = ReviewItem.objects.filter(store=store_id)
    queue.exclude(reason=Reason.HELD_BACK).exclude(pk__in=to_review).delete()
    queued = dict(queue.values_list("example", "reason"))
    changed = {pk: reason for pk, reason in to_review.items() if queued.get(pk) != reason}
    ReviewItem.objects.bulk_create(
        [
            ReviewItem(example_id=pk, store_id=store_id, reason=changed[pk])
            for pk in changed.keys() - _withdrawn_among(list(changed))
        ],
        update_conflicts=True,
        unique_fields=["example"],
        update_fields=["reason"],
    )


def _withdrawn_among(ids: list[int]) -> set[int]:
    """Return the ids, among these, of examples that have been withdrawn."""
    return set(
        Example.objects.filter(pk__in=ids).exclude(withdrawn_at=None).values_list("pk", flat=True)
    )
