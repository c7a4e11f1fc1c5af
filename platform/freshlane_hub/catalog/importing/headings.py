"""Knows the usual headings of a code list, in the languages of the list of kinds."""

import re
from collections.abc import Collection, Sequence

from freshlane_vision.kinds.tokens import fold

FIELDS = {
    "code": "Code",
    "name": "Name",
    "group": "Group",
    "article": "Article number",
    "organic": "Organic",
    "unit": "Unit of sale",
    "price": "Price",
    "tare": "Tare",
    "units_sold": "Units sold",
    "description": "Plain words",
    "aka": "Another name",
    "size": "Size",
    "label": "Label",
    "kind": "Kind",
}
"""Each field's name in `--column`, and its title on the page."""

REPEATABLE = ("code", "aka")

Columns = dict[str, list[int]]
"""The indexes of each field's columns."""


def either(alternatives: str) -> str:
    """Return a pattern for any of these, which have commas or line breaks between them."""
    return f"({'|'.join(one.strip() for one in re.split(r'[,\n]', alternatives) if one.strip())})"


_NUMBER = either("number, no, nr, num, n, nummer, numero, numer, id")
_CODE = either("codes?, cod, codigo, codice, kod")
_PRODUCT = either("""
    item, product, article, artikel, art, produkt, produit, articulo, producto, articolo, prodotto
    artigo, produto, vara, varu, ware, waren, towar, towaru, produktu, artykul, artykulu""")
_OF = " ?((de|del|do|di|du|d|de l|l) )?"
_NAME = either("""
    name, nom, nombre, nome, naam, namn, nazwa, bezeichnung, benamning, libelle, designation
    designacao, denominacion, denominazione, omschrijving""")
_DESCRIPTION = either("""
    desc, descr, description, descripcion, descrizione, descricao, beschreibung, beschrijving
    beskrivning, opis, text, bontext, kassentext""")
_PRICE = either("price, preis, prix, precio, prezzo, preco, prijs, pris, cena")
_CURRENCY = either("eur, gbp, usd, chf, sek, kr, pln, zl, brutto, ttc, inkl mwst, incl? vat")
_PER = f"( ?{_CURRENCY})*( (per|pro|je|par|au|por|al|za))?( (kg|lb|unit))?"

# For each field, the headings that may stand for it, best first.
_HEADINGS = {
    "code": [
        rf"""({_CODE} )?(plu|gtin|ean|upc)( ?\d+)?( ?({_CODE}|{_NUMBER}))?, bar ?code( ?\d+)?
        strichcode, streckkod, streepjescode, kod kreskowy, code barres?, codigo de barras
        codice a barre, (item |product |till |kassen ?|kassa ?)?{_CODE}
        {_CODE} (caisse|balance|balanza|bilancia|balanca)
        (waagen|tasten|weegschaal|vag) ?(nummer|nr|code|kod)"""
    ],
    "article": [
        f"""sku, {_PRODUCT} ?{_NUMBER}, ({_NUMBER}|{_CODE}){_OF}{_PRODUCT}, artikel ?code
        ref, reference, referencia, indeks"""
    ],
    "name": [
        f"({_PRODUCT} ?|plu )?{_NAME}({_OF}{_PRODUCT})?",
        "variety, sorte, variete, variedad, varieta, variedade, ras, odmiana",
        f"{_PRODUCT}, produce",
        f"({_PRODUCT} ?|plu )?{_DESCRIPTION}({_OF}{_PRODUCT})?",
        "label",
    ],
    "group": ["group, gruppe, groupe, grupo, gruppo, groep, grupp, grupa", "commodity"],
    "organic": [
        """(is )?organic, bio, oko, eco, eko, biologique, ecologico, biologico, biologisch
        ekologisk, ekologiczny"""
    ],
    "unit": [
        """unit( of (sale|measure))?, uom, sold by, (mengen|verkaufs)?einheit, me
        unite( de vente)?, unidad( de venta)?, unita( di misura)?, u ?m, unidade, un, eenheid
        enhet, jednostka( miary)?, j ?m"""
    ],
    "price": [
        f"""(retail |selling |sale |unit |verkaufs|vk |verkoop|forsaljnings|ut){_PRICE}{_PER}
        (vk|pvp){_PER}, {_PRICE} (de vent[ea]|de venda|(di )?vendita|sprzedazy|detaliczna){_PER}""",
        f"{_PRICE}{_PER}",
    ],
    "tare": ["(tare|tara|tarra)( ?(weight|gewicht))?( (in|en|em|i|w))?( (g|gr|grams?|gramm|kg))?"],
    "units_sold": [
        """((units|quantity|qty) )?sold, absatz, verkaufte menge, verkauft, quantite vendue
        unites vendues, unidades vendidas, quantita venduta, venduto, quantidade vendida
        (aantal )?verkocht, afzet, (antal )?salda, salt antal, ilosc sprzedana, sprzedano"""
    ],
    "description": ["plain words"],
    "aka": ["aka, also known as"],
    "size": ["size, groe?sse, kaliber, calibr[eo], taille, tamanh?o, maat, storlek, rozmiar"],
    "label": ["label"],
    "kind": ["kind"],
}
_PATTERNS = {
    field: [re.compile(either(one)) for one in ranks] for field, ranks in _HEADINGS.items()
}


def heading_key(heading: str) -> str:
    """Return a heading without case, accents or punctuation."""
    return re.sub(r"[\W_]+", " ", fold(heading.replace("º", "").replace("°", ""))).strip()


def known_columns(headings: Sequence[str], numeric: Collection[int]) -> Columns:
    """Return the columns that these headings name. `numeric` are those that hold only numbers."""
    keys, columns = dict(enumerate(map(heading_key, headings))), Columns()
    for field, patterns in _PATTERNS.items():
        free = {
            place: key
            for place, key in keys.items()
            if not any(place in places for places in columns.values())
            and not (field == "name" and place in numeric)
        }
        ranks = ([place for place, key in free.items() if one.fullmatch(key)] for one in patterns)
        if places := next(filter(None, ranks), None):
            columns[field] = places
    # A bare "Article" is the name in one shop's list, and the number in another's.
    numbers = [place for place in numeric if re.fullmatch(_PRODUCT, keys.get(place, ""))]
    if numbers and "article" not in columns:
        columns["article"] = numbers
    if "description" not in columns:
        columns.pop("kind", None)  # Only Freshlane's own export means its kinds by that.
    return columns
