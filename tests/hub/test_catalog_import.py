import pytest

from freshlane.first_run import ensure_starter_store
from freshlane_hub.catalog.assortments import assortment_of, list_item
from freshlane_hub.catalog.exporting import export_catalogue
from freshlane_hub.catalog.models import Listing
from freshlane_hub.errors import RefusedError
from tests.support.catalogues import catalogue, take, workbook

CLEAN = "PLU,Name\n4011,Banana\n4133,Small Gala\n4135,Large Gala\n4693,Jalapeño\n"
CATALOGUE = {
    "Banana": ["4011", "94011"],
    "Gala": ["4133", "4135", "94133", "94135"],
    "Jalapeño": ["4693", "94693"],
}


ROWS = [
    ["PLU", "Name"],
    [4011, "Banana"],
    [4133.0, "Small Gala"],
    ["4135", "Large Gala"],
    [4693, "Jalapeño"],
]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs, UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM, CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows": CLEAN.encode("cp1252"),
    "decimal commas": "PLU;Name;Price\n4011,00;Banana;1,5\n4133,0;Small Gala;2\n"
    "4135;Large Gala;2\n4693;Jalapeño;9,9",
    "title and blank rows": "sep=,\nProduce, week 12\n\n"
    + CLEAN.replace("\n4135", "\n,\n\n4135")
    + "Total,4\n",
    "other headings": CLEAN.replace("PLU,Name", " item_code , DESCRIPTION "),
    "padded": CLEAN.replace("\n4", "\n 0000004")
    .replace(",", " , ")
    .replace("Large ", "Large\u00a0 "),
    "twins written out": CLEAN + "94011,Organic Bananas\n4011,Banana\n",
    "German headings": CLEAN.replace("PLU,Name", "PLU-Nr.,Artikelbezeichnung"),
    "two sheets": workbook(ROWS[:3], [["Notes"]], [ROWS[0], *ROWS[3:]]),
    "xlsx": workbook([["Notes"]], [["Produce"], [], *ROWS]),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(saved, db):
    assert take(saved).applied
    assert catalogue() == CATALOGUE
    assert not Listing.objects.exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("4011,Plantain", "Banana in row 2"),
        ("7.31e+12,Figs", "rounded"),
        ("4.048,Lime", "amount"),
        ("40A8,Lime", "digits only"),
        ("4048,", "blank"),
        ("4048,Lime, Persian", "more cells"),
    ],
)
def test_an_ambiguous_row_is_named_and_nothing_is_imported(line, cause, db):
    (problem,) = take(CLEAN + line).problems
    assert (problem.row, cause in problem.reason, catalogue()) == (6, True, {})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "headings"),
        ("4011,Banana", "headings"),
        ("PLU,Name", "no rows"),
        ("PLU,Name,name\n1,a,b", "could each be"),
        ('PLU,Name\n4011,"Banana\n4048,Lime\n', "Row 2"),
        (b"PK\x03\x04 cut", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, cause, db):
    with pytest.raises(RefusedError, match=cause):
        take(data)


def test_a_preview_changes_nothing_and_a_repeat_is_harmless(north):
    preview = take(CLEAN, north, dry_run=True)
    assert (preview.items_added, preview.items_listed, catalogue()) == (3, 3, {})

    assert take(CLEAN, north).changes == preview.changes
    assert {item.name: sorted(item.codes) for item in assortment_of(north)} == CATALOGUE
    assert take(CLEAN, north).changes == []


def test_a_code_moves_when_the_file_gives_it_to_another_item(north):
    take(CLEAN)
    list_item(store=north, name="Banana", share=True)
    assert take("PLU,Name\n4011,Plantain", north).codes_moved == 2

    assert {item.name: item.codes for item in assortment_of(north)} == {
        "Banana": (),
        "Plantain": ("4011", "94011"),
    }
    assert catalogue()["Banana"] == ["4011", "94011"]


def test_an_export_carries_no_formula_and_imports_again(north, south):
    list_item(store=north, name="=SUM(A1)", group="Äpple", share=True, codes=["07312345678901"])
    list_item(store=north, name="No code; @x", share=True)
    exported = export_catalogue(north)

    assert exported.startswith(b"\xef\xbb\xbf")
    assert b'"\'=SUM(A1)"' in exported
    take(exported, south)
    assert assortment_of(south) == assortment_of(north)


@pytest.mark.parametrize(
    ("name", "gala"),
    [("ifps-2021-09-08.csv", "Apples/Gala"), ("ankane-plu-codes.csv", "Gala Apples")],
)
def test_the_public_code_lists_import_as_they_are(name, gala, db, plu_lists):
    result = take((plu_lists / name).read_bytes())
    items = catalogue()

    assert (result.applied, len(result.rejected) > 400, len(result.rows) > 1000) == (
        True,
        True,
        True,
    )
    assert {"4133", "4134", "4135", "94133"} <= set(items[gala])
    assert not [item for item in items if "retailer" in item.lower()]
    assert take((plu_lists / name).read_bytes()).changes == []


def test_a_code_list_fills_out_the_items_that_a_new_hub_has(db, plu_lists):
    ensure_starter_store()
    before = catalogue()
    result = take((plu_lists / "ifps-2021-09-08.csv").read_bytes())

    # Only the list's AKA column says that Cripps Pink is Pink Lady.
    assert result.codes_moved == 0
    assert {"4128", "4130"} <= set(catalogue()["Apple/Pink Lady"])
    assert set(before["Apple/Gala"]) < set(catalogue()["Apple/Gala"])


def test_any_of_an_items_other_names_keeps_its_codes_with_it(db):
    take("PLU,Name\n4128,Pink Lady\n4130,Pink Lady")
    rows = "4128,Cripps Pink,,Pink Lady\n4130,Cripps Pink,Cripps,"
    result = take(f"PLU,Name,AKA,Also known as\n{rows}")
    assert (result.items_added, result.codes_moved) == (0, 0)
    assert take("PLU,Name,AKA\n4128,Pink Grapefruit,Lady Ruby").codes_moved == 2
    assert take("PLU,Name,AKA\n4130,Fuji,-").codes_moved == 2


def test_other_produce_is_not_folded_into_an_item_for_its_code(db):
    take("PLU,Name\n3107,Orange")
    result = take("Name,PLU\nFRUIT\nOrange,4012\nBlood Orange,3107\nMango,94012")

    assert [row.row for row in result.rejected] == [2]
    assert catalogue() == {
        "Orange": ["4012"],
        "Blood Orange": ["3107", "93107"],
        "Mango": ["94012"],
    }
