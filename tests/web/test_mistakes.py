from typing import get_args

import pytest
from playwright.sync_api import expect

from freshlane_hub.figures.attention import Concern, Place
from freshlane_web.templatetags.dashboard import fix_link
from tests.web.steps import expect_message

SPOT_CHECK = {"decision": "sure", "check": {"reason": "spot_check", "probability": 0.1}}


@pytest.mark.parametrize("line", ["are sure and wrong", "First choice is right only"])
def test_an_attention_line_leads_to_its_weighings_and_one_key_puts_each_right(
    line, sign_in, lane, north_manager
):
    slip = {"said": "Lime", "shows": "Lime", "sold": "Lemon", "outcome": {"operator": "c1"}}
    lane.upload(
        *lane.confirmations(2, **SPOT_CHECK), *(lane.entry(**slip, **SPOT_CHECK) for _ in range(3))
    )
    page = sign_in(north_manager)
    page.get_by_role("link", name=line).click()

    expect(page.locator(".cards img")).to_have_count(3)
    expect(page.locator("#causes")).to_contain_text("Lemon was taken for Lime 3 times")
    expect(page.locator("#causes")).to_contain_text("c1 (3)")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("lll")
    expect(page.locator(".cards img")).to_have_count(0)
    expect_message(page, "Relabelled 1 photo as Lime, as the lane said")

    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("link", name=line)).to_have_count(0)


@pytest.mark.parametrize("place", get_args(Place))
def test_every_kind_of_attention_line_has_a_page(place, client, trained, north_manager):
    client.force_login(north_manager)
    address, _, fragment = fix_link(Concern("n1", "", "", place, 1)).partition("#")
    response = client.get(address)

    assert response.status_code == 200
    assert not fragment or f'id="{fragment}"' in response.text
