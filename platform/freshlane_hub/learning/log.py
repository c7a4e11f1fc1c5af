"""Reads a store's examples as the labels that the learning rules take."""

from django.db.models import QuerySet

from freshlane_hub.learning.models import IN_PLAY, Example, Reason
from freshlane_hub.learning.vectors import vectors_of
from freshlane_vision.learning.corrections import annotator_of
from freshlane_vision.learning.labels import Label
from freshlane_vision.recipes.interface import Recipe


def read_log(examples: QuerySet[Example], recipe: Recipe) -> list[Label]:
    """Return the examples in play as labels, oldest first, with compacted ones before the rest.

    An example with neither a vector nor a readable crop is left out.
    """
    rows = examples.filter(IN_PLAY).values_list(
        "pk",
        "event__uuid",
        "item",
        "is_plausible",
        "lane",
        "operator",
        "seen_at",
        "trust",
        "in_place_of",
        "was_sure",
        "review_item__reason",
        "settled_at",
        "settled_uses",
        named=True,
    )
    vectors = vectors_of([row.pk for row in rows], recipe)
    labels = [
        Label(
            id=row.pk,
            event=str(row.event__uuid or ""),
            item=str(row.item),
            vector=vectors[row.pk],
            trusted=row.is_plausible,
            annotator=annotator_of(str(row.lane), row.operator),
            at=(row.settled_at or row.seen_at).timestamp(),
            by=row.trust,  # type: ignore[arg-type]
            in_place_of=row.in_place_of or None,
            was_sure=row.was_sure,
            is_held_back=row.review_item__reason == Reason.HELD_BACK,
            settled_uses=row.settled_uses,
        )
        for row in rows
        if row.pk in vectors
    ]
    return sorted(labels, key=lambda label: (label.settled_uses is None, label.at, label.id))
