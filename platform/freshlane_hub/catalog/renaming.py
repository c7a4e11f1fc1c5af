"""Renames an item or a listing, so that the new name reaches the lanes."""

from freshlane_hub.catalog.codes import retrain_sellers_of
from freshlane_hub.catalog.items import kind_fields, name_fields
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.errors import RefusedError

_NAME_FIELDS = ["name", "group", "key"]


def rename_item(item: Item, *, name: str, group: str) -> list[str]:
    """Rename an item in every store that has no name of its own for it.

    Returns a sentence for the stores that keep the old name, since they use the new one.
    """
    fields = name_fields(name, group)
    if (item.name, item.group) == (fields["name"], fields["group"]):
        return []
    if Item.objects.filter(store=item.store, key=fields["key"]).exclude(pk=item.pk).exists():
        raise RefusedError(
            f"There is already an item called {Item(**fields)}. If they are the same, merge them."
        )
    # Stores are locked before the item, as an upload locks them.
    retrain_sellers_of([item.pk], None)
    clashes = Listing.objects.filter(key=fields["key"]).exclude(item=item).values("store")
    following = item.listings.filter(key=item.key)
    stuck = list(following.filter(store__in=clashes).values_list("store__name", flat=True))
    following.exclude(store__in=clashes).update(**fields)

    # A kind that a person chose stays, and so does one that the new name says nothing against.
    new_kind = kind_fields(name, group)
    if new_kind["kind"] and item.kind in ("", kind_fields(item.name, item.group)["kind"]):
        fields |= new_kind
    for field, value in fields.items():
        setattr(item, field, value)
    item.save(update_fields=list(fields))
    if stuck:
        return [f"The old name stays in {', '.join(stuck)}, where another item has the new one."]
    return []


def rename_listing(listing: Listing, *, name: str, group: str) -> None:
    """Change a store's name for an item, and the item's too if it is that store's own."""
    fields = name_fields(name, group)
    if (listing.name, listing.group) == (fields["name"], fields["group"]):
        return
    if listing.store.listings.filter(key=fields["key"]).exclude(pk=listing.pk).exists():
        raise RefusedError(
            f"{listing.store.name} already sells an item called {Item(**fields)}. "
            "If they are the same, merge them."
        )
    retrain_sellers_of([listing.item_id], listing.store)
    if listing.item.store_id:
        rename_item(listing.item, name=name, group=group)
    listing.name, listing.group, listing.key = (fields[field] for field in _NAME_FIELDS)
    listing.save(update_fields=_NAME_FIELDS)
