import pytest

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.catalog.items import name_fields, visible_items
from freshlane_hub.catalog.models import Code, Item
from freshlane_hub.catalog.search import certain_match, search_items
from freshlane_hub.chain.models import Store

NAMES = [
    *("Onion/Yellow-Onion", "Pepper/Yellow-Bell-Pepper", "Pomegranate", "Pineapple"),
    *("Potato/Floury-Potato", "Potato/Sweet-Potato", "Jalapeño", "Rødløk"),
    *("Key Lime", "Lime", "Limequat", "Orange", "Pepper/Orange", "Cabbage/Red", "Grape/Red"),
]


@pytest.fixture
def search(north, south):
    """Return a function that gives the north store's matches by name, and the certain one."""
    for full_name in NAMES:
        group, _, name = full_name.rpartition("/")
        Item.objects.create(**name_fields(name, group))
    lime = list_item(store=north, name="Lime", share=True, codes=["77"])
    north.listings.filter(pk=lime.pk).update(**name_fields("Citron vert", None))
    Code.objects.create(item=lime.item, value="4048", key="4048")
    list_item(store=south, name="Quince", share=False, codes=["88"])
    stores = Store.objects.filter(pk=north.pk)

    def search(query):
        matches = search_items(query, items=visible_items(stores), stores=stores)
        names = {item.pk: str(item) for item in Item.objects.all()}
        certain = certain_match(matches)
        return [names[match.item_id] for match in matches], certain and names[certain.item_id]

    return search


def test_an_exact_or_sole_match_is_certain_however_it_is_typed(search):
    meant = {
        "Yellow-Onion": "Onion/Yellow-Onion",
        "ONION yellow": "Onion/Yellow-Onion",
        "bell yel": "Pepper/Yellow-Bell-Pepper",
        "jalapeno": "Jalapeño",
        "rodlok": "Rødløk",
        "orange": "Orange",
        "pepper/orange": "Pepper/Orange",
        "red grape": "Grape/Red",
        "004048": "Lime",
        "77": "Lime",
        "citron": "Lime",
    }
    assert {query: search(query)[1] for query in meant} == meant


def test_an_ambiguous_or_partial_match_is_listed_but_not_certain(search):
    assert search("Potato") == (["Potato/Floury-Potato", "Potato/Sweet-Potato"], None)
    assert search("red") == (["Cabbage/Red", "Grape/Red"], None)
    assert search("apple") == (["Pineapple"], None)
    assert search("404") == (["Lime"], None)
    assert search("")[1] is None
    assert search("--") == ([], None)


def test_exact_matches_come_before_prefixes_and_prefixes_before_words(search):
    assert search("lime") == (["Lime", "Limequat", "Key Lime"], "Lime")


def test_another_stores_own_items_and_codes_are_not_found(search):
    assert search("Quince") == search("88") == ([], None)


def test_the_picker_can_leave_out_own_items_and_the_item_in_hand(client, north, north_manager):
    shared = list_item(store=north, name="Plum", share=True).item
    list_item(store=north, name="Plumcot", share=False)
    client.force_login(north_manager)

    def found(**query):
        return client.get("/catalog/matches", {"q": "plu", **query}).text.count('role="option"')

    assert (found(), found(shared=""), found(shared="", without=shared.pk)) == (2, 1, 0)
