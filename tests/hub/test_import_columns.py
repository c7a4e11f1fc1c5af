"""Any export: its headings, its cells and its size."""

import io
import tracemalloc

import openpyxl
import pytest
from django.db import connection

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.exporting import export_catalogue
from freshlane_hub.catalog.importing import tables
from freshlane_hub.catalog.importing.tables import ColumnsNeededError
from freshlane_hub.errors import RefusedError
from freshlane_vision.items import Variant
from tests.support.catalogues import sold_in, take, variant, workbook


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("PLU;Name;Article no.;Organic;Unit;Price (£);Tare (g)", "yes;kg;£2.50;4"),
        ("PLU;Bezeichnung;Art.-Nr.;Bio;Einheit;VK-Preis;Tara", "ja;kg;2,50 €;0,004"),
        ("Code PLU;Libellé;Code article;Bio;Unité;Prix de vente;Tare", "oui;Kg;2,5;4 g"),
        ("Código;Descripción;Referencia;Eco;Unidad;PVP;Tara (kg)", "Sí;kilo;2,50;0,004"),
        ("PLU;Descrizione articolo;Cod. articolo;Bio;U.M.;Prezzo;Tara", "si;KG;€ 2,50;4"),
        ("PLU;Designação;Nº artigo;Biológico;Unidade;Preço;Tara", "sim;kg;2,50;4"),
        ("PLU;Omschrijving;Artikelnummer;Biologisch;Eenheid;Prijs;Tarra", "x;per kg;2,50;4"),
        ("PLU-kod;Benämning;Artikelnr;Eko;Enhet;Pris;Tara", "Ja;kg;2,50 kr;4"),
        ("Kod PLU;Nazwa towaru;Indeks;Bio;J.m.;Cena brutto;Tara", "tak;kg;2,50 zł;4"),
    ],
)
def test_the_usual_headings_are_known_in_each_language(headings, cells, north):
    result = take(f"{headings};Lager\n146;Kiwi;A-77;{cells};3", north)

    assert result.unused_columns == ["Lager"]
    assert variant(north, "146") == Variant(
        code="146", label="Kiwi", organic=True, unit="weight", price=2.5, tare_g=4, article="A-77"
    )


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["1.299,00", "1.299"], [1299, 1299]),
        (["1,299.5", "85p"], [1299.5, 0.85]),
        (["-", "2"], [None, 2]),
        (["24:90", "0,59 €/100 g"], [24.9, 5.9]),
        (["1.99E+00", "15:-/kg"], [1.99, 15]),
        (["EUR 1 299,50", "2,- €"], [1299.5, 2]),
    ],
)
def test_a_files_plain_amounts_show_what_the_others_mean(cells, prices, north):
    take(f"PLU;Name;Price\n1;Kiwi;{cells[0]}\n2;Lime;{cells[1]}", north)
    assert [variant(north, code).price for code in "12"] == prices


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("Price", "1.299", "thousands or decimals"),
        ("Price", "-2", "0 or more"),
        ("Price", "#DIV/0!", "spreadsheet's error"),
        ("Price", "20%", "0 or more"),
        ("Name", "#N/A", "spreadsheet's error"),
        ("Price", "1.2.3", "not a number"),
        ("Unit", "pallet", "unit of sale"),
        ("Organic", "maybe", "yes or no"),
        ("Name", "\u200b", "blank"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(heading, cell, cause, db):
    name = "Name;" * (heading != "Name")
    (problem,) = take(f"PLU;{name}{heading}\n1;{name}{cell}").problems
    assert (problem.row, cause in problem.reason) == (2, True)


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("Week 12\nTaste;Lager;Was\n", {"code": "taste", "name": "Was"}),
        ("Taste;Lager;Was\n", {"code": "A", "name": "C"}),
        ("PLU;Lager;Was\n", {"name": "Was"}),
        ("", {"code": "1", "name": "c"}),
    ],
)
def test_unknown_columns_are_asked_about_once(headings, columns, north, south):
    with pytest.raises(ColumnsNeededError, match="which column") as asked:
        take(f"{headings}146;3;Kiwi\n147;5;Lime", north)
    assert asked.value.layout.first_rows == [["146", "3", "Kiwi"], ["147", "5", "Lime"]]

    take(f"{headings}146;3;Kiwi\n147;5;Lime", north, columns=columns)
    assert take(f"{headings}148;1;Mango", north).layout.is_remembered
    assert sold_in(north) == {"Kiwi": ["146"], "Lime": ["147"], "Mango": ["148"]}
    with pytest.raises(ColumnsNeededError):
        take(f"{headings}148;1;Mango", south)


