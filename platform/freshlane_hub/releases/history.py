"""Which model a store runs. Its history only grows: going back is a new release."""

from freshlane_hub.chain.models import Store
from freshlane_hub.releases.models import Release, TrainedModel


def add_release(store: Store, model: TrainedModel, *, rolled_back_by: str = "") -> Release:
    """Point the store's lanes at a model. The caller holds the store's lock."""
    number = store.release.number + 1 if store.release else 1
    store.release = store.releases.create(number=number, model=model, rolled_back_by=rolled_back_by)
    store.save(update_fields=["release"])
    return store.release
