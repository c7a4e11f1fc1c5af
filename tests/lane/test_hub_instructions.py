"""What the hub tells a lane to do: its mode, its spot checks and its token."""

import random

import pytest
from django.utils import timezone

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.lanes.enrollment import ask_for_rotation
from freshlane_hub.use_cases.pinning import roll_back
from freshlane_hub.use_cases.stores import change_store
from freshlane_lane.checkout import LaneEnvironment
from freshlane_lane.hub_client import HubError
from tests.support.cast import retrain
from tests.support.pictures import photo
from tests.support.processes import free_port


def test_a_silent_lane_shows_the_till_nothing_but_learns_and_is_scored(till, trained):
    change_store(trained, by=COMMAND_LINE, mode="silent")
    till.sync()
    replies = [till.weigh(photo(name, 9)) for name in ("Lime", "Plum")]
    receipts = [
        till.settle(reply, item=name).json()
        for reply, name in zip(replies, ("Lime", "Plum"), strict=True)
    ]
    till.sync()

    assert {(one["decision"], one["reason"], len(one["candidates"])) for one in replies} == {
        ("unavailable", "silent", 0)
    }
    assert not any(receipt["correction"] for receipt in receipts)
    day = trained.days.get()
    assert (day.weighings, day.automatic, day.sure_checks + day.other_checks) == (2, 0, 2)
    assert retrain(trained).model.item_count == 4


def test_a_lane_that_is_switched_off_stays_off_with_no_hub_and_keeps_no_photo(till, trained):
    trained.lanes.update(mode="off")
    till.sync()
    till.restart(hub_url=f"http://127.0.0.1:{free_port()}")
    reply = till.weigh(photo("Plum"))
    assert (reply["reason"], till.settle(reply, item="Lime").status_code) == ("off", 200)

    till.restart()
    till.sync()
    assert (trained.events.count(), trained.examples.count()) == (1, 12)


def test_a_share_of_sure_answers_is_put_to_a_person(till, trained):
    retrain(change_store(trained, by=COMMAND_LINE, first_spot_check_share=0.5))
    till.restart(environment=LaneEnvironment(rng=random.Random(0)))
    till.sync()
    replies = [till.weigh(photo("Lime", 9)) for _ in range(30)]
    asked = [reply for reply in replies if reply["decision"] == "shortlist"]
    till.settle(asked[0], item="Lime")
    till.sync()

    assert 8 < len(asked) < 22
    checked = trained.events.get(chosen_by="cashier")
    assert (checked.decision, checked.check_reason, checked.check_probability) == (
        "sure",
        "spot_check",
        0.5,
    )


def test_a_sure_answer_near_the_threshold_is_checked_beyond_the_share(till, trained, monkeypatch):
    monkeypatch.setattr("freshlane_vision.learning.spot_checks._TYPICAL_ERROR_PROBABILITY", 1e-9)
    retrain(change_store(trained, by=COMMAND_LINE, first_spot_check_share=0.001))
    till.restart(environment=LaneEnvironment(rng=random.Random(0)))
    till.sync()
    replies = [till.weigh(photo("Lime", 9)) for _ in range(30)]
    till.settle(next(reply for reply in replies if reply["decision"] == "shortlist"), item="Lime")
    till.sync()

    assert trained.events.get(chosen_by="cashier").check_probability == 0.25


def test_a_heartbeat_carries_version_model_backlog_and_latency(till, trained):
    till.weigh(photo("Lime"))
    till.sync()
    row = trained.lanes.get()
    assert (bool(row.version), row.model, row.pending_events) == (True, trained.release.model_id, 0)
    assert row.latency_ms is not None


def test_a_rollback_does_not_bring_back_the_lanes_own_corrections(till, trained):
    first = trained.release
    till.settle(till.weigh(photo("Plum")), item="Plum")
    till.sync()
    retrain(trained)
    till.sync()
    roll_back(to=first, by=COMMAND_LINE)

    assert till.sync()["model"] == first.model_id
    assert till.first_choice(photo("Plum")) != "Plum"


def token_of(till):
    return till.folder.read_identity().enrollment.token


def test_a_token_rotates_even_if_a_reply_is_lost(till, trained, monkeypatch):
    old, hub = token_of(till), till.lane.sync.hub
    ask_for_rotation(trained.lanes.get())
    ask = hub.next_token

    def losing_the_reply():
        ask()
        raise HubError("The line dropped.")

    with monkeypatch.context() as patch:
        patch.setattr(hub, "next_token", losing_the_reply)
        assert "dropped" in till.sync()["sync_problem"]
    till.sync()
    till.restart()

    assert (till.sync()["sync_problem"], token_of(till) != old) == (None, True)
    till.lane.sync.hub.use_token(old)
    with pytest.raises(HubError, match="unknown to the hub"):
        till.lane.sync.hub.poll(unless=None)


def test_a_hub_restored_from_before_a_rotation_still_knows_the_lane(till, trained):
    backed_up = trained.lanes.values("token_digest", "token_due_at").get()
    trained.lanes.update(token_due_at=timezone.now())
    till.sync()
    till.sync()
    assert trained.lanes.get().token_digest != backed_up["token_digest"]

    trained.lanes.update(**backed_up)
    assert till.sync()["sync_problem"] is None
    trained.lanes.update(revoked_at=timezone.now())
    assert "revoked" in till.sync()["sync_problem"]
