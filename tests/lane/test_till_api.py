import numpy as np
import pytest

from freshlane_hub.catalog.assortments import list_item
from tests.support.cast import retrain
from tests.support.pictures import photo, saved


def test_a_photo_gets_ranked_candidates(till, trained):
    reply = till.weigh(photo("Lime", 9), weight_g="212.5")

    assert reply["model"] == trained.release.model_id
    assert reply["candidates"][0].keys() == {
        "id",
        "item",
        "group",
        "codes",
        "probability",
        "picture",
        "variants",
    }
    assert reply["candidates"][0]["item"] == "Lime"
    assert (till.status()["pending_events"], till.sync()["pending_events"]) == (1, 0)
    assert trained.events.get().weight_g == 212.5


def test_with_no_model_the_sale_goes_on_and_still_teaches(new_lane, trained):
    assert new_lane.status()["model"] is None
    reply = new_lane.weigh(photo("Plum"))
    assert (reply["decision"], reply["reason"], reply["candidates"]) == (
        "unavailable",
        "no_model",
        [],
    )

    new_lane.settle(reply, item="Plum")
    new_lane.sync()
    retrain(trained)
    new_lane.sync()
    assert new_lane.first_choice(photo("Plum", 1)) == "Plum"


def test_with_no_picture_it_is_unavailable(till):
    reply = till.http.post("/v1/recognitions").json()

    assert (reply["decision"], reply["reason"]) == ("unavailable", "no_camera")
    assert till.settle(reply, item="Lime").status_code == 200


def test_retries_are_harmless(till, trained):
    first = till.weigh(photo("Lime", 9), id="till/7 #1")
    for _ in range(2):
        assert till.settle({"id": "till/7%20%231"}, item="Lemon").json()["correction"]
    assert till.weigh(photo("Lime", 9), id="till/7 #1") == first

    till.sync()
    assert (trained.events.get().reference, trained.events.get().revision) == ("till/7 #1", 2)


def test_an_id_that_comes_round_again_starts_a_new_weighing(till, trained):
    for item in ("Lime", "Tomato"):
        till.settle(till.weigh(photo(item), id="7"), item=item)
    till.sync()

    assert [event.sold_name for event in trained.events.order_by("pk")] == ["Lime", "Tomato"]


def test_an_unreadable_photo_does_not_cost_the_outcome(till, trained):
    for _ in range(2):
        assert "cut short" in till.weigh(photo("Lime")[:300], id="8")["detail"]
    assert till.settle({"id": "8"}, item="Lime").status_code == 200
    till.sync()

    assert trained.events.get().sold_name == "Lime"
    assert retrain(trained).number == 1


def test_a_code_that_the_catalogue_lacks_is_no_correction(till, trained):
    assert not till.settle(till.weigh(photo("Lime", 9)), code="4048").json()["correction"]
    till.sync()

    assert (trained.events.get().sold_code, trained.events.get().check_reason) == ("4048", "")


@pytest.mark.parametrize(
    "sale", [{"item": " lemon "}, {"code": "0000000004053"}, {"code": 4053, "item": ""}]
)
def test_an_item_may_be_named_loosely_or_by_code(sale, till, trained):
    lemon = list_item(store=trained, name="Lemon", share=True, codes=["4053"])
    retrain(trained)
    till.sync()

    assert not till.settle(till.weigh(photo("Lemon", 9)), **sale).json()["correction"]
    till.sync()
    assert trained.events.get().item == lemon.item


def test_a_name_that_two_items_share_needs_its_group(till, trained):
    for group in ("Apple", "Onion"):
        list_item(store=trained, name="Red", group=group, share=True)
    retrain(trained)
    till.sync()
    reply = till.http.post("/v1/recognitions").json()

    assert "Apple, Onion" in till.settle(reply, item="Red").json()["detail"]
    assert till.settle(reply, item="Red", group="Onion").status_code == 200
    till.sync()
    assert trained.events.get().item.group == "Onion"


@pytest.mark.parametrize(
    ("sale", "cause"),
    [({}, "item"), ({"item": "Lime", "by": None}, "by"), ({"item": "a\x00"}, "item")],
)
def test_an_incomplete_outcome_is_explained(sale, cause, till):
    response = till.settle(till.weigh(photo("Lime")), **sale)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)


def test_other_mistakes_are_explained_and_record_nothing(till):
    assert "cut short" in till.weigh(photo("Lime")[:300])["detail"]
    assert "weight_g" in till.weigh(photo("Lime"), weight_g="nan")["detail"]
    assert till.settle({"id": "unheard-of"}, item="Lime").status_code == 404
    assert till.status()["pending_events"] == 0


def test_a_photo_under_another_field_name_is_not_taken_for_no_photo(till):
    response = till.http.post("/v1/recognitions", files={"photo": photo("Lime")})
    assert (response.status_code, "`image`" in response.text) == (422, True)


@pytest.mark.parametrize("header", [{"Origin": "http://shop.example"}, {"Host": "shop.example"}])
def test_a_web_page_cannot_drive_it(header, till):
    assert till.http.post("/v1/recognitions", headers=header).status_code == 403


def test_the_empty_scale_picture_is_kept_and_used(till, trained):
    patterned = saved(
        np.random.default_rng(0).integers(60, 200, (6, 8, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    )
    assert till.weigh(patterned)["decision"] != "empty"

    assert till.http.put("/v1/empty-scale", files={"image": patterned}).status_code == 204
    till.restart()
    reply = till.weigh(patterned)
    assert (reply["decision"], reply["candidates"]) == ("empty", [])

    till.settle(reply, item="Lime")
    till.sync()
    assert retrain(trained).model.prototype_count == 12
    till.http.delete("/v1/empty-scale")
    assert till.weigh(patterned)["decision"] != "empty"


def test_a_pick_that_looks_nothing_like_the_photo_is_flagged(till):
    flags = [
        till.settle(till.weigh(photo("Lime", 9)), item=name, by="shopper").json()["implausible"]
        for name in ("Lime", "Tomato")
    ]
    assert flags == [False, True]


def test_the_till_can_read_back_what_was_picked(till):
    till.settle(till.weigh(photo("Lime", 9), id="7"), item="Lemon")
    weighed = till.http.get("/v1/recognitions/7").json()

    assert (weighed["sold"]["item"], weighed) == (
        "Lemon",
        till.http.get("/v1/latest-recognition").json(),
    )
    assert till.http.get(weighed["picture"]).content.startswith(b"\xff\xd8")
    assert (
        till.http.get(weighed["picture"], headers={"Sec-Fetch-Site": "cross-site"}).status_code
        == 403
    )


def test_with_a_key_only_who_shows_it_gets_in(till):
    key, away = "sixteen-or-more-letters", {"Host": "lane.example"}
    till.restart(key=key)

    assert till.http.get("/v1/status").status_code == 401
    assert till.http.get("/v1/status", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert (
        till.http.get("/v1/status", headers=away | {"Authorization": f"Bearer {key}"}).status_code
        == 200
    )
    assert "Teach a new item" in till.http.get(f"/?key={key}").text
    assert (
        till.http.post("/v1/recognitions", headers={"Origin": "http://shop.example"}).status_code
        == 403
    )
