"""Starts an existing hub's trusted clock at its newest row, in case the wall clock is ahead."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Max
from django.utils import timezone

STAMPS = {"chain.Store": "created_at", "jobs.Job": "created_at", "lanes.Lane": "seen_at"}


def start_clock(apps: Apps, schema_editor: object) -> None:
    stamps = [
        apps.get_model(model).objects.aggregate(newest=Max(field))["newest"]
        for model, field in STAMPS.items()
    ]
    if any(stamps):
        start = min(max(filter(None, stamps)), timezone.now())
        apps.get_model("clock.Clock").objects.create(
            pk=1, read_at=start, trusted_at=start, agreed_at=start
        )


class Migration(migrations.Migration):
    dependencies = [
        ("chain", "0003_continuous_learning"),
        ("clock", "0001_initial"),
        ("jobs", "0002_continuous_learning"),
        ("lanes", "0002_continuous_learning"),
    ]

    operations = [migrations.RunPython(start_clock, migrations.RunPython.noop)]
