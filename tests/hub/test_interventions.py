from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.use_cases.ageing import age_store
from freshlane_hub.use_cases.retention import prune_events, prune_examples
from freshlane_hub.use_cases.stores import change_store
from tests.support.cast import api_as, first_choice, import_folder, retrain
from tests.support.lanes import FakeLane
from tests.support.pictures import photo

ODD = {"said": "Lime", "sold": "Tomato", "shows": "Plum", "outcome": {"plausible": False}}


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def what_it_knows(store):
    model = retrain(store).model
    return set(model.parts.all()), model.sure_above, model.item_count


@pytest.fixture
def post(north_manager):
    client = api_as(north_manager)

    def post(path, **body):
        response = client.post(f"/api/v1/interventions/{path}", body, "json")
        assert response.status_code in (201, 204), response.text
        return response.json()["id"] if response.content else None

    return post


@pytest.fixture
def queued(lane, trained):
    entry = lane.entry(**ODD)
    lane.upload(entry)
    retrain(trained)
    return entry, trained.review_items.get().example


@pytest.mark.parametrize(
    ("verdict", "learned"), [("confirm", ["Tomato"]), ("relabel", ["Lemon"]), ("discard", [])]
)
def test_a_verdict_empties_the_queue_and_can_be_taken_back(verdict, learned, queued, post, trained):
    before, (_, example) = what_it_knows(trained), queued
    item = trained.listings.get(name="Lemon").item_id if verdict == "relabel" else None

    made = post("reviews", examples=[example.pk], verdict=verdict, item=item)
    assert not trained.review_items.exists()
    retrain(trained)
    reviewed = trained.prototypes.filter(example__event=example.event)
    assert [one.item.name for one in reviewed] == learned
    assert trained.events.get().is_correction

    post(f"{made}/revert")
    assert trained.review_items.get().example == example
    assert what_it_knows(trained) == before


def test_a_void_outranks_a_manager_and_a_second_pick_does_not(queued, lane, post, trained):
    entry, example = queued
    made = post("reviews", examples=[example.pk], verdict="confirm")
    live = trained.examples.filter(event=example.event, withdrawn_at=None)

    lane.upload(again := lane.revision_of(entry, sold="Lemon"))
    assert live.get().item.name == "Tomato"
    lane.upload(lane.revision_of(again, sold=None, void=True))
    post(f"{made}/revert")
    assert not live.exists()


@pytest.mark.parametrize("scope", ["lane", "operator", "since"])
def test_undo_gives_the_model_that_would_have_been_trained_without_it(scope, lane, post, trained):
    model, bad = trained.release.model_id, FakeLane(trained)
    lane.upload(
        *lane.confirmations(9, occurred_at=days_ago(5)), lane.entry(seed=7, occurred_at=days_ago(4))
    )
    without = what_it_knows(trained)
    override = {
        "model": model,
        "decision": "sure",
        "confidence": 0.99,
        "check": {"reason": "override", "probability": None},
    }
    slips = {"outcome": {"operator": "7"}, "occurred_at": days_ago(1)}
    bad.upload(
        *(
            bad.entry(sold=name, shows="Plum", **slips, **override)
            for name in ("Tomato", "Tomato", "Typo")
        )
    )
    learned = what_it_knows(trained)
    assert all(ours != theirs for ours, theirs in zip(learned, without, strict=True))

    undo = post(
        "undos",
        until=days_ago(0.5),
        store="n1",
        **{scope: {"lane": bad.enrollment.lane, "operator": "7", "since": days_ago(2)}[scope]},
    )
    assert what_it_knows(trained) == without

    post(f"{undo}/revert")
    assert what_it_knows(trained) == learned


def test_undo_catches_what_an_offline_lane_sends_later(lane, post, trained):
    post("undos", store="n1", lane=lane.enrollment.lane)
    lane.upload(lane.entry(occurred_at=days_ago(1)), lane.entry(seed=51))
    assert retrain(trained).model.prototype_count == 13


