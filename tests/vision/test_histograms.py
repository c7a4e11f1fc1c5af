import numpy as np

from freshlane_vision.imaging.histograms import colour_histograms, texture_histograms
from freshlane_vision.recipes.fusion.describer import HISTOGRAM_LENGTH


def filled(histogram):
    return {index: round(float(share), 3) for index, share in enumerate(histogram) if share}


def test_colours_fall_in_the_bins_worked_out_by_hand():
    # Three pure red pixels, and a green one at half brightness: a third of the way round the hues.
    picture = np.array([[[255, 0, 0]] * 3 + [[0, 128, 0]]], np.uint8)
    hue, saturation, intensity, joint = colour_histograms(picture)

    assert filled(hue) == {0: 0.75, 10: 0.25}
    assert filled(saturation) == {15: 1}
    assert filled(intensity) == {15: 0.75, 8: 0.25}
    assert filled(joint) == {3: 0.75, 43: 0.25}


def test_texture_tells_smooth_from_striped():
    smooth = np.full((20, 20, 3), 100, np.uint8)
    striped = smooth.copy()
    striped[:, ::2] = 130

    assert [filled(one) for one in texture_histograms(smooth)] == [{0: 1}] * 3
    # The short bar answers (2 * 30) / 3 = 20 everywhere, and 2.5 * log2(21) is 10.98.
    assert filled(texture_histograms(striped)[0]) == {10: 1}
    assert sum(map(len, colour_histograms(smooth) + texture_histograms(smooth))) == HISTOGRAM_LENGTH
