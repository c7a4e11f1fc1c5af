from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone


def supersede_and_cancel(apps: Apps, schema_editor: object) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    later_success = jobs.filter(
        kind=OuterRef("kind"), store=OuterRef("store"), state="done", pk__gt=OuterRef("pk")
    )
    # The row of a successful retrain may have been pruned, but the store shows what it did.
    has_retrained = Q(store__trained_revision__gte=F("store__revision")) | Q(
        store__release__released_at__gt=F("finished_at")
    )
    failed = jobs.filter(state="failed")
    failed.filter(Exists(later_success)).update(is_superseded=True)
    failed.filter(has_retrained, kind="retrain").update(is_superseded=True)
    of_closed_stores = jobs.filter(kind="retrain", store__closed_at__isnull=False)
    of_closed_stores.filter(state__in=["queued", "running"]).update(
        state="cancelled", finished_at=timezone.now()
    )


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_progress_and_cancelling"),
        ("releases", "0002_continuous_learning"),
    ]

    operations = [migrations.RunPython(supersede_and_cancel, migrations.RunPython.noop)]
