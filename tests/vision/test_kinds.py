import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshlane_vision.encoders.description import load_encoder
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.items import Item
from freshlane_vision.kinds.lexicon import LANGUAGES, Role, lexicon
from freshlane_vision.kinds.matching import match_kinds, with_kinds
from freshlane_vision.kinds.suggestions import suggest_kinds
from freshlane_vision.recipes import get_recipe


def reading(name):
    (match,) = match_kinds([name])
    return f"{match.variety} {match.kind}".strip()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Kartoffeln vfk Premium BV", "all-purpose potato"),
        ("Champign.weiß(mittel/fein) BV", "white mushrooms"),
        ("Kokosnßsse Bio", "coconut"),
        ("Moehren lose", "carrot"),
        ("Spritzkohl", "pointed cabbage"),
        ("Melone Wasser Mini", "watermelon"),
        ("Birnen Falstaff", "falstaff pear"),
        ("Apfelsaft", "apple juice"),
        ("SWT POTS 2 FOR £1", "sweet potato"),
        ("Lemmon", "lemon"),
        ("Granny Smith Kent cl. 1", "granny smith apple"),
        ("Red grapefruit juice", "juice red grapefruit"),
        ("Red Pasilla pepper", "pasilla red bell pepper"),
        ("Sandía 1/2", "cut watermelon"),
        ("Bananes lot de 3", "banana"),
        ("Tomat. Fl. Coeur de Boeuf", "oxheart tomato"),
        ("PDT chair ferme Label Rouge", "waxy potato"),
        ("Pomme de terre rouge", "red potato"),
        ("Citron vert", "lime"),
        ("PIM. ROJO GRANEL", "red bell pepper"),
        ("Pomodori ciliegino bio", "cherry tomatoes"),
        ("Alho francês", "leek"),
        ("Trostomaten", "vine tomato"),
        ("Rödlök KRAV", "red onion"),
        ("Vitlök", "garlic"),
        ("Kapusta czerwona luz", "red cabbage"),
        ("Art 4711", ""),
        ("Rosen Bund", ""),
    ],
)
def test_a_tills_name_is_matched_to_its_kind(name, words):
    assert reading(name) == words


@pytest.mark.parametrize(
    "name", ["Lemons non-organic", "Citron non bio", "Zitronen nicht bio", "Limones no eco"]
)
def test_not_organic_is_the_plain_item(name):
    (match,) = match_kinds([name])
    assert (match.kind, match.variety, match.is_organic, match.name) == (
        "lemon",
        "",
        False,
        name.split()[0],
    )


def test_the_rest_of_a_list_says_which_language_a_name_is_in():
    lists = [["Pomelo", "Pomme verte", "Poireau"], ["Pomelo", "Zwiebeln", "Gurken"]]
    assert [match_kinds(names)[0].kind for names in lists] == ["grapefruit", "pomelo"]


def test_a_word_that_stands_with_many_kinds_is_the_shops_own_tag():
    produce = ["Leek", "Kiwi", "Mango", "Garlic", "Lime", "Fennel"]
    matches = match_kinds([*(f"{name} Hillfarm" for name in produce), "Mango Alphonso"])
    assert [match.variety for match in matches] == [""] * 6 + ["alphonso"]

    fruit = ["Peach", "Kiwi", "Mango", "Lemon", "Lime", "Banana"]
    assert {match.variety for match in match_kinds([f"{one} yoghurt" for one in fruit])} == {
        "yoghurt"
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_name_on_the_list_matches_its_own_kind(language):
    phrases = [
        one for one in lexicon().phrases if (one.role, one.language) == (Role.KIND, language)
    ]
    matches = match_kinds([" ".join(one.words) for one in phrases])
    wrong = [
        (one.words, match.kind)
        for one, match in zip(phrases, matches, strict=True)
        if one.meaning != match.kind
    ]

    assert wrong == []
    assert {one.meaning for one in phrases} >= set(lexicon().parents.values()) - set(
        lexicon().parents
    )


def test_every_kind_is_matched_by_its_english_name():
    kinds = lexicon().kinds
    assert len(kinds) >= 400
    assert [(one.kind, one.variety) for one in match_kinds(kinds)] == [(kind, "") for kind in kinds]


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(lexicon().kinds) | st.text(max_size=6), min_size=1, max_size=5))
def test_any_text_is_matched_or_left_with_a_name(words):
    (match,) = match_kinds([f"Aa {' '.join(words)}"])
    assert match.kind in ("", *lexicon().kinds)
    assert match.name.strip() and match.bare_name.strip()  # noqa: PT018


@pytest.mark.parametrize(
    ("name", "group", "words"),
    [
        ("Kaiser", "Pear", "kaiser pear"),
        ("Lemon biscuits", None, "lemon biscuits"),
        ("PEARS BOSC", None, "bosc pear"),
        ("Conf pears", None, "conference pear"),
        ("Äpple Granny", None, "granny smith apple"),
        ("Pink Lady", None, "pink lady apple"),
        ("Kiwi Stück Bio BV", None, "kiwi"),
        ("Gul lök", "Lök", "yellow onion"),
        ("Narzissen", None, "narzissen"),
    ],
)
def test_the_encoder_reads_plain_english_as_it_is_and_otherwise_the_kind(name, group, words):
    assert with_kinds([Item(id="", name=name, group=group)])[0].plain_words == words


def test_the_encoder_suggests_kinds_for_another_language(real_recipe):
    assert suggest_kinds(["Cibule", "Gift voucher"]) == {"Cibule": "onion"}


def test_the_shipped_vectors_are_those_of_the_kinds_names(real_recipe):
    large = get_recipe("fusion:second_look=siglip2-large").second_look
    assert sorted(real_recipe.kind_vectors) == sorted(large.kind_vectors) == lexicon().kinds

    encoder = load_encoder("siglip2-base")
    read = TextEncoder(encoder, encoder.text).embed_name("leek")
    assert read @ real_recipe.kind_vectors["leek"] > 0.99
    assert real_recipe.text_encoder().uncached(lexicon().kinds) == []
