"""Downloads that resume after an interruption, and are checked before they are used.

huggingface_hub starts again from the first byte in a new process, so encoders use this too.
"""

from pathlib import Path

import httpx
from filelock import FileLock

from freshlane_vision.errors import DownloadError
from freshlane_vision.files import sha256_of
from freshlane_vision.progress import byte_counter


def download(
    client: httpx.Client, url: str, target: Path, *, sha256: str, size: int, title: str
) -> None:
    """Download `url` to `target` and check its digest, unless `target` exists.

    An interrupted download leaves a partial file, from which the next call resumes.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_of(target)
    with FileLock(target.parent / ".download.lock"):
        if target.exists():
            return
        partial.touch()
        try:
            if partial.stat().st_size < size:
                _append_rest(client, url, partial, size, title)
        except httpx.HTTPStatusError as error:
            raise DownloadError(f"{url} answered {error.response.status_code}") from error
        except httpx.HTTPError as error:
            raise DownloadError(f"{url} could not be fetched ({error})") from error
        if partial.stat().st_size < size:
            raise DownloadError(f"{url} was cut short")
        if sha256_of(partial) != sha256:
            partial.unlink()
            raise DownloadError(f"{url} does not match its checksum")
        partial.replace(target)


def partial_of(target: Path) -> Path:
    """Return the file that holds an unfinished download."""
    return target.with_name(f"{target.name}.partial")


def _append_rest(client: httpx.Client, url: str, partial: Path, size: int, title: str) -> None:
    have = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with client.stream("GET", url, headers=headers, follow_redirects=True) as response:
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            have = 0
        with (
            partial.open("ab" if have else "wb") as file,
            byte_counter(title, done=have, total=size) as counter,
        ):
            for chunk in response.iter_bytes():
                counter.update(file.write(chunk))
                if file.tell() > size:
                    break
