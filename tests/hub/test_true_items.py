"""Figures, the `sure` threshold, confused pairs and learning follow what was on the scale."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.events.models import Event
from freshlane_hub.figures.counting import counts_of
from freshlane_hub.figures.rates import Sums
from freshlane_hub.use_cases import true_items
from freshlane_hub.use_cases.merging import keep_apart, merge_items
from freshlane_hub.use_cases.pinning import pin
from freshlane_hub.use_cases.retention import prune_examples
from tests.support.cast import api_as, first_choice, retrain
from tests.support.pictures import photo

SHORTLIST = {"check": {"reason": "shortlist", "probability": 1}}
SPOT_CHECK = {"reason": "spot_check", "probability": 0.1}


@pytest.fixture
def api(north_manager):
    return api_as(north_manager)


def intervene(api, path, **body):
    response = api.post(f"/api/v1/interventions/{path}", body, "json")
    assert response.status_code in (200, 201, 204), response.text
    return response.json() if response.content else None


def report(api):
    return api.get("/api/v1/stores/n1/report").json()


def first_choice_rate(api):
    rate = report(api)["last_7_days"]["first_choice"]
    return rate and (rate["value"], rate["count"])


def by_code(lane, code, count, **record):
    sale = {"sold": None, "shows": "Plum", "outcome": {"code": code}}
    return [lane.entry(**sale, seed=seed, **record) for seed in range(count)]


def item(store, name):
    return store.listings.get(name=name).item


@pytest.mark.parametrize("added", ["before", "after"])
def test_sales_by_a_code_that_the_lane_lacks_are_corrections(added, api, lane, trained):
    pin(trained, by=COMMAND_LINE)
    if added == "before":
        list_item(store=trained, name="Orange", share=True, codes=["4012"])
    lane.upload(*by_code(lane, "04012", 12, **SHORTLIST))
    if added == "after":
        assert first_choice_rate(api) is None
        list_item(store=trained, name="Orange", share=True, codes=["4012"])
        retrain(trained)

    assert trained.events.filter(is_correction=True, item__name="Orange").count() == 12
    assert first_choice_rate(api) == (0, 12)
    assert [one["count"] for one in report(api)["confused_pairs"]] == [12]
    assert (report(api)["unknown_codes"], trained.unmatched_photos.count()) == ([], 0)
    api.delete("/api/v1/stores/n1/pin")
    retrain(trained)
    assert trained.examples.filter(in_place_of=lane.item_id("Lime")).count() == 12
    assert first_choice(trained, photo("Plum", 70)) == "Orange"


@pytest.mark.parametrize(("owner", "overrides"), [("Lemon", 3), ("Lime", 0)])
def test_an_unknown_code_overrides_a_sure_answer_only_if_it_is_another_items(
    owner, overrides, lane, trained
):
    lane.upload(*by_code(lane, "77", 3, decision="sure"))
    list_item(store=trained, name=owner, share=True, codes=["77"])
    retrain(trained)

    assert trained.days.get().overrides == overrides
    assert trained.examples.exclude(event=None).count() == overrides


def test_the_photos_of_an_unknown_code_are_few_and_go_after_a_month(lane, trained):
    lane.upload(*by_code(lane, "77", 55))
    prune_examples(trained, now=timezone.now() + timedelta(days=29))
    assert trained.unmatched_photos.count() == 50

    prune_examples(trained, now=timezone.now() + timedelta(days=31))
    assert not trained.unmatched_photos.exists()


@pytest.mark.parametrize("remedy", ["relabel", "lane-was-right", "discard", "undo"])
def test_all_that_cashiers_slips_caused_follows_the_review(remedy, api, lane, trained):
    sure = {"decision": "sure", "confidence": 0.99, "model": trained.release.model_id}
    checked = sure | {"asked": SPOT_CHECK, "check": SPOT_CHECK}
    lane.upload(*lane.confirmations(12, **checked), *lane.confirmations(90, check=None, **sure))

    def state():
        attention = api.get("/api/v1/overview").json()["needs_attention"]
        return (
            report(api)["last_7_days"]["sure_and_wrong"]["value"],
            [one["fix_in"] for one in attention if "sure and wrong" in one["text"]],
            len(report(api)["confused_pairs"]),
            retrain(trained).model.sure_above,
        )

    before = state()
    slip = {"said": "Lime", "shows": "Lime", "sold": "Lemon"}
    lane.upload(
        *(lane.entry(**slip, **checked, outcome={"operator": "c1"}, seed=n) for n in range(4))
    )
    rate, attention, pairs, threshold = spoiled = state()
    assert (rate > 0.2, attention, pairs, threshold > before[3]) == (
        True,
        ["sure-mistakes"],
        1,
        True,
    )

    if remedy == "undo":
        made = intervene(api, "undos", store="n1", operator="C1")
    else:
        slips = list(trained.examples.filter(operator="c1").values_list("pk", flat=True))
        lime = int(lane.item_id("Lime")) if remedy == "relabel" else None
        made = intervene(api, "reviews", examples=slips, verdict=remedy, item=lime)
    assert state() == before

    intervene(api, f"{made['id']}/revert")
    assert state() == spoiled


def test_a_manager_can_find_a_mistake_that_the_cashier_accepted(api, lane, trained):
    lane.upload(*lane.confirmations(1))
    accepted = trained.examples.exclude(event=None).get()
    intervene(api, "reviews", examples=[accepted.pk], verdict="relabel", item=lane.item_id("Lime"))

    (pair,) = report(api)["confused_pairs"]
    assert (pair["sold"]["name"], pair["taken_for"]["name"]) == ("Lime", "Tomato")
    assert first_choice_rate(api) == (0, 1)
    assert len(api.get("/api/v1/events?is_right=false").json()["results"]) == 1


def test_a_merge_makes_its_confusions_right_and_keeping_apart_changes_nothing(api, lane, trained):
    late = [lane.entry(said="Lime", sold=sold, **SHORTLIST) for sold in ("Lemon", "Tomato")]
    lane.upload(*(lane.entry(said="Lime", sold=sold, **SHORTLIST) for sold in ("Lemon", "Tomato")))
    merge_items(source=item(trained, "Lime"), target=item(trained, "Lemon"), by=COMMAND_LINE)
    assert first_choice_rate(api) == (0.5, 2)

    lane.upload(*late)
    assert first_choice_rate(api) == (0.5, 4)
    keep_apart(trained.listings.get(name="Lemon"), by=COMMAND_LINE)
    true_items.refresh_truth(trained, Event.objects.all())
    assert first_choice_rate(api) == (0.5, 4)


def test_a_job_refreshes_what_is_too_much_for_a_request(api, lane, trained, monkeypatch):
    monkeypatch.setattr(true_items, "BATCH_SIZE", 2)
    lane.upload(*lane.confirmations(7))
    intervene(api, "undos", store="n1", lane=lane.enrollment.lane)
    assert first_choice_rate(api) == (1, 5)

    retrain(trained)
    assert first_choice_rate(api) is None


@pytest.mark.parametrize("seed", range(5))
def test_the_sums_are_those_of_the_events_whatever_happens(seed, api, lane, trained):
    rng, entries, made = random.Random(seed), [], []
    names, earlier = ["Tomato", "Lime", "Lemon"], (timezone.now() - timedelta(hours=1)).isoformat()

    def sale():
        who = {"operator": rng.choice("ab"), "by": rng.choice(["cashier", "shopper"])}
        how = rng.choice([SHORTLIST, {"decision": "sure", "check": SPOT_CHECK}])
        sold = rng.choice([*names, None])
        outcome = who | {"plausible": rng.random() < 0.8} | ({} if sold else {"code": "9"})
        return {"sold": sold, "outcome": outcome, "occurred_at": earlier, **how}

    for step in range(30):
        live = [one.pk for one in trained.examples.filter(withdrawn_at=None).exclude(event=None)]
        action = rng.choice(["sell", "sell", "revise", "review", "undo", "revert"])
        reply = None
        if action == "revise" and entries:
            change = rng.choice([sale(), {"sold": None, "void": True}])
            entries.append(lane.revision_of(entries.pop(rng.randrange(len(entries))), **change))
            lane.upload(entries[-1])
        elif action == "review" and live:
            verdict = rng.choice(["confirm", "lane-was-right", "discard"])
            reply = intervene(api, "reviews", examples=[rng.choice(live)], verdict=verdict)
        elif action == "undo" and trained.examples.filter(operator="a").exists():
            reply = intervene(api, "undos", store="n1", operator="a")
        elif action == "revert" and made:
            intervene(api, f"{made.pop()['id']}/revert")
        else:
            entries.append(lane.entry(**sale()))
            lane.upload(entries[-1])
        made += [reply] if reply else []
        if step == 20:
            list_item(store=trained, name="Lemon", share=True, codes=["9"])
            retrain(trained)

    truths = list(trained.events.order_by("pk").values())
    true_items.refresh_truth(trained, Event.objects.all())
    assert list(trained.events.order_by("pk").values()) == truths
    expected = Counter()
    for event in trained.events.all():
        expected.update(counts_of(event))
    sums = vars(Sums.of(trained.days.aggregate(**Sums.columns())))
    assert sums == pytest.approx({name: expected[name] for name in sums})
    for example in trained.examples.filter(withdrawn_at=None).exclude(event=None):
        assert example.event.true_item in (example.item, None)


def test_new_names_cost_the_same_few_queries_however_many_there_are(lane, trained):
    def named(number):
        return {"name": f"Item {number}", "key": f"/item {number}"}

    items = Item.objects.bulk_create(Item(**named(number)) for number in range(3500))
    Listing.objects.bulk_create(
        Listing(store=trained, item=one, **named(number)) for number, one in enumerate(items)
    )
    template = lane.entry(sold=None)

    def catalogue_queries(names):
        entries = [
            lane.revision_of(template, sold=name, outcome={"code": name}) | {"evidence": None}
            for name in names
        ]
        for number, entry in enumerate(entries):
            entry["record"]["event"] = f"{len(names):016x}{number:016x}"
        with CaptureQueriesContext(connection) as queries:
            assert lane.upload(*entries)["rejected"] == []
        return sum("catalog_" in query["sql"] for query in queries)

    few = catalogue_queries(["Fig", "Date"])
    # SQLite splits a long insert in two or three.
    assert catalogue_queries([f"New {number}" for number in range(200)]) <= few + 6
    assert trained.listings.filter(added_at_till=True, item__codes__isnull=False).count() == 202
    assert not trained.events.filter(item=None).exists()
