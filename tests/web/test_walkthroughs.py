import re

from playwright.sync_api import expect

from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.chain.stores import add_store
from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from freshlane_workers.embedded import run_due_jobs
from tests.support.cast import retrain
from tests.support.pictures import photo
from tests.support.tills import RunningLane
from tests.web.steps import click, expect_message


def test_a_managers_morning(sign_in, live_server, busy, north_manager, tmp_path):
    add_store(code="n2", name="Quiet Corner", region="North")
    enroll(
        folder := LaneFolder(tmp_path / "lane"), url=live_server.url, code=invite_lane(store=busy)
    )
    till, page = RunningLane(folder), sign_in(north_manager)

    worst = page.get_by_role("list", name="Needs attention").get_by_role("link").first
    expect(worst).to_contain_text("sure and wrong")
    worst.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Secret Street")

    click(page, "Review its picks")
    expect(page.locator(".cards label")).to_have_count(2)
    page.wait_for_load_state()
    for key, text in (("d", "Discarded 1 photo"), ("u", "Took back")):
        page.keyboard.press("ArrowRight")
        page.keyboard.press(key)
        expect_message(page, text)
    page.keyboard.press("a")
    page.get_by_role("combobox", name="The right item").fill("Lime")
    page.locator(".cards input").first.uncheck()
    click(page, "Relabel")
    expect_message(page, "Relabelled 1 photo as Lime")
    page.keyboard.press("a")
    click(page, "Discard")
    expect(page.get_by_text("Nothing to review.")).to_be_visible()
    before = retrain(busy)

    page.goto(f"{live_server.url}/teach?store=n1")
    page.get_by_label("Name", exact=True).fill("Blueberry")
    page.get_by_label("Codes").fill("4240, 94240")
    files = [
        {"name": f"{n}.png", "mimeType": "image/png", "buffer": photo("Blueberry", n)}
        for n in range(5)
    ]
    page.set_input_files("[type=file]", files)
    click(page, "Teach")
    expect(page.locator("#progress")).to_contain_text("is learning")
    retrain(busy)
    expect(page.locator("#progress")).to_contain_text("That is enough")
    till.sync()
    best = till.weigh(photo("Blueberry", 9))["candidates"][0]
    assert (best["item"], best["codes"]) == ("Blueberry", ["4240", "94240"])

    page.goto(f"{live_server.url}/stores/n1/models")
    click(page, f"Roll back to release {before.number}")
    expect(page.get_by_text("pinned this store")).to_be_visible()
    assert till.sync()["model"] == before.model_id
    assert till.first_choice(photo("Blueberry", 9)) != "Blueberry"
    assert "Rolled" in AuditEntry.objects.latest("pk").text
    till.stop()


def test_an_administrator_sets_up_a_store(sign_in, live_server, trained, administrator):
    page = sign_in(administrator)
    page.goto(f"{live_server.url}/open-store")
    page.get_by_label("Name", exact=True).fill("Quay Side")
    page.locator("[name=code]").fill("n1")
    click(page, "Open the store")
    expect(page.get_by_role("dialog")).to_contain_text("already a store")
    click(page, "Close")
    page.locator("[name=code]").fill("q1")
    page.get_by_label("Copy the assortment").select_option("n1")
    click(page, "Open the store")
    expect_message(page, "Opened Quay Side")
    click(page, "Invite a lane")
    expect(page.get_by_label("Copy this", exact=True)).to_have_value(
        re.compile(r"freshlane lane enroll http\S+ [0-9a-f]{40}")
    )

    page.goto(f"{live_server.url}/stores/q1/settings")
    page.get_by_label("Budget").fill("0.5")
    click(page, "Save")
    expect_message(page, "sure and wrong budget: 1% → 0.5%")

    page.goto(f"{live_server.url}/catalog/import?store=q1")
    page.set_input_files(
        "[type=file]",
        {"name": "a.csv", "mimeType": "text/csv", "buffer": b"PLU;Name\n4048;Lime\n4266;Fig"},
    )
    expect(page.get_by_text("Add the item Fig.")).to_be_visible()
    click(page, "Import")
    expect_message(page, "New items: 1")

    page.goto(f"{live_server.url}/change-many")
    page.get_by_label("Select all").check()
    page.get_by_label("Mode", exact=True).select_option("off")
    click(page, "Set the mode")
    expect_message(page, "Set the mode to off")

    page.goto(f"{live_server.url}/people/new")
    page.get_by_label("Email").fill("viewer@example.com")
    page.get_by_label("Quay Side").check()
    click(page, "Invite")
    expect(page.get_by_label("Copy this", exact=True)).to_have_value(re.compile("/sign-in/"))

    page.goto(f"{live_server.url}/evaluations")
    click(page, "Start")
    expect(page.get_by_text("steps are done")).to_be_visible()
    run_due_jobs()
    expect(page.get_by_role("group", name="Heat map")).to_contain_text("100.0%")
    assert set(type(trained).objects.values_list("mode", flat=True)) == {"off"}
