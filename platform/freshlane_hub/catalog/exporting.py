"""The catalogue, or one store's assortment, as a file that imports again."""

from freshlane_hub.catalog.assortments import codes_in
from freshlane_hub.catalog.models import Item, Named
from freshlane_hub.chain.models import Store
from freshlane_vision.reporting.spreadsheets import as_csv


def export_catalogue(store: Store | None) -> bytes:
    """Return a store's assortment, or else the shared items, as CSV with a row per code."""
    entries: list[tuple[Named, list[str]]]
    if store:
        codes = codes_in(store)
        entries = [(listing, codes[listing.item_id]) for listing in store.listings.all()]
    else:
        shared = Item.objects.filter(store=None, merged_into=None).with_codes()
        entries = [(item, item.code_values) for item in shared]
    rows = [
        [code, entry.name, entry.group, entry.description]
        for entry, values in entries
        for code in values or [""]
    ]
    return as_csv(["Code", "Name", "Group", "Plain words"], rows)
