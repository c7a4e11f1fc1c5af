from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill(apps: Apps, schema_editor: object) -> None:
    examples = apps.get_model("learning", "Example").objects
    item = Subquery(examples.filter(pk=OuterRef("example")).values("item"))
    apps.get_model("learning", "Prototype").objects.update(item=item)
    examples.filter(event__decision="sure").update(was_sure=True)
    corrections = examples.filter(is_correction=True, event__isnull=False)
    for pk, candidates in list(corrections.values_list("pk", "event__candidates")):
        examples.filter(pk=pk).update(in_place_of=candidates[0]["item_id"])


class Migration(migrations.Migration):
    dependencies = [("learning", "0002_continuous_learning")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
