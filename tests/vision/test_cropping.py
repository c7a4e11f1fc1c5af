import numpy as np
import pytest

from freshlane_vision.imaging.cropping import look_at
from freshlane_vision.imaging.photos import decode_photo

RANDOM = np.random.default_rng(0)
Y, X = np.mgrid[:480, :640]
DISC = np.hypot(X - 420, Y - 200) < 70


def lit_counter(level):
    shading = level * (0.85 + 0.15 * X / 640)
    return np.dstack([shading] * 3) + RANDOM.normal(0, 3, (480, 640, 3))


def patterned_counter():
    return np.where(((X // 40 + Y // 40) % 2)[..., None], (150, 110, 70), (70, 90, 140)) * 1.0


def frame(counter, produce=None):
    pixels = counter.copy()
    if produce:
        pixels[DISC] = produce
    return pixels.clip(0, 255).astype(np.uint8)


def count(picture, colour):
    return np.all(picture == colour, axis=-1).sum()


@pytest.mark.parametrize(
    ("level", "colour"),
    [(200, (200, 30, 30)), (230, (225, 205, 160)), (50, (45, 15, 55)), (120, (245, 245, 240))],
    ids=["red", "pale on pale", "dark on dark", "white on grey"],
)
def test_the_crop_holds_all_of_the_produce_and_little_else(level, colour):
    view = look_at(frame(lit_counter(level), colour))

    assert not view.is_empty
    assert count(view.crop, colour) == DISC.sum()
    assert view.crop.size < 3 * 3 * DISC.sum()


def test_produce_too_faint_to_crop_is_not_called_empty():
    view = look_at(frame(lit_counter(235), (243, 243, 240)))
    assert (view.is_empty, view.crop.shape) == (False, (288, 384, 3))


def test_a_bare_counter_is_empty():
    assert look_at(frame(lit_counter(180))).is_empty


def test_a_patterned_scale_needs_its_empty_picture_even_as_the_light_drifts():
    empty, brighter = frame(patterned_counter()), patterned_counter() + 12
    assert not look_at(frame(brighter)).is_empty
    assert look_at(frame(brighter), empty).is_empty

    assert look_at(frame(brighter, (200, 30, 30))).crop.shape == (288, 384, 3)
    crop = look_at(frame(brighter, (200, 30, 30)), empty).crop
    assert (count(crop, (200, 30, 30)), crop.shape[0] < 220) == (DISC.sum(), True)


def test_an_empty_picture_from_another_camera_is_ignored():
    picture = frame(lit_counter(200), (200, 30, 30))
    assert np.array_equal(look_at(picture, frame(patterned_counter())).crop, look_at(picture).crop)


def test_a_frame_full_of_produce_is_kept_whole(grocery):
    paths = (grocery / "val" / "Fruit").rglob("*.jpg")
    views = [look_at(decode_photo(path.read_bytes())) for path in paths]
    assert not any(view.is_empty for view in views)
    # A few show fruit in a hand, before a grey floor.
    assert np.mean([view.frame_share or 1 for view in views]) > 0.98


def glaring_steel():
    streaks = 130 + 120 * np.sin(X / 45) * np.cos(Y / 300)
    return np.dstack([streaks] * 3)


def test_produce_is_found_on_glaring_steel_by_its_colour():
    view = look_at(frame(glaring_steel(), (200, 30, 30)))
    assert (count(view.crop, (200, 30, 30)), view.crop.shape[0] < 220) == (DISC.sum(), True)


def test_a_small_sticker_on_steel_does_not_draw_the_crop_from_pale_produce():
    picture = frame(glaring_steel(), (240, 238, 230))
    picture[400:430, 60:110] = (30, 60, 220)
    view = look_at(picture)
    assert (view.is_empty, view.crop.shape) == (False, (288, 384, 3))
