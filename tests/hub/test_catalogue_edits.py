"""Edits by hand: each reaches the lanes, or is refused, and its message says which."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.test import APIClient

from freshlane_hub.audit.log import COMMAND_LINE, Actor
from freshlane_hub.audit.models import AuditEntry
from freshlane_hub.catalog.assortments import copy_assortment, list_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.learning.models import Intervention, Prototype
from freshlane_hub.releases.progress import progress_of
from freshlane_hub.use_cases.bulk_changes import change_many
from freshlane_hub.use_cases.stores import close_store
from freshlane_hub.use_cases.unmatched_sales import match_sales_again
from tests.support.cast import api_as, first_choice, retrain
from tests.support.catalogues import sold_in, take, variant
from tests.support.pictures import photo


def said():
    return AuditEntry.objects.latest("pk").text


def item(name):
    return Item.objects.get(name=name)


@pytest.fixture
def teach(administrator):
    def teach(name, *seeds, shows="Lime", **fields):
        images = [SimpleUploadedFile(f"{seed}.png", photo(shows, seed)) for seed in seeds]
        body = {"store": "n1", "name": name, "images": images} | fields
        return api_as(administrator).post("/api/v1/teachings", body)

    return teach


def test_a_chain_code_is_not_taken_from_an_item_that_a_store_sells(trained, south, teach):
    take("PLU,Name\n48,Lime")
    copy_assortment(source=trained, target=south)

    assert "48 already belongs to Lime" in teach("Plantain", store="s1", codes=["48"]).text
    assert (sold_in(south)["Lime"], "Plantain" in sold_in(south)) == (["48"], False)


def test_the_code_of_an_item_that_is_not_sold_is_taken_over_openly(north, teach):
    list_item(store=north, name="Fig", share=True, codes=["4002.0"]).delete()

    assert teach("Date", codes=["4002.0"]).json()["codes"] == ["4002"]
    assert "It took 4002 from Fig" in said()


def test_a_name_from_a_till_is_kept_whole_unless_it_is_a_known_items_path(lane, trained):
    take("PLU,Group,Name\n28,Apple,Pink Lady")
    names = ["Melon 1/2", "Carrots w/ tops", "Apple/Pink Lady"]
    lane.upload(*(lane.entry(sold=name) for name in names))

    assert {(one.group, one.name) for one in trained.listings.filter(added_at_till=True)} == {
        ("", "Melon 1/2"),
        ("", "Carrots w/ tops"),
        ("Apple", "Pink Lady"),
    }
    assert not trained.events.filter(item=None).exists()


def test_a_sale_by_an_article_number_or_in_store_barcode_counts_once_it_is_known(
    lane, trained, administrator
):
    sales = [{"article": "A-7"}, {"code": "2200146012341"}]
    lane.upload(*(lane.entry(sold=None, outcome=sale) for sale in sales))
    take("PLU,Name,SKU\n146,Lemon,A-7", trained)
    api_as(administrator).put("/api/v1/catalog/barcodes", {"patterns": ["2xiiiiiwwwwwc"]}, "json")

    assert sum(match_sales_again(trained)) == 2
    assert {event.item.name for event in trained.events.all()} == {"Lemon"}


def test_a_new_name_reaches_each_store_that_has_none_of_its_own(trained, south, administrator):
    take("PLU,Name\n1,Limette", south)
    api_as(administrator).patch(f"/api/v1/items/{item('Lime').pk}", {"name": "Key lime"}, "json")
    retrain(trained)

    assert (first_choice(trained, photo("Lime", 9)), list(sold_in(south))) == (
        "Key lime",
        ["Limette"],
    )


def test_a_manager_renames_and_merges_only_their_stores_own_items(south, south_manager, trained):
    typo, other = (list_item(store=south, name=name, share=False) for name in ("Figg", "Feige"))
    manager = api_as(south_manager)
    manager.patch(f"/api/v1/listings/{typo.pk}", {"name": "Fig"}, "json")
    assert (item("Fig").store, item("Fig").kind) == (south, "figs")

    assert "merge" in manager.patch(f"/api/v1/items/{other.item_id}", {"name": "fig"}, "json").text
    manager.post(f"/api/v1/items/{other.item_id}/merge", {"into": typo.item_id}, "json")
    assert list(sold_in(south)) == ["Fig"]
    assert (
        manager.patch(f"/api/v1/items/{item('Lime').pk}", {"name": "x"}, "json").status_code == 403
    )


def test_a_merged_items_photos_are_not_more_like_itself(trained, administrator):
    Prototype.objects.filter(item=item("Lime")).update(resembles=item("Lemon"), mislabel_score=0.1)
    Prototype.objects.filter(item=item("Tomato")).update(resembles=item("Lime"), mislabel_score=0.1)
    api_as(administrator).post(
        f"/api/v1/items/{item('Lime').pk}/merge", {"into": item("Lemon").pk}, "json"
    )

    marked = Prototype.objects.filter(mislabel_score__gt=0).values_list(
        "item__name", "resembles__name"
    )
    assert set(marked) == {("Tomato", "Lemon")}


def test_a_name_that_another_group_has_gets_a_question(north, teach):
    teach("Pink Lady", group="Apple")
    asked = teach("pink lady")
    assert (asked.status_code, list(sold_in(north))) == (409, ["Apple/Pink Lady"])

    for answer, count in zip(asked.json()["answers"], (1, 2), strict=True):
        assert teach(**{"name": "pink lady"} | answer["fields"]).status_code == 201
        assert north.listings.count() == count


def test_photos_that_move_are_announced_and_can_be_moved_back(trained, teach, administrator):
    teach("Lemon", 0, 1, 77)
    assert "1 photo added" in said()
    assert "Moved 2 photos from Lime" in said()

    api_as(administrator).post(f"/api/v1/interventions/{Intervention.objects.get().pk}/revert")
    live = trained.examples.filter(withdrawn_at=None)
    assert [live.filter(item=item(name)).count() for name in ("Lime", "Lemon")] == [4, 5]


def test_the_same_photos_again_are_nothing_new(trained, teach):
    teach("Lime", 0, 1)
    assert said().startswith("Nothing new")


@pytest.mark.parametrize(("count", "cause"), [(101, "at most 100 photos"), (1001, "1,000 files")])
def test_the_limit_on_photos_is_named(count, cause, north, administrator):
    images = [SimpleUploadedFile(f"{number}.png", b"x") for number in range(count)]
    body = {"store": "n1", "name": "Fig", "images": images}
    browser = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "a" * 32})
    browser.force_login(administrator)
    browser.cookies["csrftoken"] = "a" * 32

    for client in (api_as(administrator), browser):
        assert cause in client.post("/api/v1/teachings", body).text


@pytest.mark.parametrize("name", ["\u200b", "\u2060\u200d", "\u3164", "\u0301"])
def test_a_name_that_shows_nothing_is_refused(name, north, teach):
    assert "blank" in teach(name).text


def test_a_message_reports_what_really_changed(
    trained, south, north_manager, django_capture_on_commit_callbacks
):
    notices = []
    by = Actor("manager", notify=lambda text, undo: notices.append(text))
    with django_capture_on_commit_callbacks(execute=True):
        change_many(
            stores=[south], change="season", item=item("Lime"), first_month=1, last_month=2, by=by
        )
    assert notices == ["Nothing was changed. Lime is not sold in 1 store that you chose."]

    take("PLU,Name\n48,Lime")
    api_as(north_manager).patch(
        f"/api/v1/listings/{trained.listings.get(name='Lime').pk}", {"codes": []}, "json"
    )
    assert said().endswith(
        "with nothing changed. With no codes of its own, it has the chain's: 48."
    )


def test_an_item_out_of_season_says_so(trained):
    trained.listings.update(in_season=False, first_month=11, last_month=11)
    assert "out of season" in progress_of(trained.listings.first()).text


def test_a_closed_store_offers_neither_teaching_nor_import(trained, south, administrator):
    close_store(trained, by=COMMAND_LINE)
    browser = APIClient()
    browser.force_login(administrator)

    for page in ("/stores/n1", "/stores/n1/assortment", f"/items/{item('Lime').pk}?store=n1"):
        assert not [
            link for link in ("/teach", "/catalog/import") if link in browser.get(page).text
        ]
    for page in ("/teach", "/catalog/import", "/catalog/pictures"):
        text = browser.get(f"{page}?store=n1").text
        assert ("North Street is closed" in text, "South Street" in text) == (True, False)


def test_one_variant_is_changed_in_one_store_and_the_others_follow_the_chain(
    trained, north_manager
):
    take("PLU,Name,Price\n1,Lime,1.00\n2,Lime organic,2.00")
    change, manager = {"item": item("Lime").pk, "code": "1", "price": 1.5}, api_as(north_manager)
    assert manager.post("/api/v1/catalog/variants", change, "json").status_code == 403
    manager.post("/api/v1/catalog/variants", change | {"store": "n1"}, "json")
    take("PLU,Name,Price\n1,Lime,1.10\n2,Lime organic,2.20")

    assert [variant(trained, code).price for code in "12"] == [1.5, 2.2]
