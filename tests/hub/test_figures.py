import random
from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.events.clocks import LaneClock
from freshlane_hub.events.models import Event
from freshlane_hub.events.truth import derive_truth
from freshlane_hub.figures.attention import readiness_of
from freshlane_hub.figures.counting import counts_of
from freshlane_hub.figures.drift import flag_drift
from freshlane_hub.figures.mistakes import commonest_causes, recent_mistakes
from freshlane_hub.figures.rates import Sums
from freshlane_hub.figures.weak_spots import UnknownCode, confused_pairs, unknown_codes
from freshlane_hub.use_cases.stores import change_store
from tests.support.cast import api_as, retrain
from tests.support.lanes import FakeLane

NOW = datetime(2030, 6, 1, tzinfo=UTC)


def spot_check(probability):
    check = {"reason": "spot_check", "probability": probability}
    return {"decision": "sure", "asked": check, "check": check}


def simulated_rates(seed):
    """Early answers are checked more often than late ones, and are wrong more often too."""
    rng, counts, right, sure_and_wrong = random.Random(seed), [], 0, 0
    for number in range(4000):
        is_early, is_sure = number < 1000, rng.random() < 0.8
        is_wrong = rng.random() < ((0.1 if is_early else 0.02) if is_sure else 0.3)
        odds = (0.5 if is_early else 0.1) if is_sure else 1
        is_checked = rng.random() < odds
        event = Event(
            decision="sure" if is_sure else "shortlist",
            candidates=[{}],
            item_id=1,
            first_choice_id=2 if is_wrong and is_checked else 1,
            check_probability=odds if is_checked else None,
        )
        derive_truth(event)
        counts.append(Sums(**counts_of(event)))
        right, sure_and_wrong = right + (not is_wrong), sure_and_wrong + (is_sure and is_wrong)
    return Sums.total(counts), right / 4000, sure_and_wrong / 4000


def test_the_estimates_agree_with_a_known_truth():
    runs = [simulated_rates(seed) for seed in range(10)]
    for name, place in (("first_choice", 1), ("sure_and_wrong", 2)):
        pairs = [(getattr(run[0], name), run[place]) for run in runs]
        assert sum(rate.value - truth for rate, truth in pairs) / 10 == pytest.approx(0, abs=0.005)
        assert sum(rate.low <= truth <= rate.high for rate, truth in pairs) >= 9


def test_unchecked_sure_answers_prove_nothing(lane, trained):
    lane.upload(
        *(lane.entry(said="Lemon", decision="sure", outcome={"by": "auto"}) for _ in range(5))
    )
    rates = Sums.of(trained.days.aggregate(**Sums.columns())).rates
    assert (rates.rung_up.value, rates.first_choice, rates.sure_and_wrong) == (1, None, None)


def test_the_figures_follow_a_late_pick_and_a_void(lane, trained):
    weighed = lane.entry(sold=None, **spot_check(0.25) | {"check": None})
    lane.upload(weighed)
    lane.upload(picked := lane.revision_of(weighed, **spot_check(0.25)))
    day = trained.days.get()
    assert (day.weighings, day.automatic, day.sure_checks, day.sure_wrong_weight) == (1, 0, 1, 4)

    lane.upload(lane.revision_of(picked, sold=None, void=True))
    assert Sums.of(trained.days.aggregate(**Sums.columns())) == Sums()


def test_spot_checks_over_the_budget_tighten_sure_and_taper(lane, trained):
    change_store(trained, by=COMMAND_LINE, first_spot_check_share=0.5)
    first = retrain(trained).model
    checked = {"model": first.pk, "confidence": 0.97, **spot_check(0.5)}
    lane.upload(*(lane.entry(said="Lime" if n < 3 else "Lemon", **checked) for n in range(15)))

    manifest = retrain(trained).model.signed.verify(lane.enrollment.public_key)
    assert (first.sure_above < 0.97 < manifest.sure_above, manifest.spot_check_share) == (
        True,
        0.25,
    )


def test_a_day_is_the_stores_own(lane, trained):
    change_store(trained, by=COMMAND_LINE, time_zone="Pacific/Auckland")
    yesterday = timezone.now().date() - timedelta(days=2)
    lane.upload(lane.entry(occurred_at=f"{yesterday}T20:00:00Z"))
    assert trained.days.get().day == yesterday + timedelta(days=1)


