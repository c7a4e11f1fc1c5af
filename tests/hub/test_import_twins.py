"""Which lines become one item, and what a nightly feed then does to it."""

import random
import re

import pytest

from freshlane.first_run import ensure_starter_store
from freshlane_hub.audit.log import COMMAND_LINE, Actor
from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.exporting import export_catalogue
from freshlane_hub.catalog.models import Item
from freshlane_hub.errors import RefusedError
from freshlane_hub.releases.parts import open_model
from freshlane_hub.use_cases.catalogue import change_item
from freshlane_hub.use_cases.merging import merge_items
from freshlane_vision.models.prior import read_prior
from tests.support.cast import first_choice, retrain
from tests.support.catalogues import sold_in, take, variant
from tests.support.pictures import photo

GERMAN = """PLU;Artikel
146;Kartoffeln vfk Premium BV
646;Kartoffeln vorw. festkochend BIO BV
147;Kartoffeln süß BV
148;Bananen Chiquita BV
149;Bananen Bio BV
150;Narzissen BV
"""
FEED = "Article no;PLU;Name;Price\nA1;11;Lime;1,00\nA2;12;Lemon;2,00\nA3;13;Tomato;3,00\n"


def test_twins_become_variants_with_their_own_labels(north):
    take(GERMAN, north)

    assert sold_in(north) == {
        "Kartoffeln vfk": ["146", "646"],
        "Kartoffeln süß": ["147"],
        "Bananen": ["148", "149"],
        "Narzissen": ["150"],
    }
    assert [(one.label, one.organic) for one in (variant(north, "148"), variant(north, "149"))] == [
        ("Bananen Chiquita BV", False),
        ("Bananen Bio BV", True),
    ]
    words = {item.plain_words for item in assortment_of(north)}
    assert words == {"all-purpose potato", "sweet potato", "banana", "narzissen"}


def test_stores_share_an_item_under_their_own_names(north, south):
    take(GERMAN, north)
    take("PLU;Libellé\n7;Patate douce vrac\n8;Pomme de terre ferme", south, by=Actor("manager"))

    shared = north.listings.get(name="Kartoffeln süß").item
    assert south.listings.get(item=shared).name == "Patate douce"
    assert sold_in(south) == {"Patate douce": ["7"], "Pomme de terre ferme": ["8"]}


def test_a_name_that_means_something_else_in_another_store_is_not_shared(north, south):
    take("PLU;Artikel\n1;Pepino\n2;Zwiebeln rot", north)
    take("PLU;Nombre\n1;Pepino\n2;Cebolla morada", south)

    kinds = [store.listings.get(name="Pepino").item.kind for store in (north, south)]
    assert kinds == ["pepino melon", "cucumber"]


def test_a_managers_choice_of_kind_is_made_and_outlasts_the_next_feed(north):
    kinds = {
        "Narzissen BV": "leek",
        "Bananen Bio BV": "",
        "Kartoffeln süß BV": "all-purpose potato",
    }
    take(GERMAN, north, kinds=kinds)

    assert take(GERMAN, north).changes == []
    assert sold_in(north) == {
        "Kartoffeln vfk": ["146", "147", "646"],
        "Bananen Chiquita": ["148"],
        "Bananen Bio BV": ["149"],
        "Narzissen": ["150"],
    }
    assert Item.objects.get(name="Narzissen").kind == "leek"


def test_a_feed_leaves_what_a_manager_renamed_or_merged(north):
    take(GERMAN, north)
    sweet, plain = (Item.objects.get(name=f"Kartoffeln {name}") for name in ("süß", "vfk"))
    merge_items(source=sweet, target=plain, by=COMMAND_LINE)
    change_item(plain, name="Erdäpfel", by=COMMAND_LINE)

    assert take(GERMAN, north).changes == []
    assert sold_in(north)["Erdäpfel"] == ["146", "147", "646"]


@pytest.mark.parametrize(
    "lines",
    [
        "4011,Leek\n4012,Garlic\n4015,Fennel",
        "3500,Banana\n146,Leek",
        "3500,Banana\n3501,Organic banana",
    ],
    ids=["other produce", "other lengths", "its own organic codes"],
)
def test_no_organic_twin_is_invented_for_a_chains_own_numbering(lines, north):
    result = take(f"PLU,Name\n{lines}", north)
    assert sum(map(len, sold_in(north).values())) == len(result.rows) == len(lines.splitlines())


