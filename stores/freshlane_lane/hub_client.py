"""The HTTP client with which a lane calls its hub."""

import ipaddress
import ssl
from pathlib import Path
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from freshlane_lane.upgrade_notice import UpgradeNeededError
from freshlane_protocol import paths
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest, NewToken
from freshlane_protocol.fields import Message, explain_invalid
from freshlane_protocol.pictures import ItemPicture, PictureList
from freshlane_protocol.uploads import NEEDS_UPGRADE, Receipt, Upload
from freshlane_vision.encoders.downloads import download
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.models.manifest import PartReference, SignedManifest


class HubError(FreshlaneError):
    """A call to the hub failed. `status` is the HTTP status, if the hub refused it."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class HubClient:
    """The hub's lane endpoints, as methods that raise HubError or UpgradeNeededError."""

    def __init__(self, url: str, authority: str | None = None) -> None:
        """Connect to `url`. `authority` is the PEM certificate of the chain's own CA, if any."""
        self._http = httpx.Client(
            base_url=url,
            timeout=httpx.Timeout(60, connect=10),
            verify=ssl.create_default_context(cadata=authority) if authority else True,
            # A proxy cannot reach this machine's own hub, and must not see its token.
            trust_env=not is_loopback(httpx.URL(url).host),
        )

    def use_token(self, token: str) -> None:
        self._http.headers["Authorization"] = f"Bearer {token}"

    def close(self) -> None:
        self._http.close()

    def enroll(self, request: EnrollmentRequest) -> Enrollment:
        return self._post(paths.ENROLLMENT, request, Enrollment)

    def next_token(self) -> str:
        return self._post(paths.TOKEN, Message(), NewToken).token

    def upload(self, upload: Upload) -> Receipt:
        return self._post(paths.UPLOADS, upload, Receipt)

    def poll(self, *, unless: str | None) -> httpx.Response:
        """Request the store's model. The hub replies 304 if its id is `unless`."""
        headers = {"If-None-Match": f'"{unless}"'} if unless else {}
        return self._request("GET", paths.MODEL, headers=headers)

    def released_model(self, *, unless: str | None) -> SignedManifest | None:
        """Return the store's model, or None if it has none or its id is `unless`."""
        response = self.poll(unless=unless)
        is_new = response.status_code == httpx.codes.OK
        return self._parse(response, SignedManifest) if is_new else None

    def download_part(self, part: PartReference, target: Path) -> None:
        url = f"{paths.PARTS}/{part.sha256}"
        title = "Downloading the model"
        download(self._http, url, target, sha256=part.sha256, size=part.size, title=title)

    def pictures(self) -> list[ItemPicture]:
        return self._parse(self._request("GET", paths.PICTURES), PictureList).pictures

    def download_picture(self, picture: ItemPicture) -> bytes | None:
        """Return a picture's JPEG, or None if it has gone since it was listed."""
        path = f"{paths.PICTURES}/{picture.item_id}"
        try:
            return self._request("GET", path, params={"approved": picture.is_approved}).content
        except HubError as error:
            if error.status == httpx.codes.NOT_FOUND:
                return None
            raise

    def _post[Reply: BaseModel](self, path: str, message: Message, reply: type[Reply]) -> Reply:
        headers = {"Content-Type": "application/json"}
        response = self._request("POST", path, content=message.model_dump_json(), headers=headers)
        return self._parse(response, reply)

    def _parse[Reply: BaseModel](self, response: httpx.Response, reply: type[Reply]) -> Reply:
        """Return the reply as a message.

        JSON of another shape is taken for a newer hub's. Anything else, such as a proxy's sign-in
        page, is no hub's at all.
        """
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                raise HubError(f"{self._http.base_url} does not answer like a hub.") from error
            raise UpgradeNeededError(
                f"This lane {NEEDS_UPGRADE} to read the reply of {self._http.base_url} "
                f"({explain_invalid(error)})."
            ) from error

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **options)
        except httpx.HTTPError as error:
            raise HubError(
                f"The hub at {self._http.base_url} cannot be reached: {error}"
            ) from error
        if response.is_success or response.status_code == httpx.codes.NOT_MODIFIED:
            return response
        try:
            reason = response.json()["detail"]
        except ValueError, KeyError, TypeError:
            reason = f"{response.status_code} {response.reason_phrase} from {response.url}"
        if response.status_code == httpx.codes.UPGRADE_REQUIRED:
            raise UpgradeNeededError(f"This lane {NEEDS_UPGRADE}. The hub refused: {reason}")
        raise HubError(f"The hub refused: {reason}", response.status_code)
