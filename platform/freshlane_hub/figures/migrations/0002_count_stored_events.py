from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Count, Q
from django.db.models.functions import TruncDate


def count(apps: Apps, schema_editor: object) -> None:
    """Until now every store's day was UTC's, and no answer was spot-checked."""
    events = apps.get_model("events", "Event").objects
    events.update(day=TruncDate("occurred_at"))
    sure, checked = Q(decision="sure"), Q(check_probability__gt=0, item__isnull=False)
    override = Q(check_reason="override", is_correction=True, item__isnull=False)
    sums = {
        "weighings": Count("pk"),
        "sure": Count("pk", filter=sure),
        "automatic": Count("pk", filter=sure),
        "overrides": Count("pk", filter=override),
        "other_checks": Count("pk", filter=checked),
        "other_right": Count("pk", filter=checked & Q(is_correction=False)),
    }
    answered = events.filter(is_void=False).exclude(candidates=[])
    for name, owner in (("StoreDay", "store_id"), ("LaneDay", "lane_id")):
        days = apps.get_model("figures", name)
        rows = answered.values(owner, "day").annotate(**sums)
        days.objects.bulk_create((days(**row) for row in rows), batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [("events", "0002_continuous_learning"), ("figures", "0001_initial")]

    operations = [migrations.RunPython(count, migrations.RunPython.noop)]
