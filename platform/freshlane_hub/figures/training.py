"""The status of each store's training, for the attention list and the store's pages."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.models import OPEN, STILL_CANCELLED, STILL_FAILED, Job, JobProgress, Kind

TrainingState = Literal[
    "closed", "cancelled", "failed", "no-items", "first-training", "retraining", "idle"
]

_TEXTS: dict[TrainingState, str] = {
    "closed": "It is closed, and does not train until it is reopened",
    "cancelled": "Training was cancelled, and waits for the store's next change or Try again",
    "failed": "Training has failed, so it is not learning",
    "no-items": "It has no model yet, and needs items to sell",
    "first-training": "It is training its first model",
    "retraining": "It is retraining",
    "idle": "It has nothing new to learn",
}


@dataclass(frozen=True)
class TrainingStatus:
    """The state of a store's training, and the progress of its retrain if one has begun."""

    state: TrainingState
    progress: JobProgress | None = None

    def __str__(self) -> str:
        if self.progress and self.state == "failed":
            return f"Training has failed, and is being tried again: {self.progress}"
        return f"{_TEXTS[self.state]}: {self.progress}" if self.progress else _TEXTS[self.state]

    @property
    def is_under_way(self) -> bool:
        return self.state in ("first-training", "retraining") or self.progress is not None


def training_statuses(stores: QuerySet[Store]) -> dict[int, TrainingStatus]:
    """Return each store's status by its id, in a fixed number of queries."""
    retrains = Job.objects.filter(kind=Kind.RETRAIN, store__in=stores)
    cancelled = set(retrains.filter(STILL_CANCELLED).values_list("store", flat=True))
    failed = set(retrains.filter(STILL_FAILED).values_list("store", flat=True))
    under_way = {job.store_id: job.progress for job in retrains.filter(OPEN)}
    empty = set(stores.filter(release=None, listings=None).values_list("pk", flat=True))
    statuses = {}
    for pk, closed_at, release in stores.values_list("pk", "closed_at", "release"):
        state: TrainingState
        if closed_at:
            state = "closed"
        elif pk in cancelled:
            state = "cancelled"
        elif pk in failed:
            state = "failed"
        elif pk in empty:
            state = "no-items"
        elif release is None:
            state = "first-training"
        else:
            state = "retraining" if pk in under_way else "idle"
        statuses[pk] = TrainingStatus(state, under_way.get(pk))
    return statuses


def training_status_of(store: Store) -> TrainingStatus:
    return training_statuses(Store.objects.filter(pk=store.pk))[store.pk]
