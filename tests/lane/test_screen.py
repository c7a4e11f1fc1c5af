import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from freshlane.listening import address_of, listen
from freshlane_hub.catalog.assortments import list_item
from freshlane_lane.camera import Camera, Region
from freshlane_lane.checkout import LaneEnvironment
from freshlane_lane.till_api import create_app
from freshlane_vision.models.scene import SceneProbes
from tests.support.browsing import serious_faults
from tests.support.cast import retrain
from tests.support.pictures import photo, picture, video
from tests.support.processes import wait_for


@pytest.fixture
def screen(till, trained, page, tmp_path):
    """Its camera shows a plum, which the store does not sell."""
    list_item(store=trained, name="Lemon", share=True, codes=["4053", "94053"])
    list_item(store=trained, name="<i>Crème</i>", share=True, codes=["3200"])
    retrain(trained)
    with (
        Camera(video(tmp_path / "scale.avi", picture("Plum")), Region()) as camera,
        listen(0) as listener,
    ):
        till.restart(environment=LaneEnvironment(camera))
        till.sync()
        wait_for(lambda: camera.is_connected, "the camera")
        server = uvicorn.Server(
            uvicorn.Config(create_app(till.lane), log_config=None, lifespan="off")
        )
        serving = threading.Thread(target=server.run, args=[[listener]])
        serving.start()
        page.goto(address_of(listener))
        yield page
        page.goto("about:blank")
        server.should_exit = True
        serving.join()


def sold(till):
    outcome = till.lane.journal.find().record.outcome
    return outcome and (outcome.name, outcome.code)


def test_a_cashier_corrects_with_one_tap_and_chooses_among_codes(screen, till):
    till.weigh(photo("Lime", 9))
    expect(screen.locator(".tile")).to_have_count(4)
    expect(screen.locator(".tile img")).to_have_count(3)
    expect(screen.get_by_alt_text("What is on the scale")).to_be_visible()
    assert serious_faults(screen) == []

    screen.get_by_role("button", name="Tomato").click()
    expect(screen.get_by_role("alert")).to_contain_text("does not look like")
    assert sold(till) == ("Tomato", None)

    screen.get_by_role("button", name="Lemon").click()
    screen.get_by_role("button", name="Lemon Organic 94053").click()
    expect(screen.get_by_role("heading")).to_have_text("Sold as Lemon, 94053")
    screen.get_by_role("button", name="Take back").click()
    expect(screen.get_by_role("heading")).to_have_text("Taken back")
    assert sold(till) is None


@pytest.mark.parametrize(
    ("typed", "sale"),
    [("creme", ("<i>Crème</i>", "3200")), ("004053", ("Lemon", "4053")), ("999", (None, "999"))],
)
def test_a_cashier_searches_by_name_or_code_from_the_keyboard(typed, sale, screen, till):
    expect(screen.locator("#weigh")).to_be_visible()
    screen.keyboard.press("F2")
    expect(screen.locator(".tile")).to_have_count(4)
    screen.keyboard.type(typed)
    screen.keyboard.press("Enter")

    expect(screen.get_by_role("heading")).to_contain_text(f"Sold as {sale[0] or sale[1]}")
    assert sold(till) == sale


def test_a_cashier_teaches_a_new_item(screen, till):
    expect(screen.locator("#weigh")).to_be_visible()
    screen.get_by_role("button", name="Teach a new item").click()
    screen.get_by_label("Name", exact=True).fill("Damson")
    for count in ("1 picture", "2 pictures"):
        screen.get_by_role("button", name="Teach", exact=True).click()
        expect(screen.get_by_role("status")).to_contain_text(count)

    assert till.http.post("/v1/recognitions").json()["candidates"][0]["item"] == "Damson"


def test_the_reference_page_needs_no_internet(screen):
    screen.goto(f"{screen.url}docs")
    expect(screen.get_by_text("/v1/empty-scale").first).to_be_visible()


def test_the_cashier_is_asked_to_take_a_hand_away(screen, till, monkeypatch):
    monkeypatch.setattr(SceneProbes, "detects", lambda self, name, vector: name == "hand")
    assert till.weigh(photo("Lime", 9))["scene"] == {"bag": False, "hand": True, "mixed": False}
    expect(screen.get_by_role("alert")).to_contain_text("A hand is in the picture")
