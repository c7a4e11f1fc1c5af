import pytest
from playwright.sync_api import expect

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.items import name_fields
from freshlane_hub.catalog.models import Item
from tests.support.browsing import serious_faults
from tests.web.steps import click, expect_message


@pytest.fixture
def large_catalogue(hub):
    names = [("Yellow-Onion", "Onion"), ("Yellow-Bell-Pepper", "Pepper"), ("Pomegranate", None)]
    names += [("Floury-Potato", "Potato"), ("Sweet-Potato", "Potato")]
    names += [(f"Yellow variety {number}", "Squash") for number in range(3500)]
    Item.objects.bulk_create(Item(**name_fields(*name)) for name in names)


@pytest.fixture
def review(sign_in, queue_picks, large_catalogue, north_manager):
    """The review queue, with the first of its three photos in focus."""
    queue_picks(3)
    page = sign_in(north_manager, "/review")
    page.keyboard.press("ArrowRight")
    return page


def test_a_name_typed_fast_and_entered_at_once_relabels_as_that_item(review):
    review.keyboard.type("rYellow-Onion\n")

    expect_message(review, "Relabelled 1 photo as Onion/Yellow-Onion")
    expect(review.locator(".cards input")).to_have_count(2)
    expect(review.locator(".cards input").first).to_be_focused()
    expect(review.get_by_role("combobox", name="The right item")).to_have_value("")


def test_enter_on_an_ambiguous_name_waits_for_a_choice(review, trained):
    review.keyboard.type("rPotato\n")
    expect(review.get_by_role("listbox").get_by_role("option")).to_contain_text(
        ["Potato/Floury-Potato", "Potato/Sweet-Potato"]
    )
    assert serious_faults(review) == []
    assert not trained.interventions.exists()

    for key in ("ArrowDown", "ArrowDown", "Enter"):
        review.keyboard.press(key)
    expect_message(review, "Relabelled 1 photo as Potato/Sweet-Potato")


def test_enter_never_takes_a_match_for_earlier_text(review, trained):
    review.keyboard.type("rLime")
    expect(review.get_by_text("Enter takes Lime.")).to_be_visible()
    review.keyboard.type("stone\n")

    expect(review.get_by_text("No item matches.")).to_be_visible()
    assert not trained.interventions.exists()
    review.keyboard.press("Escape")
    expect(review.locator(".cards input").first).to_be_focused()
    expect(review.locator(".cards input:checked")).to_have_count(0)


def test_a_failed_search_says_so_and_can_be_tried_again(review):
    review.route("**/catalog/matches*", lambda route: route.abort())
    review.keyboard.type("rLime\n")
    expect(review.get_by_text("Press Enter to search again")).to_be_visible()

    review.unroute("**/catalog/matches*")
    review.keyboard.press("Enter")
    expect_message(review, "Relabelled 1 photo as Lime")


def test_merging_and_changing_many_stores_use_the_same_picker(
    sign_in, live_server, trained, large_catalogue, administrator
):
    own = list_item(store=trained, name="Gul lök", share=False).item
    page = sign_in(administrator, f"/items/{own.pk}")
    page.get_by_role("combobox", name="The other item").fill("yellow on")
    page.get_by_role("option", name="Onion/Yellow-Onion").click()
    click(page, "Merge")
    expect_message(page, "into Onion/Yellow-Onion")
    expect(page.get_by_role("heading", level=1)).to_have_text("Onion/Yellow-Onion")

    page.goto(f"{live_server.url}/change-many")
    page.get_by_label("Select all").check()
    picker = page.get_by_role("combobox", name="Item", exact=True)
    picker.fill("potato")
    click(page, "Start selling it")
    expect(page.get_by_text("2 matches.")).to_be_visible()
    picker.fill("gul lok")
    picker.press("Enter")
    expect(picker).to_have_value("Onion/Yellow-Onion")
    click(page, "Stop selling it")
    expect_message(page, "Onion/Yellow-Onion")
    assert not trained.listings.filter(item__name="Yellow-Onion").exists()
