from datetime import UTC, datetime

import pytest
from django.utils import timezone

from freshlane_hub.catalog.assortments import assortment_of, list_item
from freshlane_hub.catalog.models import Item
from freshlane_hub.catalog.seasons import set_season, update_seasons
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.snapshots import current_snapshot, refresh_snapshot
from tests.support.cast import api_as, first_choice, retrain
from tests.support.pictures import photo


def names(store):
    return {item.name: item.codes for item in assortment_of(store)}


def test_merged_items_pool_their_photos_and_codes_and_late_sales_follow(
    lane, trained, administrator
):
    lime, lemon = (
        list_item(store=trained, name=n, share=True, codes=[c]).item
        for n, c in (("Lime", "1"), ("Lemon", "2"))
    )
    late = lane.entry(sold="Lime")
    api_as(administrator).post(f"/api/v1/items/{lime.pk}/merge", {"into": lemon.pk}, "json")
    lane.upload(late, lane.entry(sold=None, outcome={"name": "lime"}))
    retrain(trained)

    assert names(trained) == {"Lemon": ("2", "1"), "Tomato": ()}
    assert first_choice(trained, photo("Lime", 9)) == "Lemon"
    assert {event.item for event in trained.events.all()} == {lemon}


def test_a_manager_maps_their_own_item_to_a_shared_one_and_keeps_its_name(
    trained, south, south_manager
):
    own, lime = (
        list_item(store=south, name="LIMETTE", share=False).item,
        Item.objects.get(name="Lime"),
    )
    manager = api_as(south_manager)

    assert (
        manager.post(f"/api/v1/items/{lime.pk}/merge", {"into": own.pk}, "json").status_code == 403
    )
    assert (
        manager.post(f"/api/v1/items/{own.pk}/merge", {"into": lime.pk}, "json").status_code == 200
    )
    list_item(store=south, name="Tomato", share=True)
    refresh_snapshot(now=timezone.now())
    retrain(south)
    assert first_choice(south, photo("Lime", 9)) == "LIMETTE"


def test_an_item_kept_apart_leaves_the_chains_knowledge(trained, north_manager):
    refresh_snapshot(now=timezone.now())
    listing = list_item(store=trained, name="Lime", share=True, codes=["4048"])
    api_as(north_manager).post(f"/api/v1/listings/{listing.pk}/separation")
    retrain(trained)
    refresh_snapshot(now=timezone.now())

    assert (names(trained)["Lime"], first_choice(trained, photo("Lime", 9))) == (("4048",), "Lime")
    assert not current_snapshot().examples.filter(item__name="Lime").exists()


def test_a_season_may_run_over_the_new_year(trained):
    set_season(
        trained.listings.get(name="Lime"),
        first_month=11,
        last_month=2,
        now=datetime(2030, 6, 1, tzinfo=UTC),
    )
    assert retrain(trained).model.item_count == 2

    update_seasons(now=datetime(2031, 1, 1, tzinfo=UTC))
    retrain(trained)
    assert first_choice(trained, photo("Lime", 9)) == "Lime"


def test_a_regional_manager_opens_a_store_with_a_copied_assortment_and_closes_it(
    trained, lane, north_manager
):
    list_item(store=trained, name="House Salad", share=False, codes=["3200"])
    manager = api_as(north_manager)
    body = {"code": "n2", "region": "north", "copy_from": "n1"}

    assert manager.post("/api/v1/stores", body | {"region": "South"}, "json").status_code == 403
    assert manager.post("/api/v1/stores", body, "json").status_code == 201
    new = Store.objects.get(code="n2")
    assert names(new) == names(trained)
    assert new.listings.get(name="House Salad").item.store == new

    manager.put("/api/v1/stores/n1/closure")
    assert lane.upload(lane.entry())["mode"] == "off"
    assert [store["code"] for store in manager.get("/api/v1/overview").json()["stores"]] == ["n2"]


@pytest.fixture
def change(trained, south, administrator):
    body = {"stores": ["n1", "s1"], "item": Item.objects.get(name="Lime").pk}
    return lambda **more: api_as(administrator).post("/api/v1/bulk-changes", body | more, "json")


def test_a_mode_an_item_and_a_season_go_to_many_stores(change, trained, south):
    change(change="mode", mode="silent")
    change(change="sell")
    change(change="season", first_month=3, last_month=4)

    assert {store.mode for store in Store.objects.all()} == {"silent"}
    assert [store.listings.get(name="Lime").last_month for store in (trained, south)] == [4, 4]
    change(change="stop-selling")
    assert (trained.listings.count(), south.listings.count()) == (2, 0)


def test_a_change_that_one_store_refuses_reaches_none(change, trained, south):
    fig = Item.objects.create(name="Fig", key="/fig")
    Item.objects.create(name="Fig", key="/fig", store=south)
    list_item(store=south, name="Fig", share=False)

    assert "already sells another" in change(change="sell", item=fig.pk).text
    assert trained.listings.count() == 3


def test_teaching_an_item_that_is_sold_adds_to_its_codes(trained, north_manager):
    list_item(store=trained, name="Lime", share=True, codes=["4048"])
    api_as(north_manager).post(
        "/api/v1/teachings", {"store": "n1", "name": "Lime", "codes": ["4305"]}
    )
    assert names(trained)["Lime"] == ("4048", "4305")
