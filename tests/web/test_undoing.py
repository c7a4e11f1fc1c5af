from playwright.sync_api import expect

from tests.support.cast import api_as, retrain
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


def test_an_operator_is_chosen_from_a_list_and_counted_before_anything_is_withdrawn(
    sign_in, lane, trained, north_manager
):
    lane.upload(*(lane.entry(outcome={"operator": one}) for one in ("c1", "c1", "c2")))
    page = sign_in(north_manager, "/stores/n1/settings")
    page.get_by_label("Operator").select_option(label="c1 (2 photos)")

    click(page, "Withdraw")
    expect(page.get_by_role("dialog")).to_contain_text("withdraws 2 photos taught by operator c1")
    assert not trained.interventions.exists()
    page.get_by_role("dialog").get_by_role("button", name="Withdraw").click()
    expect_message(page, "Withdrew 2 photos")


def test_lifting_the_pin_after_a_rollback_offers_to_leave_its_photos_out(
    sign_in, lane, trained, north_manager
):
    first = trained.release
    lane.upload(*(lane.entry(seed=seed) for seed in (50, 51)))
    retrain(trained)
    api_as(north_manager).post(f"/api/v1/releases/{first.pk}/rollback")
    page = sign_in(north_manager, "/stores/n1/models")
    expect(page.get_by_role("button", name="Lift the pin, and learn them again")).to_be_visible()

    click(page, "Lift the pin, and leave them out")
    expect_message(page, "Left out the 2 photos")
    expect(page.locator("#release-3")).to_contain_text("rolled back to the model of release 1")
    expect(page.locator("#release-3")).to_contain_text("lifted the pin. Left out the 2 photos")
    assert retrain(trained).model.prototype_count == first.model.prototype_count
