"""The catalogue, or one store's assortment, as a file that imports again."""

from freshlane_hub.catalog.codes import IDS_PER_QUERY, variants_in
from freshlane_hub.catalog.models import Code, Item, Named
from freshlane_hub.chain.models import Store
from freshlane_vision.reporting.spreadsheets import as_csv

# fmt: off
_HEADINGS = [
    "Code", "Name", "Group", "Plain words", "Kind",
    "Label", "Organic", "Unit", "Price", "Tare (g)", "Article number",
]
# fmt: on


def export_catalogue(store: Store | None) -> bytes:
    """Return a store's assortment, or else the shared items, as CSV with a row per code."""
    entries: list[tuple[Named, str, list[Code]]]
    if store:
        variants, listings = variants_in(store), store.listings.select_related("item")
        entries = [(one, one.item.kind, variants[one.item_id]) for one in listings]
    else:
        shared = Item.objects.filter(store=None, merged_into=None).with_codes()
        entries = [
            (item, item.kind, list(item.codes.all())) for item in shared.iterator(IDS_PER_QUERY)
        ]
    rows = [
        [code.value, entry.name, entry.group, entry.description, kind, *_cells_of(code)]
        for entry, kind, codes in entries
        for code in codes or [Code()]
    ]
    return as_csv(_HEADINGS, rows)


def _cells_of(code: Code) -> list[object]:
    organic = {True: "yes", False: "no", None: ""}[code.organic]
    return [code.label, organic, code.unit, code.price, code.tare_g, code.article]
