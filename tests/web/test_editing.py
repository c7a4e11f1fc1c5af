"""Forms that edit something send only the fields that were edited."""

import pytest
from playwright.sync_api import expect

from freshlane_hub.chain.models import Store
from tests.support.cast import api_as
from tests.web.steps import click, expect_message


def patch_sent_by(page, action):
    with page.expect_response(lambda reply: reply.request.method == "PATCH") as caught:
        action()
    assert caught.value.ok
    expect(page.get_by_role("status")).not_to_be_empty()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return caught.value.request.post_data_json


def test_saving_one_setting_keeps_what_someone_else_changed(sign_in, north, north_manager):
    page = sign_in(north_manager, "/stores/n1/settings")
    Store.objects.update(mode="off")
    page.get_by_label("Budget").fill("0.7")

    assert patch_sent_by(page, lambda: click(page, "Save")) == {"sure_and_wrong_budget": 0.007}
    assert Store.objects.get().mode == "off"
    expect(page.locator("[name=mode]")).to_have_value("off")

    page.get_by_label("Budget").fill("1")
    assert patch_sent_by(page, lambda: click(page, "Save")) == {"sure_and_wrong_budget": 0.01}
    click(page, "Save")
    expect_message(page, "nothing to save")


@pytest.mark.usefixtures("lane")
def test_every_other_editing_form_sends_only_its_edits(
    sign_in, live_server, trained, south, north_viewer, administrator
):
    item = trained.listings.get(name="Lime").item_id
    page = sign_in(administrator, f"/items/{item}?store=n1")
    page.get_by_label("Sold from").select_option("3")
    assert patch_sent_by(page, lambda: click(page, "Save")) == {"first_month": "3"}
    page.get_by_label("Codes for every store").fill("4048, 94048")
    sent = patch_sent_by(page, lambda: click(page, "Save for the chain"))
    assert sent == {"codes": ["4048", "94048"]}

    page.goto(f"{live_server.url}/people/{north_viewer.pk}")
    page.get_by_label("South Street").check()
    assert patch_sent_by(page, lambda: click(page, "Save")) == {"stores": ["n1", "s1"]}
    page.get_by_label("May sign in").uncheck()
    assert patch_sent_by(page, lambda: click(page, "Save")) == {"is_active": False}

    page.goto(f"{live_server.url}/stores/n1")
    mode = page.get_by_label("Mode of")
    for value in ("off", ""):
        assert patch_sent_by(page, lambda to=value: mode.select_option(to)) == {"mode": value}


def test_going_back_shows_what_the_hub_holds_and_not_what_was_typed(sign_in, north, north_manager):
    page = sign_in(north_manager, "/stores/n1/settings")
    mode = page.locator("form[data-api$='/stores/n1'] [name=mode]")
    mode.select_option("off")
    click(page, "Save")
    expect_message(page, "mode: active → off")
    click(page, "Summary", role="link")
    api_as(north_manager).patch("/api/v1/stores/n1", {"mode": "silent"}, "json")

    page.go_back()
    expect(mode).to_have_value("silent")
    mode.select_option("active")
    click(page, "Save")
    expect_message(page, "mode: silent → active")
