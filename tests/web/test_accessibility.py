from tests.support.browsing import serious_faults
from tests.support.routes import filled, rows_of
from tests.web.steps import PHONE, whole_pages


def test_every_page_is_accessible_and_fits_a_phone(sign_in, live_server, busy, administrator):
    rows, page, faults = rows_of(busy), sign_in(administrator), []
    for template in whole_pages():
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(f"{live_server.url}{filled(template, rows)}?store=n1")
        faults += serious_faults(page)
        page.set_viewport_size(PHONE)
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            faults.append((template, "too wide"))
    assert faults == []
