"""Gives each event the truth by which it was counted, and marks those where that may be wrong."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, Q, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast


def fill(apps: Apps, schema_editor: object) -> None:
    events = apps.get_model("events", "Event").objects
    interventions = apps.get_model("learning", "Intervention").objects
    interventions.exclude(until=None).update(kind="undo")

    is_believed = ~Q(chosen_by="shopper", is_plausible=False)
    is_answered = ~Q(candidates=[])
    is_right = Q(is_correction=False)
    # A lane that lacked a code called its sale right, whatever it had offered.
    was_compared = ~Q(sold_name="")
    events.exclude(item=None).update(
        true_item=Case(When(is_believed, then=F("item"))),
        is_right=Case(When(is_believed & is_answered, then=is_right)),
        first_choice=Case(When(is_answered & is_right & was_compared, then=F("item"))),
    )
    offered = KT("candidates__0__item_id")
    corrections = events.filter(is_correction=True).alias(offered=offered)
    corrections.filter(offered__regex="^[0-9]{1,18}$").update(
        first_choice=Cast(offered, BigIntegerField())
    )
    listings = apps.get_model("catalog", "Listing").objects
    is_listed = Exists(listings.filter(store=OuterRef("store"), item=OuterRef("first_choice")))
    corrections.filter(~is_listed).update(first_choice=None)

    sales = events.exclude(chosen_by="")
    sales.filter(is_answered, first_choice=None).update(is_stale=True)
    examples = apps.get_model("learning", "Example").objects
    judged = examples.filter(Q(withdrawn_by__isnull=False) | Q(trust="manager"))
    sales.filter(pk__in=judged.values("event")).update(is_stale=True)
    for undo in interventions.filter(kind="undo", reverted_at=None):
        scope = {
            "lane": undo.lane_id,
            "operator__iexact": undo.operator,
            "occurred_at__gte": undo.since,
            "occurred_at__lt": undo.until,
        }
        conditions = {name: value for name, value in scope.items() if value}
        sales.filter(store__in=undo.stores.all(), **conditions).update(is_stale=True)


class Migration(migrations.Migration):
    dependencies = [("learning", "0008_true_items"), ("events", "0003_true_items")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
