import re

import pytest
from playwright.sync_api import expect

from freshlane_hub.chain.models import Store
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import api_as, import_folder
from tests.support.pictures import store_folder


@pytest.fixture
def evaluation(north, south, administrator, tmp_path):
    """The path of a started evaluation, of two stores with two photos of each item."""
    for number, store in enumerate((north, south)):
        looks = {name: name for name in ("Tomato", "Lime", "Lemon")}
        import_folder(store, store_folder(tmp_path / store.code, looks, 10 * number, count=2))
    started = api_as(administrator).post("/api/v1/evaluations", {}, "json")
    return f"/evaluations/{started.json()['id']}"


def test_a_report_names_its_stores_and_explains_its_colours_and_lone_points(
    client, evaluation, administrator
):
    run_due_jobs()
    client.force_login(administrator)
    for path in (evaluation, f"{evaluation}?download"):
        page = client.get(path).text
        assert "Trained in North Street" in page
        assert not re.search(r"[ >][ns]1\b", page)
        assert "Key to the heat map" in page
        assert "The curve of South Street has only one point" in page
        assert "The curve of fusion has only one point" in page

    Store.objects.update(name="High Street")
    assert "Shown in High Street (s1)" in client.get(evaluation).text


def test_progress_is_polled_through_failures(sign_in, evaluation, administrator):
    page = sign_in(administrator, evaluation)
    expect(page.get_by_text("steps are done")).to_be_visible()
    page.route(f"**{evaluation}", lambda route: route.abort())
    expect(page.get_by_text("may be out of date")).to_be_visible()

    run_due_jobs()
    page.unroute(f"**{evaluation}")
    expect(page.get_by_role("group", name="Heat map")).to_contain_text("North Street")
