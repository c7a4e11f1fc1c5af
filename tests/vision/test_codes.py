import pytest

from freshlane_vision.codes import pattern_problem, product_code
from freshlane_vision.item_index import ItemIndex
from freshlane_vision.items import Item, Variant

PATTERNS = ["2XIIIIIWWWWWC", "02IIIIXPPPPPC"]
CODES = {
    "Banana": "4011",
    "Figs": "4012345678901",
    "Dates": "401234500001",  # Without its check digit.
    "Leek": "146",
    "Kiwi": "2200777000007",
    "Lime": "40112",
}
INDEX = ItemIndex(
    [Item(id=name, name=name, codes=(code,)) for name, code in CODES.items()], PATTERNS
)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("4011.0", "Banana"),
        ("0000000004011", "Banana"),
        ("40112", "Lime"),
        ("04012345678901", "Figs"),
        ("0104012345678901", "Figs"),
        ("(01)04012345678901(3103)000250", "Figs"),
        ("]e001040123456789013103000250", "Figs"),
        ("401234567890", "Figs"),
        ("4012345000016", "Dates"),
        ("0100000000001465", "Leek"),
        ("2200146012341", "Leek"),
        ("220014601234", "Leek"),
        ("0201465012345", None),
        ("2200777012346", None),
        ("220077701234", "Kiwi"),
        ("401", None),
        ("1465", None),
        ("4012345000017", None),
        ("01" + "x" * 14, None),
    ],
)
def test_a_code_is_found_as_a_till_sends_it(code, name):
    assert [item.name for item in INDEX.matching(code=code)] == ([name] if name else [])


def test_a_new_items_code_holds_no_weight():
    codes = ["2200146012341", "01040123456789013103000250", " 4002.0"]
    assert [product_code(code, PATTERNS) for code in codes] == ["00146", "04012345678901", "4002"]


@pytest.mark.parametrize("pattern", ["2IIIC", "XXIIIIIWWWWWC", "22WWWWWPPPPPC", "22IIIIICWWWWW"])
def test_a_pattern_that_could_not_work_is_refused(pattern):
    assert pattern_problem(pattern)


def test_a_till_must_ask_only_where_the_codes_are_different_lines():
    def must_ask(*details):
        return Item(id="", name="Fig", codes=("1", "2"), details=details).has_choice_of_variants

    plu = Variant(code="1", label="Fig", price=1)
    assert must_ask()
    assert must_ask(plu, Variant(code="2", label="Fig", price=2))
    assert not must_ask(plu, Variant(code="2", label="Fig", price=1))
