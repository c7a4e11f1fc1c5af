from playwright.sync_api import expect

from tests.support.cast import api_as
from tests.web.steps import click, expect_message


def test_an_undo_and_every_verdict_stay_reachable_however_many_follow(
    sign_in, lane, trained, north_manager
):
    lane.upload(lane.entry(outcome={"operator": "c1"}), *lane.confirmations(31))
    api = api_as(north_manager)
    api.post("/api/v1/interventions/undos", {"store": "n1", "operator": "c1"}, "json")
    for example in trained.examples.filter(withdrawn_at=None)[:31]:
        verdict = {"examples": [example.pk], "verdict": "discard"}
        assert api.post("/api/v1/interventions/reviews", verdict, "json").status_code == 201

    page = sign_in(north_manager, "/stores/n1/settings")
    page.locator("#undos").get_by_role("button", name="Take back").click()
    expect_message(page, "Took back: Withdrew 1 photo")

    for number in (2, 3, 4):
        click(page, "Next", "link")
        expect(page.get_by_text(f"Page {number} of 4")).to_be_in_viewport()
    expect(page.locator("#verdicts").get_by_role("button", name="Take back")).to_have_count(1)
