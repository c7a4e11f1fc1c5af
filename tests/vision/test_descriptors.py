"""The papers' descriptors, against values worked out by hand."""

import math

import numpy as np
import pytest

from freshlane_vision.imaging.cropping import View, look_at
from freshlane_vision.imaging.histograms import colour_histograms, texture_histograms
from freshlane_vision.imaging.segmentation import lit_by_lamp
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.rocha import statistics
from freshlane_vision.recipes.rocha.appearance import codings_of, patches_of
from freshlane_vision.recipes.rocha.background import foreground
from freshlane_vision.recipes.veggievision.describer import histograms_of

RED, BLUE = (255, 0, 0), (0, 0, 255)
Y, X = np.mgrid[:240, :240]


def filled(histogram):
    return {
        index: pytest.approx(float(share), abs=1e-4)
        for index, share in enumerate(histogram)
        if share
    }


def everywhere(picture):
    return np.ones(picture.shape[:2], bool)


def heap(*centres, radius=24, colour=(200, 60, 30), counter=(190, 190, 190)):
    """Identical striped discs, and their mask."""
    picture, mask = np.full((240, 240, 3), counter, np.uint8), np.zeros((240, 240), bool)
    for x, y in centres:
        disc = np.hypot(X - x, Y - y) < radius
        picture[disc] = colour + 25 * ((X - x) // 4 % 2)[disc, None]
        mask |= disc
    return picture, mask


def test_gch_and_bic_of_a_red_square_with_one_blue_corner():
    picture = np.full((3, 3, 3), RED, np.uint8)
    picture[0, 0] = BLUE
    # Red is colour 3 * 16 and blue is 3. The blue pixel and its two neighbours are border pixels.
    assert filled(statistics.global_colour_histogram(picture, everywhere(picture))) == {
        48: 8 / 9,
        3: 1 / 9,
    }
    assert filled(statistics.border_interior(picture, everywhere(picture))) == {
        3: 1 / 9,
        48: 2 / 9,
        64 + 48: 6 / 9,
    }


def test_ccv_tells_a_large_region_from_a_speck_of_the_same_colour():
    picture, mask = np.full((40, 40, 3), RED, np.uint8), np.zeros((40, 40), bool)
    mask[:4, :4] = mask[20:22, 20:22] = True
    # Full red is hue 0, saturated and bright: colour 3. A region is coherent from 8 pixels here.
    assert filled(statistics.colour_coherence(picture, mask)) == {3: 16 / 20, 32 + 3: 4 / 20}


def test_unsers_histograms_and_measures_of_two_columns():
    picture = np.array([[10, 30], [10, 30]], np.uint8)[..., None].repeat(3, axis=2)
    sums, differences = statistics.sums_and_differences(picture, everywhere(picture))

    assert filled(sums) == {20: 0.25, 40: 0.5, 60: 0.25}
    assert filled(differences) == {0: 0.5, 20: 0.5}
    assert statistics.unser_measures(sums, differences) == pytest.approx(
        {
            "mean": 20,
            "contrast": 200,
            "homogeneity": 0.5 + 0.5 / 401,
            "energy": 0.375 * 0.5,
            "variance": 200,
            "correlation": 0,
            "entropy": 2.5 * math.log(2),
        }
    )
    # 2 * log2(21) is 8.8.
    assert filled(statistics.unser_histogram(sums, differences)) == {
        0: 0.125,
        1: 0.375,
        16: 0.25,
        24: 0.25,
    }


def test_both_codings_of_the_vocabulary():
    vocabulary = np.array([[2, 0], [0, 1], [-1, 0]], np.float32)
    similarity, presence = codings_of(np.array([[1, 0], [0.8, 0.6]], np.float32), vocabulary)
    assert (similarity.tolist(), presence.tolist()) == (pytest.approx([1, 0.6, 0]), [1, 0, 0])


def test_patches_are_found_only_on_the_produce():
    picture, mask = heap((60, 60))
    assert patches_of(picture, mask).shape[0] > 0
    assert patches_of(picture, X > 160).shape == (0, 169)


@pytest.mark.parametrize("method", ["kmeans", "otsu"])
@pytest.mark.parametrize("colours", [{}, {"colour": (200, 200, 200), "counter": (20, 60, 200)}])
def test_the_background_is_subtracted_for_vivid_and_for_pale_produce(method, colours):
    picture, truth = heap((60, 60), (160, 150), **colours)
    found = foreground(picture, method)
    assert np.sum(found & truth) / np.sum(found | truth) > 0.9


@pytest.mark.parametrize(
    "centres", [[(170, 120)], [(50, 60), (170, 60), (110, 170)]], ids=["moved", "three"]
)
@pytest.mark.parametrize(
    "describe",
    [
        statistics.global_colour_histogram,
        statistics.border_interior,
        statistics.colour_coherence,
        lambda *view: statistics.unser_histogram(*statistics.sums_and_differences(*view)),
        lambda *view: np.concatenate(colour_histograms(*view) + texture_histograms(*view)),
    ],
    ids=["gch", "bic", "ccv", "unser", "veggievision"],
)
def test_neither_position_nor_number_of_pieces_matters(describe, centres):
    one = describe(*heap((60, 60)))
    assert describe(*heap(*centres)) == pytest.approx(one, abs=1e-6)
    assert describe(*heap((60, 60), colour=(40, 120, 30))) != pytest.approx(one, abs=0.01)


def test_the_lamp_finds_the_produce_but_not_its_bag_or_the_ceiling():
    def frame(*greys):
        return np.repeat(np.array(greys, np.uint8), 5)[None, :, None].repeat(5, 0).repeat(3, 2)

    # Produce, a bag that the room shines through, a dark ceiling and a ceiling light.
    found = lit_by_lamp(frame(150, 170, 22, 250), frame(20, 110, 20, 250))
    assert found[2, 2::5].tolist() == [True, False, False, False]


def test_a_lamp_off_frame_gives_a_mask_and_a_dead_lamp_does_not_mean_empty():
    lit, mask = heap((60, 60), counter=(30, 30, 30))
    dark = np.full_like(lit, 28)

    view = look_at(lit, lamp_off=dark)
    assert view.mask.sum() == pytest.approx(mask.sum(), rel=0.02)
    assert not look_at(lit, lamp_off=lit).is_empty


def cues(*centres, radius=24, weight_g=None, squeeze=1):
    picture, mask = (one[::squeeze].copy() for one in heap(*centres, radius=radius))
    view = View(picture, mask=mask, frame_share=1, weight_g=weight_g)
    found = histograms_of(get_recipe("veggievision").describe(view))
    return {name: found[name] @ np.arange(12) for name in ("size", "shape", "density")}


def test_size_shape_and_density_do_not_count_the_pieces():
    one = cues((60, 60), weight_g=100)

    # A disc of 24 covers 1 / 32 of the frame, which is 4 / 9 of the way up from 1 / 512.
    assert one["size"] == pytest.approx(11 * 4 / 9, abs=0.05)
    assert cues((60, 60), (170, 170), weight_g=200) == pytest.approx(one, abs=0.01)
    assert cues((60, 60), weight_g=200)["density"] == pytest.approx(
        one["density"] + 11 / 7, abs=0.01
    )
    assert cues((60, 60), squeeze=2)["shape"] == pytest.approx(11 / 3, abs=0.1)
    assert cues((60, 60))["density"] == 0
