"""A lane that had nothing to send at its last contact was in sync then."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def fill_synced_at(apps: Apps, schema_editor: object) -> None:
    apps.get_model("lanes.Lane").objects.filter(pending_events=0).update(synced_at=F("seen_at"))


class Migration(migrations.Migration):
    dependencies = [("lanes", "0004_clock_offset")]

    operations = [migrations.RunPython(fill_synced_at, migrations.RunPython.noop)]
