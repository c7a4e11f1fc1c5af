"""Which model a store runs. Its history only grows: going back is a new release."""

from django.db.models import QuerySet

from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import IN_PLAY, Example
from freshlane_hub.releases.models import Release, TrainedModel


def add_release(store: Store, model: TrainedModel, *, rolled_back_by: str = "") -> Release:
    """Point the store's lanes at a model. The caller holds the store's lock."""
    number = store.release.number + 1 if store.release else 1
    store.release = store.releases.create(number=number, model=model, rolled_back_by=rolled_back_by)
    store.save(update_fields=["release"])
    return store.release


def rolled_back_examples(store: Store) -> QuerySet[Example]:
    """Return the examples that a rollback took out of the model, while the store is pinned to it.

    They were logged between that model's training and the rollback, and do not wait for review.
    """
    release = store.release
    if not (store.pinned_at and release and release.rolled_back_by and not release.note):
        return store.examples.none()
    since, until = release.model.trained_at, release.released_at
    logged = store.examples.filter(IN_PLAY, logged_at__gt=since, logged_at__lte=until)
    return logged.filter(review_item=None)
