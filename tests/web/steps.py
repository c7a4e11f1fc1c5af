"""What the dashboard's tests do in a browser, and the pages that they visit."""

from playwright.sync_api import expect

from tests.support.routes import is_page, templates

PHONE = {"width": 375, "height": 700}


def whole_pages():
    """Return the URL templates of the pages, without the fragments that scripts fetch."""
    return [one for one in templates() if is_page(one) and one != "/catalog/matches"]


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def expect_message(page, text):
    """Wait for the message, and for the page to be brought up to date."""
    expect(page.get_by_role("status")).to_contain_text(text)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.wait_for_load_state()
