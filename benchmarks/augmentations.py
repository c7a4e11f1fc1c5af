"""Simulated changes to a picture that leave the item the same: light, framing, a bag, a counter."""

import cv2
import numpy as np

from freshlane_vision.imaging.cropping import resize

SIDE = 256


def relit(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    gains = np.exp(random.normal(0, 0.07, 3) + random.normal(0, 0.2))
    lit = 255 * (picture.clip(0) / 255) ** np.exp(random.normal(0, 0.2)) * gains
    grey = lit.mean(axis=2, keepdims=True)
    return grey + (lit - grey) * np.exp(random.normal(-0.1, 0.2))


def reframed(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    centre = random.uniform(0.4, 0.6, 2) * SIDE
    turn = cv2.getRotationMatrix2D(centre, random.uniform(-180, 180), random.uniform(1, 1.8))
    turned = cv2.warpAffine(picture, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    return cv2.GaussianBlur(turned, (0, 0), random.uniform(0.2, 1.5))


def on_a_counter(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Keeps the patch round the centre that has the centre's colour, and casts its shadow."""
    lab = cv2.cvtColor(picture.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2LAB) * [0.3, 1, 1]
    middle = np.median(lab[SIDE // 3 : -SIDE // 3, SIDE // 3 : -SIDE // 3], axis=(0, 1))
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE - 0.5
    distance = np.linalg.norm(lab - middle, axis=2) / 40 + (np.hypot(x, y) / 0.42) ** 4
    mask = (cv2.GaussianBlur(distance, (0, 0), 4) < 1).astype(float)
    shadow = cv2.GaussianBlur(np.roll(mask, random.integers(-10, 10, 2), (0, 1)), (0, 0), 9)
    counter = (random.uniform(90, 240) + random.normal(0, 6, 3)) * (1 - 0.4 * shadow[..., None])
    edge = cv2.GaussianBlur(mask, (0, 0), 1)[..., None]
    return edge * picture + (1 - edge) * counter


def in_a_bag(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Milky film, with bright creases along the contours of smooth noise."""
    creases = np.zeros((SIDE, SIDE))
    for _ in range(3):
        folds = cv2.resize(
            random.normal(0, 1, random.integers(2, 9, 2)), (SIDE, SIDE), None, 0, 0, cv2.INTER_CUBIC
        )
        creases += np.exp(-((folds / random.uniform(0.02, 0.08)) ** 2)) * random.uniform(0.1, 0.5)
    film = cv2.resize(random.uniform(0, 1, (4, 4)), (SIDE, SIDE)) * random.uniform(0.2, 0.7)
    cover = np.clip(film + creases, 0, 0.9)[..., None]
    return (1 - cover) * cv2.GaussianBlur(picture, (0, 0), random.uniform(0.5, 2)) + cover * 235


def augmented(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    changed = resize(picture, SIDE, SIDE).astype(float)
    for change, share in ((reframed, 0.6), (on_a_counter, 0.5), (in_a_bag, 0.4), (relit, 0.7)):
        if random.random() < share:
            changed = change(changed, random)
    return changed.clip(0, 255).astype(np.uint8)
