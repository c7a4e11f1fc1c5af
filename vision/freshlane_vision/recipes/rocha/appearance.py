"""The appearance descriptor: a picture's patches against a vocabulary of parts."""

from pathlib import Path

import cv2
import numpy as np

from freshlane_vision.arrays import Floats, Mask, Picture, unit

VOCABULARY_FILE = Path(__file__).with_name("vocabulary.safetensors")
VOCABULARY_SIZE = 98

_PATCH_SIDE = 13
_MAX_PATCHES = 100
_SIDE_PER_SCALE = 3


def patches_of(picture: Picture, mask: Mask) -> Floats:
    """One unit row for each of Lowe's interest points, turned and scaled as the point is."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    points = cv2.SIFT.create(contrastThreshold=0.02).detect(grey, mask.astype(np.uint8))
    patches = []
    for point in sorted(points, key=lambda one: -one.response)[:_MAX_PATCHES]:
        turn = cv2.getRotationMatrix2D(
            point.pt, point.angle, _PATCH_SIDE / (_SIDE_PER_SCALE * point.size)
        )
        turn[:, 2] += _PATCH_SIDE // 2 - np.array(point.pt)
        patch = cv2.warpAffine(grey, turn, (_PATCH_SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE)
        patches.append(patch.ravel() - patch.astype(float).mean())
    return unit(np.reshape(patches, (-1, _PATCH_SIDE**2)))


def codings_of(patches: Floats, vocabulary: Floats) -> tuple[Floats, Floats]:
    """For each part: its cosine with the closest patch, and whether any patch is closest to it."""
    cosines = patches @ unit(vocabulary).T
    presence = np.zeros(len(vocabulary), np.float32)
    presence[cosines.argmax(axis=1)] = 1
    return cosines.max(axis=0, initial=0), presence
