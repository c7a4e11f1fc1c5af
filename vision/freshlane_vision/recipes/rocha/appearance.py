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
    """Return the grey patch at each SIFT keypoint, as unit rows of shape (patches, 169).

    Each patch is rotated and scaled to its keypoint's angle and size.
    """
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
    """Return the similarity and presence codings, each with one value for each vocabulary part.

    Similarity is the part's cosine with its closest patch. Presence is 1 if the part is any patch's
    closest.
    """
    cosines = patches @ unit(vocabulary).T
    presence = np.zeros(len(vocabulary), np.float32)
    presence[cosines.argmax(axis=1)] = 1
    return cosines.max(axis=0, initial=0), presence
