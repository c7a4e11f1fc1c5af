"""Generated pictures: speckled discs on a grey counter."""

import io

import cv2
import numpy as np
from PIL import Image

COLOURS = {
    "Tomato": (205, 35, 30),
    "Lime": (70, 170, 50),
    "Lemon": (240, 215, 40),
    "Plum": (85, 30, 130),
    "Blueberry": (30, 90, 220),
}
MARKUP = "<img src=x onerror=alert(1)>"


def picture(item, seed=0, size=(160, 120)):
    random = np.random.default_rng([seed, *item.encode()])
    width, height = size
    y, x = np.mgrid[:height, :width]
    centre = random.uniform(0.4, 0.6, 2) * (width, height)
    disc = np.hypot(x - centre[0], y - centre[1]) < random.uniform(0.2, 0.28) * height
    pixels = np.full((height, width, 3), 190.0)
    pixels[disc] = COLOURS[item] + random.normal(0, 3, 3) + random.normal(0, 9, (disc.sum(), 1))
    return pixels.clip(0, 255).astype(np.uint8)


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer, format, **options)
    return buffer.getvalue()


def photo(item, seed=0):
    return saved(picture(item, seed))


def photo_folder(folder, items=("Tomato", "Lime", "Lemon"), count=4):
    for item in items:
        (folder / item).mkdir(parents=True)
        for seed in range(count):
            (folder / item / f"{seed}.png").write_bytes(photo(item, seed))
    return folder


def store_folder(folder, looks, first_seed=0, count=6):
    """`looks` says what each item's photos show."""
    for item, look in looks.items():
        (folder / item).mkdir(parents=True)
        for seed in range(first_seed, first_seed + count):
            (folder / item / f"{seed}.png").write_bytes(photo(look, seed))
    return folder


def video(path, frame):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, frame.shape[1::-1])
    for _ in range(50):
        writer.write(frame[..., ::-1].copy())
    writer.release()
    return str(path)
