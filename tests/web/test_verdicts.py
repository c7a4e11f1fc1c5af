import pytest
from playwright.sync_api import expect

from tests.web.steps import click, expect_message


def labels_by_managers(store):
    reviewed = store.examples.filter(withdrawn_at=None).exclude(added_by=None)
    return [str(example.item) for example in reviewed.order_by("pk")]


@pytest.mark.parametrize(("path", "button"), [("/review", "Confirm"), ("/corrections", "Discard")])
def test_choosing_an_item_and_pressing_another_verdict_asks_which_is_meant(
    path, button, sign_in, queue_picks, trained, north_manager
):
    queue_picks(2)
    page = sign_in(north_manager, path)
    page.locator(".cards input").first.check()
    page.get_by_role("combobox", name="The right item").fill("lim")
    page.get_by_role("option", name="Lime").click()

    click(page, button)
    expect(page.get_by_role("dialog")).to_contain_text("Relabel as Lime?")
    click(page, "Cancel")
    assert not trained.interventions.exists()

    click(page, button)
    click(page, "Relabel as Lime")
    expect_message(page, "Relabelled 1 photo as Lime")
    assert labels_by_managers(trained) == ["Lime"]


def test_text_left_in_the_picker_also_asks(sign_in, queue_picks, trained, north_manager):
    queue_picks(1)
    page = sign_in(north_manager, "/review")
    page.locator(".cards input").check()
    page.get_by_role("combobox", name="The right item").fill("Lime")

    click(page, "Confirm")
    click(page, "Confirm the present label")
    expect_message(page, "Confirmed 1 photo")
    assert labels_by_managers(trained) == ["Tomato"]


def test_keys_pressed_faster_than_the_hub_answers_each_judge_the_next_photo(
    sign_in, queue_picks, trained, north_manager
):
    queue_picks(4)
    page = sign_in(north_manager, "/review")
    last = page.locator(".cards input").last.get_attribute("value")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("cdc")

    expect(page.locator(".cards input")).to_have_count(1)
    expect(page.locator(f".cards input[value='{last}']")).to_be_focused()
    summaries = trained.interventions.order_by("pk").values_list("summary", flat=True)
    assert [one.split()[0] for one in summaries] == ["Confirmed", "Discarded", "Confirmed"]


def test_a_verdict_on_no_photo_asks_for_one(sign_in, queue_picks, north_manager):
    queue_picks(1)
    page = sign_in(north_manager, "/review")
    click(page, "Confirm")
    expect_message(page, "Select at least one photo")