def test_undo_reaches_the_other_stores(lane, post, trained, south):
    for name in ("Tomato", "Lime", "Lemon"):
        list_item(store=south, name=name, share=True)
    refresh_snapshot(now=timezone.now())
    without = what_it_knows(south)
    lane.upload(lane.entry(said="Lime", sold="Lemon"))
    retrain(trained)
    refresh_snapshot(now=timezone.now())
    assert what_it_knows(south) != without

    post("undos", store="n1", lane=lane.enrollment.lane)
    refresh_snapshot(now=timezone.now())
    assert what_it_knows(south) == without


def test_shoppers_who_ring_plums_as_tomatoes_teach_nothing(lane, trained):
    before = what_it_knows(trained)
    cheating = ODD | {"outcome": {"by": "shopper", "plausible": False}}
    lane.upload(
        *(lane.entry(**cheating, seed=seed, occurred_at=days_ago(seed)) for seed in range(10))
    )

    assert (what_it_knows(trained), trained.review_items.count()) == (before, 10)


def test_settling_the_old_log_changes_no_model(lane, trained):
    for days in (80, 50, 35, 3):
        lane.upload(
            *lane.confirmations(9, first_seed=10 * days, occurred_at=days_ago(days)),
            lane.entry(seed=days, occurred_at=days_ago(days)),
        )
    before = what_it_knows(trained)

    age_store(trained, now=timezone.now())
    prune_examples(trained, now=timezone.now())
    change_store(trained, by=COMMAND_LINE, sure_and_wrong_budget=0.02)

    retired = trained.examples.filter(is_retired=True)
    assert retired.exists()
    assert not retired.exclude(crop="", vectors=None).exists()
    assert what_it_knows(trained) == before


def test_decay_asks_for_a_retrain_only_when_a_prototype_goes_and_its_record_stays(lane, trained):
    stale = lane.entry(sold="Lemon", shows="Plum", occurred_at=days_ago(20))
    lane.upload(stale, *(lane.entry(seed=seed) for seed in range(6)), *lane.confirmations(30))
    retrain(trained)
    age_store(trained, now=timezone.now() + timedelta(days=1))
    assert not trained.jobs.filter(state="queued").exists()
    assert first_choice(trained, photo("Plum", 50)) == "Lemon"

    trained = change_store(trained, by=COMMAND_LINE, half_life_days=2)
    retrain(trained)

    record = trained.examples.get(event__uuid=stale["record"]["event"])
    assert not trained.prototypes.filter(example=record).exists()
    assert (record.item.name, record.in_place_of) == ("Lemon", lane.item_id("Lime"))


def test_the_daily_job_notices_a_prototype_that_has_gone_stale(lane, trained):
    lane.upload(*(lane.entry(seed=seed) for seed in range(6)), *lane.confirmations(150))
    retrain(trained)
    age_store(trained, now=timezone.now() + timedelta(days=70))
    assert trained.jobs.filter(state="queued", kind="retrain").exists()


def test_old_events_go_but_their_figures_and_the_corrections_stay(lane, trained):
    lane.upload(*lane.confirmations(5), lane.entry())
    prune_events(trained, now=timezone.now() + timedelta(days=179))
    assert trained.events.count() == 6

    prune_events(trained, now=timezone.now() + timedelta(days=181))
    assert (trained.events.get().is_correction, trained.days.get().weighings) == (True, 6)


def test_taking_back_a_relabel_takes_its_item_out_of_the_assortment_again(
    queued, post, trained, south
):
    fig = list_item(store=south, name="Fig", share=True).item_id
    made = post("reviews", examples=[queued[1].pk], verdict="relabel", item=fig)
    assert trained.listings.count() == 4

    post(f"{made}/revert")
    assert trained.listings.count() == 3


def test_taking_back_one_undo_leaves_another_standing(lane, post, trained):
    before = what_it_knows(trained)
    lane.upload(lane.entry(outcome={"operator": "7"}, occurred_at=days_ago(1)))
    first = post("undos", store="n1", lane=lane.enrollment.lane)
    post("undos", store="n1", operator="7")
    post(f"{first}/revert")

    assert what_it_knows(trained) == before


