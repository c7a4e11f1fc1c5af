import contextlib
import itertools

import numpy as np
import pytest
from PIL import Image

from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging import photos
from freshlane_vision.imaging.photos import decode_photo
from tests.support.pictures import picture, saved

CLEAN = picture("Tomato")


def difference(data, expected=CLEAN):
    return np.abs(decode_photo(data).astype(int) - expected).mean()


@pytest.mark.parametrize("format", photos.FORMATS)
def test_each_format_gives_the_same_picture(format):
    assert (
        difference(saved(CLEAN, format, quality=95) if format != "TIFF" else saved(CLEAN, format))
        < 2
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_photo_is_turned_upright_by_its_exif(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert difference(saved(np.rot90(CLEAN), format, exif=exif.tobytes())) < 3


def test_cmyk_becomes_rgb():
    assert difference(saved(Image.fromarray(CLEAN).convert("CMYK"), "JPEG", quality=95)) < 2


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(format):
    grey = CLEAN[..., 1]
    assert difference(saved(grey.astype(np.uint16) * 257, format), grey[..., None]) == 0


def test_colour_behind_transparency_stays_hidden():
    hidden = np.dstack([CLEAN, np.zeros(CLEAN.shape[:2], np.uint8)])
    assert difference(saved(hidden), 255) == 0


def test_a_large_photo_is_reduced():
    assert decode_photo(saved(Image.new("RGB", (4000, 3000)), "JPEG")).shape == (480, 640, 3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b"Banana", "not a JPEG", id="text"),
        pytest.param(saved(CLEAN, "GIF"), "not a JPEG", id="gif"),
        pytest.param(saved(CLEAN, "JPEG")[:-400], "cut short", id="cut jpeg"),
        pytest.param(saved(CLEAN)[:-400], "cut short", id="cut png"),
        pytest.param(saved(CLEAN[:4]), "pixels across", id="sliver"),
        pytest.param(saved(Image.new("1", (9000, 9000))), "64 megapixels", id="huge"),
    ],
)
def test_an_unreadable_photo_names_the_cause(data, cause):
    with pytest.raises(PhotoError, match=cause):
        decode_photo(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", photos.FORMATS)
def test_random_damage_gives_a_picture_or_a_photo_error(format):
    random = np.random.default_rng(0)
    clean = np.frombuffer(saved(CLEAN, format), np.uint8)
    refused = 0
    for _ in range(60):
        damaged = clean.copy()
        damaged[random.integers(0, 200, 3)] = random.integers(0, 256, 3)
        try:
            assert decode_photo(damaged.tobytes()).shape[2] == 3
        except PhotoError:
            refused += 1
    assert refused


@pytest.mark.filterwarnings("ignore")
def test_damaged_exif_gives_a_picture_or_a_photo_error():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker", 0x011A: 72.0, 0x0132: "2027:01:01 00:00:00"})
    clean = saved(CLEAN, "JPEG", exif=exif)
    decoded = 0
    for position, value in itertools.product(range(30, 110), (0, 1, 5, 255)):
        with contextlib.suppress(PhotoError):
            decoded += decode_photo(clean[:position] + bytes([value]) + clean[position + 1 :]).any()
    assert decoded > 300