CLASH = "PLU;Name;Price\n1;Kiwi;1\n2;Lime;1\n1;Mango;1\n3;Fig;1\n3;Fig;2\n2;Lime large;1"


def test_rows_that_contradict_each_other_are_settled_or_left_out(north):
    stopped = take(CLASH, north)
    assert [list(one.rows) for one in stopped.conflicts] == [["row 2", "row 4"], ["row 5", "row 6"]]
    assert (stopped.applied, sold_in(north)) == (False, {})

    result = take(CLASH, north, keep=["row 4"], skip_conflicts=True)
    assert sold_in(north) == {"Mango": ["1"], "Lime": ["2"]}
    assert [one.row for one in result.rejected] == [2, 5, 6, 7]


def test_a_renamed_line_keeps_its_item_and_what_it_has_learned(trained):
    take(FEED, trained)
    result = take(
        FEED.replace("11;Lime;1,00", "21;Grüne Limetten;1,50"), trained, delist_missing=True
    )
    retrain(trained)

    assert (result.items_added, sold_in(trained)["Grüne Limetten"]) == (0, ["21"])
    assert first_choice(trained, photo("Lime", 9)) == "Grüne Limetten"
    assert variant(trained, "21").price == 1.5


def test_a_new_line_may_take_the_name_that_another_gives_up(north):
    take(FEED, north)
    lime = Item.objects.get(name="Lime")
    take(FEED.replace("Lime", "Key lime") + "A4;14;Lime;1", north)

    assert north.listings.get(name="Key lime").item == lime
    assert (sold_in(north)["Key lime"], sold_in(north)["Lime"]) == (["11"], ["14"])


def test_one_stores_feed_does_not_turn_what_others_sell_into_other_produce(north, south):
    take(FEED, south)
    before = assortment_of(south)
    for name in ("Lime", "Key lime", "Mango"):
        take(FEED.replace("Lime", name), north, delist_missing=True)

    assert assortment_of(south) == before
    assert north.listings.get(name="Mango").item.kind == "mango"


def test_a_line_that_returns_under_another_name_finds_its_item(north):
    take(FEED, north)
    lime = Item.objects.get(name="Lime")
    take(FEED.replace("A1;11;Lime;1,00", ""), north, delist_missing=True)
    take(FEED.replace("Lime", "Sour greens"), north)

    assert north.listings.get(name="Sour greens").item == lime


@pytest.mark.parametrize("into_store", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("SKU,PLU,Name\nA,1,Carrots", "SKU,PLU,Name\nA,1,Garlic"),
        ("PLU,Name\n1,Potato", "PLU,Name\n1,Sweet Potato"),
    ],
)
def test_a_number_that_is_reused_for_another_kind_leaves_its_item(first, second, into_store, north):
    store = north if into_store else None
    take(first, store)
    before = Item.objects.values().get()

    assert (take(second, store).codes_moved, Item.objects.count()) == (1, 2)
    assert before in Item.objects.values()


def test_the_chains_standard_codes_do_not_join_a_stores_own_numbering_unseen(db):
    starter = ensure_starter_store()
    take("PLU,Name\n3,Banana", starter)
    assert sold_in(starter)["Banana"] == ["3"]
    assert "so has the chain's: 4011" in take("PLU,Name\n3,Okra", starter).changes[0]


def test_a_line_that_becomes_another_kind_leaves_its_twins(north):
    take(FEED + "A4;14;Lime organic;2,00", north)
    take(FEED + "A4;14;Kiwi organic;2,00", north)
    assert (sold_in(north)["Lime"], sold_in(north)["Kiwi"]) == (["11"], ["14"])


def test_a_stores_own_codes_follow_the_chains_prices(north):
    take(FEED)
    take("PLU;Name;Plain words\n;Lime;", north)
    take(
        FEED.replace("1,00", "1,20")
        .replace("Price", "Price;Plain words")
        .replace("20\n", "20;key lime\n")
    )

    assert (variant(north, "11").price, assortment_of(north)[0].plain_words) == (1.2, "key lime")