def test_a_correction_that_a_manager_confirms_ranks_first(lane, post, trained):
    lane.upload(lane.entry(**ODD | {"shows": "Lime"}))
    retrain(trained)
    post("reviews", examples=[trained.review_items.get().pk], verdict="confirm")
    retrain(trained)

    assert first_choice(trained, photo("Lime", 50)) == "Tomato"


def test_a_verdicts_message_names_the_item_and_says_if_it_joined(queued, post, trained, south):
    fig = list_item(store=south, name="Fig", share=True).item_id
    post("reviews", examples=[queued[1].pk], verdict="relabel", item=fig)
    relabelled = trained.examples.latest("pk")
    post("reviews", examples=[relabelled.pk], verdict="lane-was-right")

    assert [one.text for one in AuditEntry.objects.order_by("pk")][-2:] == [
        "Relabelled 1 photo as Fig. Fig joined the assortment of North Street.",
        "Relabelled 1 photo as Lime, as the lane said.",
    ]


def test_no_lane_was_right_about_an_imported_photo(trained, north_manager):
    body = {"examples": [trained.examples.earliest("pk").pk], "verdict": "lane-was-right"}
    response = api_as(north_manager).post("/api/v1/interventions/reviews", body, "json")

    assert (response.status_code, "Choose the right item" in response.text) == (400, True)
    assert not trained.interventions.exists()


def test_an_operator_is_listed_counted_and_undone_in_any_case(lane, trained, north_manager):
    api = api_as(north_manager)
    checked = {"check": {"reason": "shortlist", "probability": 1}, "occurred_at": days_ago(1)}
    lane.upload(*(lane.entry(outcome={"operator": one}, **checked) for one in ("c1", "C1", "c2")))
    operators = api.get("/api/v1/stores/n1/operators").json()
    assert [(one["name"].lower(), one["photos"]) for one in operators] == [("c1", 2), ("c2", 1)]

    body = {"store": "n1", "operator": "C1", "since": "2020-03-01T08:00"}
    preview = api.post("/api/v1/interventions/undos/preview", body, "json").json()
    assert (preview["photos"], preview["weighings"], trained.interventions.count()) == (2, 2, 0)
    undo = api.post("/api/v1/interventions/undos", body, "json").json()
    assert undo["summary"].startswith("Withdrew 2 photos")
    until = datetime.fromisoformat(undo["until"])
    assert undo["summary"].endswith(f"from 01 Mar 2020, 08:00 until {until:%d %b %Y, %H:%M}")

    unknown = api.post("/api/v1/interventions/undos", body | {"operator": "c3"}, "json")
    assert (unknown.status_code, "No operator 'c3'" in unknown.text) == (400, True)


def test_a_void_leaves_an_item_that_a_manager_has_given_a_photo(queued, lane, post, trained, south):
    fig = list_item(store=south, name="Fig", share=True).item_id
    post("reviews", examples=[queued[1].pk], verdict="relabel", item=fig)
    lane.upload(sale := lane.entry(sold="Fig"))
    lane.upload(lane.revision_of(sale, sold=None, void=True))

    assert trained.listings.filter(item=fig).exists()


def test_undoing_the_day_of_a_review_keeps_the_earlier_photo(lane, post, trained):
    lane.upload(lane.entry(occurred_at=days_ago(3)))
    post("reviews", examples=[trained.examples.latest("pk").pk], verdict="confirm")
    post("undos", store="n1", since=days_ago(1))

    assert trained.examples.filter(withdrawn_at=None).get().event.true_item.name == "Lemon"


def test_a_photo_that_was_imported_twice_comes_back_once(post, trained, tmp_path):
    discard = post("reviews", examples=[trained.examples.earliest("pk").pk], verdict="discard")
    import_folder(trained, tmp_path / "photos")
    undo = post("undos", store="n1", since=days_ago(1))
    for made in (discard, undo):
        post(f"{made}/revert")

    assert (trained.examples.count(), trained.examples.filter(withdrawn_at=None).count()) == (
        13,
        12,
    )
