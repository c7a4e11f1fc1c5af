import pytest

from freshlane_vision.errors import FreshlaneError
from freshlane_vision.imaging.folders import find_labelled_photos, read_names
from freshlane_vision.items import Item, name_key


def labels(root, *files):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    skipped = {}
    found = find_labelled_photos([root], lambda path, reason: skipped.update({path.name: reason}))
    return [(photo.item.group, photo.item.name) for photo in found], skipped


def test_the_leaf_is_the_item_and_its_parent_the_group(tmp_path):
    found, skipped = labels(
        tmp_path, "Banana/1.JPG", "Apple/Pink-Lady/1.jpg", "Fruit/Päron/Anjou/é.heic"
    )
    assert (found, skipped) == ([("Apple", "Pink-Lady"), (None, "Banana"), ("Päron", "Anjou")], {})


def test_a_folder_of_photos_is_one_item(tmp_path):
    assert labels(tmp_path / "Kiwi", "1.jpg") == ([(None, "Kiwi")], {})


def test_clutter_is_ignored_and_a_stray_photo_is_named(tmp_path):
    clutter = [
        "Kiwi/Thumbs.db",
        "Kiwi/._1.jpg",
        ".thumbs/1.jpg",
        "__MACOSX/Kiwi/1.jpg",
        "notes.txt",
    ]
    found, skipped = labels(tmp_path, "Kiwi/1.jpg", "stray.jpg", *clutter)
    assert (found, skipped) == (
        [(None, "Kiwi")],
        {"stray.jpg": "it is not inside an item's folder"},
    )


def test_a_folder_with_no_photos_is_an_error(tmp_path):
    with pytest.raises(FreshlaneError, match="no photos"):
        labels(tmp_path, "notes.txt")


def test_names_match_across_case_separators_and_unicode_forms():
    assert name_key("Po\u0308mme_Rouge ") == name_key("pömme-rouge") == "pömme rouge"


@pytest.mark.parametrize(
    "content",
    [
        b"Banana\nApple/Pink Lady",
        b"\xef\xbb\xbf Banana\xc2\xa0\r\n\r\nApple / Pink Lady\t\r\n",
        b"Banana\rApple/Pink Lady\r",
    ],
)
def test_a_names_file_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "names").write_bytes(content)
    names = [(item.group, item.name) for item in read_names(tmp_path / "names")]
    assert names == [(None, "Banana"), ("Apple", "Pink Lady")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Päron".encode("cp1252"), "UTF-8"),
        ("Kiwi".encode("utf-16"), "UTF-8"),
        (b"Kiwi\nApple/", "line 2"),
    ],
)
def test_a_names_file_that_cannot_be_read_says_why(content, cause, tmp_path):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(FreshlaneError, match=cause):
        read_names(tmp_path / "names")


@pytest.mark.parametrize(
    ("name", "group", "words"),
    [
        ("Pink-Lady", "Apple", "pink lady apple"),
        ("Red Onion", "Onions", "red onion"),
        ("APL GALA LG", None, "apple gala"),
        ("GALA", "APL", "gala apple"),
        ("XL", None, "xl"),
    ],
)
def test_a_name_becomes_plain_words(name, group, words):
    assert Item(id="", name=name, group=group).plain_words == words


@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_a_names_file_may_give_the_plain_words(space, tmp_path):
    (tmp_path / "names").write_text(f"Lök/Gul lök{space}={space}Yellow{space}onion", "utf-8")
    (item,) = read_names(tmp_path / "names")
    assert (item.group, item.name, item.plain_words) == ("Lök", "Gul lök", "yellow onion")
