"""A route that is added is tested here without more ado, or fails for want of a row."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from freshlane_hub.accounts.people import invite_user
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.catalog.assortments import copy_assortment, list_item
from freshlane_hub.chain.stores import add_store
from tests.support.cast import api_as, retrain
from tests.support.lanes import FakeLane
from tests.support.pictures import MARKUP
from tests.support.routes import filled, is_page, rows_of, templates

WRITES = ("post", "put", "patch", "delete")
PUBLIC = {
    "/livez",
    "/api/schema",
    "/api/docs",
    "/healthz",
    "/sign-in",
    "/sign-in/{}",
    "/lost-password",
    "/api/v1/lane/enrollment",
}


def signed_in(user):
    client = APIClient()
    client.force_login(user)
    return client


def content_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


def test_nothing_is_open_to_a_stranger(busy):
    rows = rows_of(busy)
    for template in set(templates()) - PUBLIC:
        for method in ("get", "post"):
            response = getattr(Client(), method)(filled(template, rows))
            assert response.status_code == 401 or response.url.startswith("/sign-in"), template


@pytest.mark.parametrize("who", ["manager", "token", "lane"])
def test_no_route_gives_one_regions_data_to_another(who, busy, lane, south, north_manager):
    rows, lime = rows_of(busy), list_item(store=south, name="Lime", share=True).item_id
    retrain(south)
    rival = invite_user(email="rival@example.com", role="regional-manager", regions=[south.region])
    outsider = {"manager": signed_in, "token": api_as, "lane": lambda _: FakeLane(south).client}[
        who
    ](rival)
    insiders = signed_in(north_manager), lane.client
    naming_north = {
        "store": "n1",
        "stores": ["n1"],
        "examples": [rows["examples"]],
        "region": "North",
        "copy_from": "n1",
    }
    body = naming_north | {
        "verdict": "discard",
        "operator": "x",
        "change": "mode",
        "mode": "off",
        "recipe": "light",
        "name": "Fig",
    }
    before = AuditEntry.objects.filter(store=busy).count()

    for template in (
        set(templates()) - PUBLIC - {"/sign-out", "/api/v1/token", "/api/schema", "/api/docs"}
    ):
        url = filled(template, rows)
        for query in ("", "?store=n1&formats=2", f"?region={busy.region_id}&q=7654321"):
            content = content_of(outsider.get(url + query)).replace(b"Australia/North", b"")
            assert not any(
                word in content for word in (b"Secret", b"secret@", b"North<", b'"North"', b'"n1"')
            ), url + query
        if "{}" in template:
            # It is there for the north, so the refusal is not for want of a row.
            assert {client.get(url).status_code for client in insiders} & {200, 405}, url
            assert outsider.get(url).status_code in (302, 401, 404, 405), url
        for method in WRITES:
            response = getattr(outsider, method)(url, body, "json")
            assert (
                response.status_code >= 300
                or not template.startswith("/api/")
                or "/lane/token" in url
            ), (method, url)

    assert AuditEntry.objects.filter(store=busy).count() == before
    assert outsider.get(f"/api/v1/lane/pictures/{lime}").status_code in (401, 404)
    assert b"/crop" not in content_of(outsider.get(f"/items/{lime}")) + content_of(
        outsider.get("/catalog")
    )
    assert "Secret" not in south.release.model.manifest


def test_a_viewer_can_change_nothing(busy, north_viewer):
    rows, viewer = rows_of(busy), api_as(north_viewer)
    harmless = {"/api/v1/token", "/api/v1/stores/{}/recognitions"}
    for template in {one for one in templates() if one.startswith("/api/v1/")} - harmless - PUBLIC:
        for method in WRITES:
            assert getattr(viewer, method)(filled(template, rows)).status_code in (401, 403), (
                template
            )


def test_names_that_hold_html_stay_text(busy, administrator):
    rows, client, seen = rows_of(busy), signed_in(administrator), 0
    for template in [*filter(is_page, templates()), "/api/v1/evaluations/{}/page"]:
        for query in ("", "?store=n1", f"?q={MARKUP}&sort={MARKUP}&page={MARKUP}&before=%00"):
            response = client.get(filled(template, rows) + query)
            assert (response.status_code, MARKUP in response.text) == (200, False), template + query
            seen += "&lt;img src=x" in response.text
    assert seen > 40


def test_more_stores_and_events_take_no_more_queries(busy, lane, administrator):
    rows, client = rows_of(busy), signed_in(administrator)

    def queries():
        counts = {}
        for template in filter(is_page, templates()):
            with CaptureQueriesContext(connection) as made:
                client.get(filled(template, rows))
            counts[template] = len(made)
        return counts

    before = queries()
    for number in range(5):
        copy_assortment(
            source=busy, target=(store := add_store(code=f"x{number}", region=f"R{number}"))
        )
        invite_user(email=f"x{number}@example.com", stores=[store])
        for sender in (FakeLane(store), FakeLane(busy)):
            sender.upload(
                sender.entry(),
                sender.entry(sold="Tomato", seed=number, outcome={"plausible": False}),
            )
        retrain(store)
    assert {
        template: count for template, count in queries().items() if count > before[template]
    } == {}
