"""What a till gets of a real catalogue: variants, article numbers, barcodes and pictures."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.models import Item
from freshlane_hub.use_cases.catalogue import set_barcode_patterns
from tests.support.cast import api_as, retrain
from tests.support.catalogues import take
from tests.support.pictures import photo

LIST = """Art.-Nr.;PLU;EAN;Bezeichnung;Einheit;Preis;Tara
A1;146;;Limetten lose;kg;3,99;4
A2;646;;Limetten Bio;Stück;0,59;
A3;147;4012345678901;Zitronen;kg;2,49;4
"""


@pytest.fixture
def german(till, trained):
    take(LIST, trained)
    set_barcode_patterns(["2XIIIIIWWWWWC"], by=COMMAND_LINE)
    retrain(trained)
    till.sync()
    return till


def test_a_sure_answer_says_when_the_till_must_ask_which_variant(german):
    lime, lemon = (german.weigh(photo(name, 9)) for name in ("Lime", "Lemon"))

    assert [(one["decision"], one["ask_variant"]) for one in (lime, lemon)] == [
        ("sure", True),
        ("sure", False),
    ]
    assert lime["candidates"][0]["id"] == str(Item.objects.get(name="Lime").pk)
    assert lime["candidates"][0]["variants"][1] == {
        "code": "646",
        "label": "Limetten Bio",
        "organic": True,
        "unit": "piece",
        "price": 0.59,
        "tare_g": None,
        "article": "A2",
    }


def test_a_sale_may_name_an_article_a_label_or_a_barcode(german, trained):
    sales = [
        {"article": "A3"},
        {"item": "Zitronen"},
        {"code": "2200147012340"},
        {"code": "]e001040123456789013103000250\x1d10A"},
    ]
    for sale in sales:
        path = f"/v1/recognitions/{german.weigh(photo('Lemon', 9))['id']}/outcome"
        assert german.http.post(path, json=sale | {"by": "cashier"}).json()["correction"] is False
    german.sync()

    assert [event.item and event.item.name for event in trained.events.all()] == ["Lemon"] * 4


def test_only_an_approved_picture_is_offered_and_it_follows_within_a_poll(german, north_manager):
    def pictures():
        german.sync()
        listed = next(one for one in german.http.get("/v1/items").json() if one["item"] == "Lime")
        assert german.weigh(photo("Lime", 9))["candidates"][0]["picture"] == listed["picture"]
        return [
            path and german.http.get(path).content
            for path in (listed["picture"], listed["cashier_picture"])
        ]

    def upload(**files):
        images = [SimpleUploadedFile(f"{name}.png", data) for name, data in files.items()]
        return manager.post("/api/v1/catalog/pictures", {"store": "n1", "images": images}).json()

    manager, lime = api_as(north_manager), Item.objects.get(name="Lime").pk
    for_shoppers, crop = pictures()
    assert (for_shoppers, german.http.get(f"/v1/items/{lime}/picture").status_code) == (None, 404)
    assert crop.startswith(b"\xff\xd8")

    result = upload(
        **{"0146": photo("Plum"), "646": photo("Plum"), "999": photo("Plum"), "A3": b"x"}
    )
    assert (result["changed"], len(result["skipped"])) == (1, 3)
    first, for_cashiers = pictures()
    assert first == for_cashiers != crop
    upload(A1=photo("Blueberry"))
    assert pictures()[0] not in (None, first)

    manager.delete(f"/api/v1/catalog/picture?item={lime}&store=n1")
    assert pictures() == [None, crop]
