"""Importing and teaching in a browser, where the hub has questions."""

from playwright.sync_api import expect

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.models import Picture
from tests.support.browsing import serious_faults
from tests.support.catalogues import sold_in, take, variant
from tests.support.pictures import MARKUP, photo
from tests.web.steps import click, expect_message

LIST = f"""Taste;Was;Kosten
1;Bananen Bio;1,99
2;Bananen Onkel Tuca;0,99
3;Kiwi;0,49
3;Mango;1,49
4;{MARKUP};1
"""


def choose(page, path):
    with page.expect_file_chooser() as chooser:
        page.locator("[type=file]").click()
    chooser.value.set_files(path)


def test_a_manager_settles_columns_conflicts_and_kinds_in_the_preview(
    sign_in, north, north_manager, tmp_path
):
    page, file = sign_in(north_manager, "/catalog/import"), tmp_path / "list.csv"
    file.write_text("PLU;Name\n1x;Kiwi")
    choose(page, file)
    expect(page.get_by_text("digits only")).to_be_visible()
    file.write_text(LIST)
    choose(page, file)

    for heading, field, then in (
        ("Taste", "Code", "which column is the name"),
        ("Was", "Name", "Columns not used: Kosten"),
        ("Kosten", "Price", "The code 3 is"),
    ):
        page.get_by_label(heading).select_option(field)
        expect(page.get_by_text(then).first).to_be_visible()
    expect(page.get_by_text("Columns not used")).to_have_count(0)
    page.get_by_role("radio", name="Mango").check()
    expect(page.get_by_text("New items: 4")).to_be_visible()
    assert serious_faults(page) == []
    kind = page.get_by_label("Kind of Bananen Onkel Tuca")
    for text, items in (
        ("plantain", "Add the item Bananen Onkel Tuca"),
        ("banana", "New items: 3"),
    ):
        with page.expect_response("**/catalog/import"):
            kind.fill(text)
            kind.blur()
        expect(kind).to_have_attribute("value", text)
        expect(page.get_by_text(items)).to_be_visible()
    click(page, "Import")

    expect_message(page, "New items: 3")
    assert sold_in(north) == {"Bananen": ["1", "2"], "Mango": ["3"], MARKUP: ["4"]}
    assert variant(north, "2").price == 0.99


def test_teaching_asks_whether_a_name_is_the_one_in_a_group(sign_in, north, north_manager):
    list_item(store=north, name="Pink Lady", group="Apple", share=True)
    page = sign_in(north_manager, "/teach")
    page.get_by_label("Name", exact=True).fill("Pink Lady")
    page.get_by_label("Codes").fill("28")
    click(page, "Teach")
    click(page, "It is Apple/Pink Lady")
    expect(page.get_by_role("heading", level=1)).to_have_text("Apple/Pink Lady")

    page.get_by_text("28: Pink Lady").click()
    page.get_by_label("Price").fill("2.5")
    click(page, "Save 28")
    expect_message(page, "price: none → 2.5")
    assert sold_in(north) == {"Apple/Pink Lady": ["28"]}


def test_a_manager_gives_pictures_by_code_and_one_at_a_time(
    sign_in, live_server, trained, north_manager, tmp_path
):
    take("PLU,Name\n48,Lime", trained)
    (folder := tmp_path / "pictures").mkdir()
    for code in ("48", "99"):
        (folder / f"{code}.png").write_bytes(photo("Lime"))
    page = sign_in(north_manager, "/catalog/pictures")
    page.get_by_label("choose their folder").set_input_files(folder)
    click(page, "Approve them")
    expect_message(page, "New pictures: 1. Already there: 0. Skipped: 1. 99.png: no item")

    page.goto(f"{live_server.url}/items/{trained.listings.get(name='Lime').item_id}?store=n1")
    expect(page.get_by_alt_text("The approved picture")).not_to_have_js_property("naturalWidth", 0)
    click(page, "Remove the picture")
    click(page, "Approve it for shoppers")
    expect_message(page, "Gave Lime its picture in North Street")
    before = Picture.objects.get().sha256
    with page.expect_response("**/catalog/picture"):
        page.get_by_label("A picture for cashiers").set_input_files(folder / "99.png")
    assert Picture.objects.get().sha256 != before
