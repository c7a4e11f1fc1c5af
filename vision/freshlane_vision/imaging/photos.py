"""Decodes and encodes photos, in the same way for the lane, the hub and the commands."""

import io
import struct
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from freshlane_vision.arrays import Picture
from freshlane_vision.errors import PhotoError

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
MIN_SIDE = 16
WORKING_SIDE = 640
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "HEIF")

_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()


def read_photo(path: Path) -> bytes:
    """Return a file's bytes, stopping just past `MAX_BYTES` so that decoding can refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PhotoError(f"the file cannot be opened ({error.strerror})") from error


def decode_photo(data: bytes) -> Picture:
    """Decode a file's bytes to an upright RGB picture, at most `WORKING_SIDE` pixels a side."""
    if not data:
        raise PhotoError("the file is empty")
    if len(data) > MAX_BYTES:
        raise PhotoError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    too_large = PhotoError(f"the photo has more than {MAX_PIXELS // 10**6} megapixels")
    try:
        image = _opened(data)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        if min(image.size) < MIN_SIDE:
            raise PhotoError(f"the photo is less than {MIN_SIDE} pixels across")
        # A large JPEG decodes several times faster at a fraction of its size.
        image.draft("RGB", (WORKING_SIDE, WORKING_SIDE))
        image = _as_rgb(_upright(image))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise PhotoError("this is not a JPEG, PNG, WebP, BMP, TIFF or HEIC photo") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        IndexError,
        RuntimeError,
        TypeError,
        struct.error,
    ) as error:
        raise PhotoError(f"the photo is damaged or cut short ({error})") from error
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    return np.asarray(image)


def encode_jpeg(picture: Picture) -> bytes:
    """Encode a picture as a JPEG with no metadata."""
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def _opened(data: bytes) -> Image.Image:
    """Open a photo, without its EXIF block if Pillow fails on that, as it does on an empty tag."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.format == "JPEG":
            image.getexif().get(ExifTags.Base.Orientation)
    except IndexError, UnidentifiedImageError:
        return Image.open(io.BytesIO(data.replace(b"Exif\0\0", b"Skip\0\0", 1)), formats=FORMATS)
    return image


def _upright(image: Image.Image) -> Image.Image:
    """Apply the EXIF orientation. Pillow's `exif_transpose` fails if another tag is malformed."""
    image.load()  # A TIFF turns itself as it loads.
    turn = _TRANSPOSE_BY_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # Dropping alpha would expose whatever colour hides behind it.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
