"""Simulated changes to a picture that leave the item the same: light, framing, a bag, a counter."""

import cv2
import numpy as np

from freshlane_vision.imaging.resizing import resize

SIDE = 256


def relit(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change the white balance, exposure, gamma and saturation."""
    gains = np.exp(rng.normal(0, 0.07, 3) + rng.normal(0, 0.2))
    lit = 255 * (picture.clip(0) / 255) ** np.exp(rng.normal(0, 0.2)) * gains
    grey = lit.mean(axis=2, keepdims=True)
    return grey + (lit - grey) * np.exp(rng.normal(-0.1, 0.2))


def reframed(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotate, zoom and blur."""
    centre = rng.uniform(0.4, 0.6, 2) * SIDE
    turn = cv2.getRotationMatrix2D(centre, rng.uniform(-180, 180), rng.uniform(1, 1.8))
    turned = cv2.warpAffine(picture, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    return cv2.GaussianBlur(turned, (0, 0), rng.uniform(0.2, 1.5))


def on_a_counter(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut out the central patch of one colour, and put it on a plain counter with a shadow."""
    lab = cv2.cvtColor(picture.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2LAB) * [0.3, 1, 1]
    middle = np.median(lab[SIDE // 3 : -SIDE // 3, SIDE // 3 : -SIDE // 3], axis=(0, 1))
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE - 0.5
    distance = np.linalg.norm(lab - middle, axis=2) / 40 + (np.hypot(x, y) / 0.42) ** 4
    mask = (cv2.GaussianBlur(distance, (0, 0), 4) < 1).astype(float)
    shadow = cv2.GaussianBlur(np.roll(mask, rng.integers(-10, 10, 2), (0, 1)), (0, 0), 9)
    counter = (rng.uniform(90, 240) + rng.normal(0, 6, 3)) * (1 - 0.4 * shadow[..., None])
    edge = cv2.GaussianBlur(mask, (0, 0), 1)[..., None]
    return edge * picture + (1 - edge) * counter


def in_a_bag(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cover the picture with a milky film, with bright creases."""
    creases = np.zeros((SIDE, SIDE))
    for _ in range(3):
        folds = cv2.resize(
            rng.normal(0, 1, rng.integers(2, 9, 2)), (SIDE, SIDE), None, 0, 0, cv2.INTER_CUBIC
        )
        creases += np.exp(-((folds / rng.uniform(0.02, 0.08)) ** 2)) * rng.uniform(0.1, 0.5)
    film = cv2.resize(rng.uniform(0, 1, (4, 4)), (SIDE, SIDE)) * rng.uniform(0.2, 0.7)
    cover = np.clip(film + creases, 0, 0.9)[..., None]
    return (1 - cover) * cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2)) + cover * 235


def augmented(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a random subset of the changes, and return a picture of SIDE x SIDE pixels."""
    changed = resize(picture, SIDE, SIDE).astype(float)
    for change, share in ((reframed, 0.6), (on_a_counter, 0.5), (in_a_bag, 0.4), (relit, 0.7)):
        if rng.random() < share:
            changed = change(changed, rng)
    return changed.clip(0, 255).astype(np.uint8)
