"""The HTTP client with which a lane calls its hub."""

import ipaddress
import ssl
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from freshlane_protocol import paths
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest, NewToken
from freshlane_protocol.fields import Message
from freshlane_protocol.uploads import Receipt, Upload
from freshlane_vision.encoders.downloads import download
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.models.manifest import READABLE_FORMATS, PartReference, SignedManifest

Reply = TypeVar("Reply", bound=Message)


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
    """The hub's lane endpoints, as methods that raise HubError."""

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
        return self._request(
            "GET", paths.MODEL, params={"formats": READABLE_FORMATS}, headers=headers
        )

    def released_model(self, *, unless: str | None) -> SignedManifest | None:
        """Return the store's model, or None if it has none or its id is `unless`."""
        response = self.poll(unless=unless)
        return (
            SignedManifest.parse(response.content)
            if response.status_code == httpx.codes.OK
            else None
        )

    def download_part(self, part: PartReference, target: Path) -> None:
        url = f"{paths.PARTS}/{part.sha256}"
        title = "Downloading the model"
        download(self._http, url, target, sha256=part.sha256, size=part.size, title=title)

    def picture_of(self, item_id: str) -> bytes | None:
        """Return a JPEG of the item, or None if the hub has none."""
        try:
            return self._request("GET", f"{paths.PICTURES}/{item_id}").content
        except HubError as error:
            if error.status == httpx.codes.NOT_FOUND:
                return None
            raise

    def _post(self, path: str, message: Message, reply: type[Reply]) -> Reply:
        headers = {"Content-Type": "application/json"}
        response = self._request("POST", path, content=message.model_dump_json(), headers=headers)
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as error:
            raise HubError(f"{self._http.base_url} does not answer like a hub.") from error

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
        except (ValueError, KeyError, TypeError):
            reason = f"{response.status_code} {response.reason_phrase} from {response.url}"
        raise HubError(f"The hub refused: {reason}", response.status_code)