@pytest.mark.parametrize(
    ("columns", "cause"), [({"colour": "A"}, "not a field"), ({"price": "Cost"}, "headed 'Cost'")]
)
def test_a_column_that_is_not_there_is_refused(columns, cause, db):
    with pytest.raises(RefusedError, match=cause):
        take("PLU,Name\n1,Kiwi", columns=columns)


def test_a_first_line_is_not_taken_for_the_headings_that_were_chosen_by_number(north):
    take("1;Kiwi;2\n3;Lime;4", north, columns={"code": "1", "name": "2"})
    assert sold_in(north) == {"Kiwi": ["1"], "Lime": ["3"]}


def test_every_sheet_with_the_headings_is_read_and_its_title_gives_the_unit(north):
    sheets = (
        [["PLU", "Artikel"], [146, "Kiwi"]],
        [["Hinweise"]],
        [["Artikel", "PLU"], ["Kiwi", 147]],
    )
    result = take(workbook(*sheets, titles=["Obst_Gewicht", "Info", "Obst_Stück"]), north)

    assert (result.unused_sheets, sold_in(north)) == (["Info"], {"Kiwi": ["146", "147"]})
    assert [variant(north, code).unit for code in ("146", "147")] == ["weight", "piece"]


def test_a_price_for_100_g_is_that_of_a_kilogram_and_a_pack_is_a_piece(north):
    take("PLU;Artikel;Preis;Einheit\n1;Ingwer;0,59;100g\n2;Erdbeeren;2,99;500 g", north)
    assert [(one.price, one.unit) for one in (variant(north, "1"), variant(north, "2"))] == [
        (5.9, "weight"),
        (2.99, "piece"),
    ]


def test_a_file_whose_rows_all_lack_codes_is_refused(north):
    result = take("PLU,Name\n,Kiwi\n,Lime", north)
    assert (result.applied, "It has no code" in result.refusal) == (False, True)


def test_a_sparse_workbook_is_read_whole_in_little_memory(db):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["PLU", "Name"])
    book.active.cell(200_000, 1, 146), book.active.cell(200_000, 2, "Kiwi")
    for _ in range(3):
        book.create_sheet().cell(1_048_576, 1).number_format = "0.00"
    book.save(file)
    tracemalloc.start()
    table = tables.read_table(file.getvalue(), {}, lambda key: {})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert ([row.number for row in table.rows], peak < 20e6) == ([200_000], True)


def test_the_limit_on_rows_holds_exactly():
    rows = "Title\n\nPLU,Name\n" + "1,a\n" * tables.MAX_ROWS
    assert len(tables.read_table(rows.encode(), {}, lambda key: {}).rows) == 50_000
    with pytest.raises(RefusedError, match="50,000 rows"):
        tables.read_table(f"{rows}1,a".encode(), {}, lambda key: {})


def test_no_query_has_a_parameter_for_each_code(north, monkeypatch):
    """SQLite allows 32,766. Here the limit and the batches are both a hundredth of the real."""
    for module in ("codes", "exporting", "importing.draft"):
        monkeypatch.setattr(f"freshlane_hub.catalog.{module}.IDS_PER_QUERY", 50)
    longest = []

    def note(run, sql, parameters, *rest):
        longest.append(0 if sql.startswith("INSERT") else len(parameters or ()))
        return run(sql, parameters, *rest)

    with connection.execute_wrapper(note):
        for store, price in ((None, 1), (north, 1), (north, 2), (None, 2)):
            lines = (f"{n},Thing {n},{price}" for n in range(1, 331))
            take("\n".join(["PLU,Name,Price", *lines]), store)
        assert len(assortment_of(north)) == 330
        assert [export_catalogue(one).count(b"Thing") for one in (north, None)] == [660, 660]
    assert max(longest) < 327