def test_what_a_file_lacks_is_delisted_only_if_asked_and_most_only_if_asked_twice(north):
    take(FEED, north)
    head, lime, lemon, _ = FEED.splitlines()
    assert take(f"{head}\n{lime}", north).changes == []

    refused = take(f"{head}\n{lime}", north, delist_missing=True)
    assert (refused.applied, "2 of the store's 3" in refused.refusal) == (False, True)
    assert take(f"{head}\n{lime}\n{lemon}", north, delist_missing=True).items_delisted == 1
    take(f"{head}\nA9;19;Fig;1", north, delist_missing=True, delist_most=True)
    assert sold_in(north) == {"Fig": ["19"]}
    with pytest.raises(RefusedError, match="choose a store"):
        take(FEED, delist_missing=True)


def test_a_row_that_was_left_out_is_not_delisted(north):
    take(FEED, north)
    feed = f"{FEED}A4;11;Mango;1".replace("A2;12", "A2;")
    take(feed, north, skip_conflicts=True, delist_missing=True, delist_most=True)
    assert (sold_in(north)["Lime"], sold_in(north)["Lemon"]) == (["11"], ["12"])


def test_units_sold_seed_the_sales_prior(trained):
    take("PLU,Name,Units sold\n1,Lime,40\n2,Lemon,900\n3,Lemon bio,100\n4,Tomato,300", trained)
    model = open_model(retrain(trained).model)
    prior = dict(zip((item.name for item in model.manifest.items), read_prior(model), strict=True))

    assert prior["Lemon"] == 0 > prior["Tomato"] > prior["Lime"]


def test_an_export_keeps_every_variant_and_kind(north, south):
    take(GERMAN, north, by=Actor("manager"), kinds={"Narzissen BV": "leek", "Bananen Bio BV": ""})
    take(FEED, north)
    take(export_catalogue(north), south)

    ours, theirs = (
        [one.model_dump(exclude={"id"}) for one in assortment_of(store)] for store in (north, south)
    )
    assert ours == theirs
    assert take(export_catalogue(north), north).changes == []


def test_the_german_workbook_imports_beside_the_starter_store(north, plu_lists):
    starter = ensure_starter_store()
    before, data = sold_in(starter), (plu_lists / "german-shop.xlsx").read_bytes()
    assert [one.subject[-5:] for one in take(data, north).conflicts] == ["30515", "30731"]

    result = take(data, north, skip_conflicts=True)
    assert len(result.rows) + len(result.rejected) == 460
    assert sold_in(north)["Bananen"] == ["30208", "30620", "30623", "30625", "30749", "30750"]
    assert north.listings.get(name="Bananen").item == starter.listings.get(name="Banana").item
    assert (take(data, north, skip_conflicts=True).changes, sold_in(starter)) == ([], before)


NAMES = """Lime, Limette Bio, Key lime, Lemon, Zitronen, Pomelo, Pomelo vrac, Potato, Sweet potato
Birnen Zork, Birnen Zork Bio, Narzissen, NARZISSEN BIO, Kiwi XY, KIWI XY, Banana, Bananen Dole"""


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_feeds_does_what_its_previews_say_and_repeats_harmlessly(seed, north, south):
    rng, names = random.Random(seed), re.split(", |\n", NAMES)
    for _ in range(25):
        store, count = rng.choice([None, north, north, south]), rng.randint(1, 6)
        articles, codes = (rng.sample(range(1, 9), count) for _ in range(2))
        lines = [
            f"A{one},{code},{rng.choice(names)}" for one, code in zip(articles, codes, strict=True)
        ]
        feed = "\n".join([f"{rng.choice(['SKU', 'Other'])},PLU,Name", *lines])
        options = {
            "by": Actor("someone", is_administrator=not store or rng.random() < 0.5),
            "delist_missing": bool(store) and rng.random() < 0.4,
            "delist_most": True,
        }
        preview, result = take(feed, store, dry_run=True, **options), take(feed, store, **options)

        assert (result.applied, result.changes) == (True, preview.changes), feed
        held = (
            sold_in(store)
            if store
            else {str(one): one.code_values for one in Item.objects.filter(store=None)}
        )
        assert all(row.code in held[row.item] for row in result.rows), feed
        assert take(feed, store, **options).changes == [], feed
