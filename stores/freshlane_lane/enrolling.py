"""Joins a lane to its store."""

import ssl
from contextlib import closing
from pathlib import Path

import httpx
from pydantic import ValidationError

from freshlane_lane.folder import Identity, LaneFolder
from freshlane_lane.hub_client import HubClient, is_loopback
from freshlane_protocol.enrollment import EnrollmentRequest
from freshlane_protocol.fields import explain_invalid
from freshlane_vision.errors import FreshlaneError


def enroll(
    folder: LaneFolder,
    *,
    url: str,
    code: str,
    name: str | None = None,
    allow_http: bool = False,
    ca_file: Path | None = None,
) -> Identity:
    """Trade a one-use code for the lane's credentials, and save them in an unused folder."""
    if folder.is_enrolled:
        raise FreshlaneError(
            f"{folder.path} already holds a lane, perhaps with weighings still to upload. "
            "Give the new lane a folder of its own with --data-dir."
        )
    _check_address(url, allow_http)
    try:
        request = EnrollmentRequest(code=code, name=name)
    except ValidationError as error:
        raise FreshlaneError(f"Invalid {explain_invalid(error)}.") from error
    # A folder that cannot be made must not use up the code.
    folder.create()
    try:
        authority = ca_file.read_text("utf-8-sig") if ca_file else None
        client = HubClient(url, authority)
    except (ValueError, TypeError, ssl.SSLError) as error:
        raise FreshlaneError(f"{ca_file} is not a certificate in PEM form.") from error
    with closing(client) as hub:
        identity = Identity(hub=url, enrollment=hub.enroll(request), authority=authority)
    folder.write_identity(identity)
    return identity


def _check_address(url: str, allow_http: bool) -> None:
    """Refuse a malformed address, and plain HTTP to another machine unless it is allowed."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise FreshlaneError(f"{url!r} is not a hub's address, such as https://hub.example.com.")
    if address.scheme == "http" and not allow_http and not is_loopback(address.host):
        raise FreshlaneError(
            "Plain HTTP would show this lane's token and photos to the network. "
            "Use https, or pass --allow-http."
        )
