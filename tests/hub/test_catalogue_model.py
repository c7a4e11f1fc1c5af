"""Random catalogue changes, sales and voids, checked against a simple model of the rules."""

import random

import pytest

from freshlane_hub.audit.log import COMMAND_LINE as BY
from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.models import Item
from freshlane_hub.errors import RefusedError
from freshlane_hub.use_cases.assortments import change_listing, sell_item, stop_selling
from freshlane_hub.use_cases.catalogue import change_item
from tests.support.catalogues import take
from tests.support.lanes import FakeLane

STEPS = 120
SHARED = {"Leek": "1", "Kiwi": "2", "Mango": "3", "Garlic": "4"}
NAMED_AT_TILLS = ["Lemmon", "Melon 1/2"]
CODES = "1234567"


class Shop:
    """One store, as the rules describe it. `chain` and `own` give each code's item."""

    def __init__(self, store, chain):
        self.store, self.lane, self.chain = store, FakeLane(store), chain
        self.own, self.listed, self.from_sales, self.sales = {}, set(), set(), []

    def codes_of(self, name):
        own = {code: item for code, item in self.own.items() if item in self.listed}
        shared = {code for code, item in self.chain.items() if item == name and code not in own}
        return {code for code, item in own.items() if item == name} or shared

    def holder_of(self, code):
        return next((name for name in self.listed if code in self.codes_of(name)), None)

    def set_own(self, name, codes):
        self.own = {code: item for code, item in self.own.items() if item != name}
        self.own |= dict.fromkeys(codes, name)

    def list(self, name):
        if name not in self.listed:
            self.own = {
                c: item for c, item in self.own.items() if item != name or not self.holder_of(c)
            }
        self.listed.add(name)


def start_selling(shop, name, code, shops):
    if name in SHARED:
        sell_item(store=shop.store, name=name, by=BY)
        shop.list(name)
        shop.from_sales.discard(name)


def stop(shop, name, code, shops):
    if name in shop.listed:
        stop_selling(shop.store.listings.get(name=name), by=BY)
        shop.listed.remove(name)
        shop.from_sales.discard(name)


def set_store_code(shop, name, code, shops):
    if name in shop.listed:
        listing, holder = shop.store.listings.get(name=name), shop.holder_of(code)
        if holder not in (None, name):
            with pytest.raises(RefusedError, match=holder):
                change_listing(listing, codes=[code], by=BY)
        else:
            change_listing(listing, codes=[code], by=BY)
            shop.set_own(name, [code])
            shop.from_sales.discard(name)


def clear_store_codes(shop, name, code, shops):
    if name in shop.listed:
        change_listing(shop.store.listings.get(name=name), codes=[], by=BY)
        shop.set_own(name, [])
        shop.from_sales.discard(name)


def set_chain_code(shop, name, code, shops):
    if name in SHARED:
        item, holder = Item.objects.get(name=name, store=None), shop.chain.get(code, name)
        if holder != name and any(holder in one.listed for one in shops):
            with pytest.raises(RefusedError, match=holder):
                change_item(item, codes=[code], by=BY)
        else:
            change_item(item, codes=[code], by=BY)
            for old in [one for one, owner in shop.chain.items() if owner == name]:
                del shop.chain[old]
            shop.chain[code] = name


def import_to_chain(shop, name, code, shops):
    if name in SHARED:
        assert take(f"PLU,Name\n{code},{name}").applied
        shop.chain[code] = name


def import_to_store(shop, name, code, shops):
    if name in SHARED:
        assert take(f"PLU,Name\n{code},{name}", shop.store).applied
        holder = shop.holder_of(code)
        if holder != name:
            ours = shop.codes_of(name) if name in shop.listed else set()
            if holder:
                shop.set_own(holder, shop.codes_of(holder) - {code})
            shop.set_own(name, ours | {code})
        shop.listed.add(name)
        shop.from_sales.discard(name)


def sell(shop, name, code, shops):
    entry = shop.lane.entry(
        said="Leek", sold=None, outcome={"name": name, "code": code}, candidates=[]
    )
    entry["evidence"] = None
    shop.lane.upload(entry)
    sold = shop.holder_of(code) or name
    if sold not in shop.listed:
        shop.list(name)
        shop.from_sales.add(name)
        if not shop.codes_of(name):
            shop.set_own(name, [code])
    shop.sales.append((entry, sold))
    assert shop.store.events.latest("pk").item.name == sold


def void(shop, name, code, shops):
    if shop.sales:
        entry, sold = shop.sales.pop()
        shop.lane.upload(shop.lane.revision_of(entry, sold=None, void=True, candidates=[]))
        if sold in shop.from_sales and all(other != sold for _, other in shop.sales):
            shop.listed.remove(sold)
            shop.from_sales.remove(sold)


ACTIONS = [
    start_selling, stop, stop, set_store_code, clear_store_codes, set_chain_code,
    import_to_chain, import_to_store, sell, sell, void, void,
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_the_catalogue_follows_its_rules_and_every_change_reaches_the_lanes(seed, north, south):
    rng, chain = random.Random(seed), {code: name for name, code in SHARED.items()}
    take("PLU,Name\n" + "\n".join(f"{code},{name}" for code, name in chain.items()))
    shops, history = [Shop(north, chain), Shop(south, chain)], []
    seen = {shop: ([], 0) for shop in shops}
    for _ in range(STEPS):
        action, shop = rng.choice(ACTIONS), rng.choice(shops)
        name, code = rng.choice([*SHARED, *NAMED_AT_TILLS]), rng.choice(CODES)
        history.append((action.__name__, shop.store.code, name, code))
        action(shop, name, code, shops)

        for shop in shops:
            shop.store.refresh_from_db()
            items = assortment_of(shop.store)
            expected = {name: shop.codes_of(name) for name in shop.listed}
            assert {item.name: set(item.codes) for item in items} == expected, history
            assert items == seen[shop][0] or shop.store.revision > seen[shop][1], history
            seen[shop] = items, shop.store.revision
