"""The lane's picture of its scale with nothing on it."""

from pathlib import Path

from freshlane_vision.arrays import Picture
from freshlane_vision.errors import PhotoError
from freshlane_vision.files import replacing
from freshlane_vision.photos import decode_photo, read_photo


class EmptyScale:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.picture: Picture | None
        try:
            self.picture = decode_photo(read_photo(path))
        except PhotoError:
            self.picture = None

    def set(self, photo: bytes) -> None:
        picture = decode_photo(photo)
        with replacing(self._path) as file:
            file.write(photo)
        self.picture = picture

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
        self.picture = None
