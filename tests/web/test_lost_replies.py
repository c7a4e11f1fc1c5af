"""The network's failures are simulated in the browser. The hub behind them is real."""

import pytest
from playwright.sync_api import expect

from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.chain.models import Store
from tests.support.cast import api_as
from tests.web.steps import click, expect_message

STORE = "**/api/v1/stores/n1"
FAILURES = {
    "dropped": lambda route: route.abort("connectionreset"),
    "gateway": lambda route: route.fulfill(status=502, body="Bad gateway"),
    "cut short": lambda route: route.fulfill(status=200, body="{"),
    "resent and refused": lambda route: route.fulfill(status=400, json={"detail": "Already done."}),
}


@pytest.fixture
def renaming(sign_in, north, north_manager):
    """The store's settings, with a new name typed in."""
    page = sign_in(north_manager, "/stores/n1/settings")
    page.get_by_label("Name", exact=True).fill("Quay Side")
    return page


@pytest.mark.parametrize("failure", FAILURES)
def test_a_change_whose_reply_is_lost_is_found_in_the_audit_log(failure, renaming):
    def lose_the_reply(route):
        route.fetch()
        renaming.context.clear_cookies(name="messages")
        FAILURES[failure](route)

    renaming.route(STORE, lose_the_reply)
    click(renaming, "Save")

    expect_message(renaming, "the audit log shows your change")
    expect(renaming.get_by_role("heading", level=1)).to_have_text("Quay Side")
    expect(renaming.get_by_role("dialog")).to_be_hidden()


def test_the_page_says_that_it_does_not_know_until_the_log_shows_the_change(
    renaming, north, north_manager
):
    headers = {}

    def time_out(route):
        headers["X-Request-ID"] = route.request.headers["x-request-id"]
        AuditEntry.objects.create(by=north_manager.email, store=north, text="From another tab.")
        route.fulfill(status=504)

    renaming.route(STORE, time_out)
    click(renaming, "Save")
    expect_message(renaming, "it is not known whether your change was made")
    expect(renaming.get_by_label("Name", exact=True)).to_have_value("Quay Side")

    # The hub was still at work when the gateway gave up.
    api_as(north_manager).patch("/api/v1/stores/n1", {"name": "Quay Side"}, "json", headers=headers)
    expect_message(renaming, "the audit log shows your change")
    expect(renaming.get_by_role("heading", level=1)).to_have_text("Quay Side")


def test_the_page_catches_up_when_the_network_returns(renaming):
    def go_offline(route):
        route.fetch()
        renaming.context.clear_cookies(name="messages")
        renaming.context.set_offline(True)
        route.abort()

    renaming.route(STORE, go_offline)
    click(renaming, "Save")
    expect_message(renaming, "it is not known")
    expect(renaming.get_by_text("may be out of date")).to_be_visible()

    renaming.context.set_offline(False)
    expect_message(renaming, "the audit log shows your change")
    expect(renaming.get_by_role("heading", level=1)).to_have_text("Quay Side")
    expect(renaming.get_by_text("may be out of date")).to_be_hidden()


def test_a_change_is_not_sent_while_the_hub_cannot_be_reached(renaming):
    renaming.context.set_offline(True)
    click(renaming, "Save")

    expect(renaming.get_by_role("dialog")).to_contain_text("nothing was sent")
    assert Store.objects.get().name == "North Street"
