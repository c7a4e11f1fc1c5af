from django.db import transaction

from freshlane_hub.chain.models import Region, Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision.recipes import DEFAULT_RECIPE, get_recipe

DEFAULT_REGION = "Main"

_LEARNING_SETTINGS = {"half_life_days", "sure_and_wrong_budget", "first_spot_check_share"}


@transaction.atomic
def add_store(
    *,
    code: str,
    name: str | None = None,
    region: str | None = None,
    recipe: str = DEFAULT_RECIPE,
    **settings: object,
) -> Store:
    """The region is made if it is new."""
    get_recipe(recipe)
    store = Store(
        code=code,
        recipe=recipe,
        name=name or code,
        region=_region_named(region or DEFAULT_REGION),
        **settings,
    )
    store.full_clean()
    store.save()
    return store


@transaction.atomic
def change_store(store: Store, **changes: object) -> Store:
    """Only the fields given are written, since uploads and workers write the others."""
    store = lock_store(store.pk)
    if "region" in changes:
        changes["region"] = _region_named(str(changes["region"]))
    changed = [name for name, value in changes.items() if getattr(store, name) != value]
    for name in changed:
        setattr(store, name, changes[name])
    store.full_clean()
    store.save(update_fields=changed)
    if _LEARNING_SETTINGS.intersection(changed):
        request_retrain(store.pk, ungated=True)
    return store


def add_region(*, name: str) -> Region:
    region = Region(name=name.strip())
    region.full_clean()
    region.save()
    return region


def find_store(code: str) -> Store:
    if store := Store.objects.filter(code__iexact=code).first():
        return store
    raise RefusedError(f"There is no store {code!r}. Add it with `freshlane store add`.")


def find_region(name: str) -> Region:
    if region := Region.objects.filter(name__iexact=name).first():
        return region
    raise RefusedError(f"There is no region {name!r}.")


def lock_store(store_id: int) -> Store:
    """Whatever changes a store's training inputs or jobs takes this lock first."""
    # The weaker lock lets other transactions go on inserting rows that point at the store.
    return Store.objects.select_for_update(no_key=True).get(pk=store_id)


def _region_named(name: str) -> Region:
    return Region.objects.filter(name__iexact=name.strip()).first() or add_region(name=name)
