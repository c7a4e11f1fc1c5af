"""Events that 0.4.0 counted by their sale alone get their true item, and are counted again."""

from importlib import import_module

from django.apps import apps

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.jobs.slices import TimeSlice
from freshlane_hub.use_cases.merging import merge_items
from freshlane_hub.use_cases.reviews import review
from freshlane_hub.use_cases.undos import plan_undo, undo_learning
from freshlane_workers.preparing import refresh_events

migration = import_module("freshlane_hub.learning.migrations.0009_fill_true_items")

# Each sale, and whether 0.4.0 took it for a correction.
SALES = {
    "right": ({"said": "Lemon"}, False),
    "wrong": ({"said": "Tomato"}, True),
    "merged": ({"said": "Lime"}, True),
    "reviewed": ({"said": "Tomato"}, True),
    "undone": ({"said": "Tomato", "outcome": {"operator": "c1"}}, True),
    "by code": ({"said": "Tomato", "sold": None, "outcome": {"code": "7"}}, False),
    "cheat": ({"said": "Tomato", "outcome": {"by": "shopper", "plausible": False}}, True),
    "unanswered": ({"candidates": [], "decision": "unavailable"}, False),
}


def test_old_events_end_as_if_they_had_arrived_today(lane, trained):
    lemon = list_item(store=trained, name="Lemon", share=True, codes=["7"]).item
    checked = {"check": {"reason": "shortlist", "probability": 1}}
    lane.upload(*(lane.entry(reference=key, **one, **checked) for key, (one, _) in SALES.items()))
    slip = trained.examples.filter(event__reference="reviewed")
    review(examples=slip, verdict="lane-was-right", item=None, by=COMMAND_LINE)
    undo_learning(trained, plan_undo(store=trained, operator="c1"), by=COMMAND_LINE)
    merge_items(source=trained.listings.get(name="Lime").item, target=lemon, by=COMMAND_LINE)
    events, days = list(trained.events.order_by("pk").values()), list(trained.days.values())
    assert (days[0]["other_checks"], days[0]["other_right"]) == (5, 3)

    trained.events.update(first_choice=None, true_item=None, is_right=None, is_reviewed=False)
    for reference, (_, was_correction) in SALES.items():
        trained.events.filter(reference=reference).update(is_correction=was_correction)
    trained.interventions.update(kind="review")
    trained.days.update(other_checks=6, other_right=2)
    migration.fill(apps, None)
    refresh_events(trained, TimeSlice())

    assert list(trained.events.order_by("pk").values()) == events
    assert list(trained.days.values()) == days