@pytest.mark.parametrize(
    ("told", "sent_at", "hours_ago"),
    [
        (NOW - timedelta(hours=3), NOW, 3),
        (datetime(1970, 1, 1, 1, tzinfo=UTC), datetime(1970, 1, 1, 4, tzinfo=UTC), 3),
        (NOW + timedelta(days=900), NOW + timedelta(days=900, hours=3), 3),
        (datetime(1970, 1, 1, tzinfo=UTC), NOW, 0),
        (NOW - timedelta(hours=3), datetime(1970, 1, 1, tzinfo=UTC), 3),
    ],
    ids=["right", "behind", "ahead", "set since", "lost since"],
)
def test_a_wrong_clock_is_put_right(told, sent_at, hours_ago):
    clock = LaneClock(NOW - timedelta(days=100), sent_at, NOW)
    assert clock.true_time(told) == NOW - timedelta(hours=hours_ago)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({}, ""),
        ({"brightness": 0.2}, "lamp"),
        ({"sharpness": 0.05}, "glass"),
        ({"across": 0.8}, "moved"),
        (None, "less often"),
    ],
)
def test_a_lane_that_drifts_is_flagged(change, advice, lane):
    usual = {"brightness": 0.6, "sharpness": 0.2, "across": 0.5, "down": 0.5}
    week_ago = (timezone.now() - timedelta(days=7)).isoformat()
    lane.upload(*lane.confirmations(30, picture=usual, occurred_at=week_ago))
    today = lane.confirmations(30, picture=usual | (change or {}))
    for entry in today if change is None else ():
        entry["record"]["candidates"][0] |= {"item_id": "0", "name": "Fig"}
    lane.upload(*today)

    flag_drift(now=timezone.now())
    assert advice in lane.row.drift
    assert bool(advice) == bool(lane.row.drift)


@pytest.mark.parametrize(
    ("sums", "is_ready", "reason"),
    [
        (Sums(weighings=50, other_checks=50, other_right=50), False, "50 of the 200"),
        (Sums(weighings=300, other_checks=300, other_right=255), False, "safely above"),
        (Sums(300, 0, 0, 300, 300, 300, 300, 9), False, "over its budget"),
        (Sums(weighings=300, other_checks=300, other_right=290), True, "97%"),
    ],
)
def test_whether_a_silent_store_is_ready(sums, is_ready, reason):
    verdict = readiness_of(sums, budget=0.01)
    assert (verdict.is_ready, reason in verdict.reason) == (is_ready, True)


def test_what_harms_trade_comes_first_and_a_stores_report_names_its_weak_spots(
    lane, trained, south, administrator
):
    lane.upload(
        *(lane.entry(**spot_check(0.5)) for _ in range(6)),
        lane.entry(sold=None, outcome={"code": "004999"}),
    )
    type(lane.row).objects.filter(pk=FakeLane(south).row.pk).update(seen_at=NOW.replace(year=2020))
    client = api_as(administrator)

    concerns = client.get("/api/v1/overview").json()["needs_attention"]
    assert (concerns[0]["store"], "sure and wrong" in concerns[0]["text"]) == ("n1", True)
    assert "1 of 1 lane offline" in [one["text"] for one in concerns if one["store"] == "s1"]
    report = client.get("/api/v1/stores/n1/report").json()
    (pair,) = report["confused_pairs"]
    assert (pair["sold"]["name"], pair["taken_for"]["name"], pair["count"]) == ("Lemon", "Lime", 6)
    assert pair["sold"]["example"] != pair["taken_for"]["example"]
    assert report["unknown_codes"] == [{"code": "4999", "count": 1, "item": None}]
    assert len(report["items_needing_photos"]) == 3
    assert list(map(date.fromisoformat, report["by_day"])) == [trained.days.get().day]


def test_a_store_page_spells_items_and_operators_one_way(lane, trained):
    trained.listings.filter(name="Lemon").update(name="LEMON")
    lane.upload(*(lane.entry(sold="LEMON", outcome={"operator": one}) for one in ("c1", "C1")))

    now = timezone.now()
    causes = commonest_causes(recent_mistakes(trained, now=now, sure_only=False))
    (pair,) = confused_pairs(trained, now=now)
    assert pair.sold.name == causes.pairs[0][1] == "Lemon"
    assert [(name.lower(), count) for name, count in causes.operators] == [("c1", 2)]


def test_an_unknown_code_names_the_shared_item_that_has_it(lane, trained, south):
    pineapple = list_item(store=south, name="Pineapple", group=None, share=True).item
    pineapple.codes.create(value="4430", key="4430")
    lane.upload(lane.entry(sold=None, outcome={"code": "004430"}))
    assert unknown_codes(trained) == [UnknownCode("4430", 1, "Pineapple")]
