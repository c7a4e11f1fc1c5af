"""Adding, finding and locking stores and regions."""

from collections.abc import Iterable

from django.db import transaction

from freshlane_hub.chain.models import Region, Store
from freshlane_hub.errors import RefusedError
from freshlane_vision.recipes import DEFAULT_RECIPE, get_recipe

DEFAULT_REGION = "Main"


@transaction.atomic
def add_store(
    *,
    code: str,
    name: str | None = None,
    region: str | None = None,
    recipe: str = DEFAULT_RECIPE,
    **settings: object,
) -> Store:
    """Add a store, and its region if that is new."""
    get_recipe(recipe)
    store = Store(
        code=code,
        recipe=recipe,
        name=name or code,
        region=find_or_add_region(region or DEFAULT_REGION),
        **settings,
    )
    store.full_clean()
    store.save()
    return store


def add_region(*, name: str) -> Region:
    region = Region(name=name.strip())
    region.full_clean()
    region.save()
    return region


def find_store(code: str) -> Store:
    """Return the store with this code in any case, or raise `RefusedError`."""
    if store := Store.objects.filter(code__iexact=code).first():
        return store
    raise RefusedError(f"There is no store {code!r}. Add it with `freshlane store add`.")


def find_region(name: str) -> Region:
    """Return the region with this name in any case, or raise `RefusedError`."""
    if region := Region.objects.filter(name__iexact=name).first():
        return region
    raise RefusedError(f"There is no region {name!r}.")


def lock_store(store_id: int) -> Store:
    """Lock a store's row until the transaction ends, and return it as it now stands.

    Whatever changes a store's training inputs or jobs takes this lock first.
    """
    # The weaker lock lets other transactions go on inserting rows that point at the store.
    return Store.objects.select_for_update(no_key=True).get(pk=store_id)


def lock_stores(store_ids: Iterable[int]) -> list[Store]:
    """Lock and return several stores, in order of id so that two callers cannot deadlock."""
    stores = Store.objects.select_for_update(no_key=True).filter(pk__in=list(store_ids))
    return list(stores.order_by("pk"))


def find_or_add_region(name: str) -> Region:
    return Region.objects.filter(name__iexact=name.strip()).first() or add_region(name=name)
