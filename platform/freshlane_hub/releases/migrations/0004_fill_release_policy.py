import json
from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import F


def by_item(rows: Any) -> dict[str, list[int]]:
    examples = defaultdict(list)
    for pk, item in rows.values_list("pk", "item"):
        examples[str(item)].append(pk)
    return examples


def fill(apps: Any, schema_editor: object) -> None:
    """Turn the flags and blank manifests into actions, and record each released model's photos."""
    models = apps.get_model("releases", "TrainedModel").objects
    models.exclude(manifest="").update(has_parts=True)
    held_back = models.filter(is_held_back=True)
    held_back.update(action="review")
    held_back.filter(snapshot=F("store__refused_snapshot")).update(action="drop-chain")
    held_back.filter(verdict__endswith="recipe was halted.").update(action="restore-recipe")

    examples = apps.get_model("learning", "Example").objects
    for store in apps.get_model("chain", "Store").objects.exclude(release=None):
        model = store.release.model
        items = [item["id"] for item in json.loads(model.manifest)["items"]]
        own = examples.filter(prototype__store=store, logged_at__lte=model.trained_at)
        chain = examples.filter(snapshots=model.snapshot_id or 0, item__in=items)
        apps.get_model("releases", "TrainingPhotos").objects.create(
            model=model, own=by_item(own), chain=by_item(chain.exclude(store=store))
        )

    for rollout in apps.get_model("releases", "Rollout").objects.filter(stage="trial"):
        on_trial = rollout.stores.filter(code__in=rollout.former_recipes)
        for store in on_trial.filter(release__model__trained_at__lt=rollout.started_at):
            apps.get_model("chain", "PendingChange").objects.create(
                store=store,
                kind="recipe",
                revision=store.revision,
                former_recipe=rollout.former_recipes[store.code],
            )


class Migration(migrations.Migration):
    dependencies = [
        ("releases", "0003_release_policy"),
        ("chain", "0004_release_policy"),
        ("learning", "0006_plain_names"),
    ]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
