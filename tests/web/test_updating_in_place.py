import pytest
from playwright.sync_api import expect

from freshlane_hub.catalog.assortments import list_item
from tests.support.cast import retrain
from tests.web.steps import PHONE, click, expect_message


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 600}], ids=["phone", "desktop"])
def test_a_verdict_far_down_the_page_keeps_the_place_and_shows_its_undo(
    size, sign_in, page, queue_picks, north_manager
):
    queue_picks(30)
    page.set_viewport_size(size)
    sign_in(north_manager, "/review")
    boxes = page.locator(".cards input")
    following = page.locator(f".cards input[value='{boxes.nth(18).get_attribute('value')}']")
    boxes.nth(17).check()
    scrolled = page.evaluate("window.notReloaded = true; scrollY")
    assert scrolled > size["height"] / 2
    expect(page.get_by_role("button", name="Discard")).to_be_in_viewport(ratio=1)

    click(page, "Discard")
    expect_message(page, "Discarded 1 photo")
    expect(boxes).to_have_count(29)
    expect(following).to_be_focused()
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    assert page.evaluate("[window.notReloaded, scrollY]") == [True, scrolled]

    page.keyboard.press("u")
    expect(boxes).to_have_count(30)
    expect(following).to_be_focused()


def test_rolling_back_far_down_the_page_keeps_the_row_in_view_and_in_focus(
    sign_in, page, trained, north_manager
):
    for name in ("Fig", "Kiwi", "Leek", "Pear"):
        list_item(store=trained, name=name, share=True)
        retrain(trained)
    page.set_viewport_size(PHONE)
    sign_in(north_manager, "/stores/n1/models")
    page.get_by_role("button", name="Roll back to release 1").press("Enter")

    expect_message(page, "back to release 1")
    expect(page.get_by_role("status")).to_be_in_viewport(ratio=1)
    expect(page.locator("#release-1")).to_be_focused()
    expect(page.locator("#release-1")).to_be_in_viewport()


def test_unsaved_text_survives_an_action_elsewhere_on_the_page(sign_in, trained, administrator):
    item = trained.listings.get(name="Lime").item_id
    page = sign_in(administrator, f"/items/{item}?store=n1")
    page.get_by_label("Plain English for every store").fill("a small green citrus")
    page.get_by_role("combobox", name="The other item").fill("Lem")
    page.locator(".cards input").first.check()

    click(page, "Stop selling it")
    expect(page.get_by_text("does not sell it")).to_be_visible()
    expect(page.get_by_label("Plain English for every store")).to_have_value("a small green citrus")
    expect(page.get_by_role("combobox", name="The other item")).to_have_value("Lem")
    expect(page.get_by_text("1 selected")).to_be_visible()


def test_an_items_progress_is_polled_through_failures(sign_in, trained, north_manager):
    plum = list_item(store=trained, name="Plum", share=True).item_id
    page = sign_in(north_manager, f"/items/{plum}?store=n1")
    expect(page.locator("#progress")).to_contain_text("is learning")
    page.route("**/items/*", lambda route: route.fulfill(status=503))
    expect(page.get_by_text("may be out of date")).to_be_visible()

    retrain(trained)
    page.unroute("**/items/*")
    expect(page.locator("#progress")).not_to_contain_text("is learning")
    expect(page.get_by_text("may be out of date")).to_be_hidden()
