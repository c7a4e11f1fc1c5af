"""Gives stored items their kinds, and keys that ignore what cannot be seen."""

from typing import Any

from django.db import migrations

from freshlane_vision.codes import code_key
from freshlane_vision.items import item_key
from freshlane_vision.kinds.matching import match_kinds


def match_stored_items(apps: Any, schema_editor: Any) -> None:
    model = apps.get_model("catalog", "Item")
    for store in model.objects.order_by().values_list("store", flat=True).distinct():
        items = list(model.objects.filter(store=store))
        matches = match_kinds([one.name for one in items], [one.group for one in items])
        for item, match in zip(items, matches, strict=True):
            if not match.is_guess:
                item.kind, item.variety = match.kind, match.variety
        model.objects.bulk_update(items, ["kind", "variety"], batch_size=500)


def renew_keys(apps: Any, schema_editor: Any) -> None:
    """Store each key as it is now derived, unless another row has that key."""
    for name in ("Item", "Listing", "Code"):
        model = apps.get_model("catalog", name)
        stale = [
            (row, key)
            for row in model.objects.order_by().iterator()
            if row.key
            != (key := code_key(row.value) if name == "Code" else item_key(row.name, row.group))
        ]
        for row, key in stale:
            if not model.objects.filter(store=row.store_id, key=key).exists():
                model.objects.filter(pk=row.pk).update(key=key)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_variants_and_kinds")]

    operations = [
        migrations.RunPython(match_stored_items, migrations.RunPython.noop),
        migrations.RunPython(renew_keys, migrations.RunPython.noop),
    ]
