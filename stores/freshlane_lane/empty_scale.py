"""The lane's picture of its scale with nothing on it."""

import io
from pathlib import Path

from PIL import Image

from freshlane_vision.arrays import Picture
from freshlane_vision.errors import PhotoError
from freshlane_vision.files import replacing
from freshlane_vision.imaging.photos import decode_photo, read_photo


class EmptyScale:
    """The pictures of the empty scale, against which produce is found and cropped.

    `picture` was set by a person, and is stored. `learned` is the camera's latest picture of the
    empty scale, and is kept in memory.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.version = 0
        """Rises whenever `picture` changes."""
        self.learned: Picture | None = None
        self.picture: Picture | None
        try:
            self.picture = decode_photo(read_photo(path))
        except PhotoError:
            self.picture = None

    @property
    def for_camera(self) -> Picture | None:
        learned = self.learned
        return self.picture if learned is None else learned

    def set(self, photo: bytes) -> None:
        """Replace the picture. An unreadable photo raises PhotoError and changes nothing."""
        picture = decode_photo(photo)
        with replacing(self._path) as file:
            file.write(photo)
        self._replace(picture)

    def set_from_camera(self, picture: Picture) -> None:
        """Store a camera frame as PNG, since JPEG artefacts would look like produce."""
        buffer = io.BytesIO()
        Image.fromarray(picture).save(buffer, "PNG")
        self.set(buffer.getvalue())

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
        self._replace(None)

    def _replace(self, picture: Picture | None) -> None:
        self.picture, self.learned = picture, None
        self.version += 1
