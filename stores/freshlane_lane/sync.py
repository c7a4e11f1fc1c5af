"""Keeps a lane and its hub in step: uploads the outbox, then installs the released model."""

import logging
import math
import random
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

from freshlane_lane.checkout import Checkout
from freshlane_lane.credentials import Credentials
from freshlane_lane.hub_client import HubClient, HubError
from freshlane_lane.item_pictures import ItemPictures
from freshlane_lane.journal import Journal
from freshlane_lane.model_store import ModelStore
from freshlane_lane.upgrade_notice import VERSION, UpgradeNeededError, UpgradeNotice
from freshlane_protocol.uploads import MAX_UPLOAD_BYTES, NEEDS_UPGRADE, Upload
from freshlane_vision.errors import DownloadError, FreshlaneError, ModelError

logger = logging.getLogger(__name__)

POLL_SECONDS = 15.0

_POLL_SECONDS_WITHOUT_MODEL = 3.0
_MAX_BACK_OFF_SECONDS = 60.0
_DEBOUNCE_SECONDS = 0.25
_RETRY_REFUSED_SECONDS = 600


def back_off(failures: int) -> float:
    """Return the seconds to wait after this many failures in a row.

    Jitter keeps a chain's lanes from all calling at once after an outage.
    """
    return min(2.0 ** min(failures, 10), _MAX_BACK_OFF_SECONDS) * random.uniform(0.5, 1)


@dataclass
class Sync:
    """The lane's background exchange with the hub."""

    hub: HubClient
    credentials: Credentials
    journal: Journal
    model_store: ModelStore
    checkout: Checkout
    pictures: ItemPictures
    upgrade_notice: UpgradeNotice
    problem: str | None = None
    """Why the last exchange failed."""

    _woken: threading.Event = field(default_factory=threading.Event)
    _stopped: threading.Event = field(default_factory=threading.Event)
    _failures: int = 0
    # A quarter of the limit leaves room for base64, and suits a slow line.
    _batch_bytes: int = MAX_UPLOAD_BYTES // 4
    _released_model: str | None = None
    _pictures_revision: int = 0
    _pictures_fetched: tuple[str, int] | None = None
    _refusal_reason: str | None = None
    _last_refused_model: tuple[str | None, float] = (None, -math.inf)

    def run(self, poll_seconds: float = POLL_SECONDS) -> None:
        """Exchange with the hub every `poll_seconds`, or sooner when woken, until stopped."""
        while not self._stopped.is_set():
            self._woken.clear()
            self.exchange()
            if self._failures:
                self._stopped.wait(back_off(self._failures))
                continue
            wait = (
                poll_seconds
                if self.checkout.model
                else min(poll_seconds, _POLL_SECONDS_WITHOUT_MODEL)
            )
            self._woken.wait(wait * random.uniform(0.8, 1))
            self._stopped.wait(_DEBOUNCE_SECONDS)

    def wake(self) -> None:
        """Start the next exchange without waiting for the poll interval."""
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self.wake()

    def exchange(self) -> None:
        """Tidy the journal, upload, update the model and fetch item pictures, once.

        Each step runs even if the one before failed. The first failure is kept in `problem`.
        """
        problem = None
        for step in (self.journal.tidy, self._upload, self._update_model, self._fetch_pictures):
            try:
                step()
            except FreshlaneError as error:
                problem = problem or str(error)
            except Exception as error:
                if self._stopped.is_set():
                    return  # The journal or the connection was closed under it.
                logger.exception("Sync failed.")
                problem = problem or repr(error)
        problem = problem or self.upgrade_notice.text or self._refusal_reason
        if problem and problem != self.problem:
            logger.warning("%s", problem)
        self.problem = problem

    def _upload(self) -> None:
        # It counts as a failure until it has succeeded.
        self._failures, self._released_model = self._failures + 1, None
        try:
            while self._send_batch():
                pass
        except UpgradeNeededError as error:
            self.upgrade_notice.set("hub", str(error))
            raise
        self.upgrade_notice.set("hub", None)
        self._failures = 0

    def _send_batch(self) -> bool:
        """Upload one batch and apply the receipt. Return whether there is more to send."""
        model, journal = self.checkout.model, self.journal
        follows, entries = journal.acknowledged, journal.unacknowledged(self._batch_bytes)
        upload = Upload(
            follows=follows,
            entries=entries,
            model=model.id if model else None,
            pending_events=journal.pending_after(entries[-1].sequence if entries else follows),
            sent_at=self.checkout.environment.clock(),
            version=VERSION,
            latency_ms=self.checkout.latency_ms,
            problem=self._problem_to_report(),
        )
        try:
            receipt = self.credentials.call_with_fallback(partial(self.hub.upload, upload))
        except HubError as error:
            # A proxy on the way may take less than the hub does.
            if error.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE or len(upload.entries) < 2:
                raise
            self._batch_bytes //= 2
            return True
        for rejection in receipt.rejected:
            logger.warning("The hub set record %d aside: %s", rejection.sequence, rejection.reason)
        # A restored hub's watermark is lower, and the lane resends from there. After the lane is
        # restored it may be higher than what was sent, and is capped so that none is skipped.
        acknowledged = min(receipt.watermark, upload.last_sequence)
        journal.acknowledge(acknowledged, hub_watermark=receipt.watermark)
        journal.set_mode(receipt.mode)
        self._released_model, self._pictures_revision = receipt.model, receipt.pictures_revision
        if receipt.rotate_token:
            self.credentials.rotate()
        if upload.entries and acknowledged == upload.follows:
            raise HubError("The hub did not acknowledge the upload.")
        return acknowledged < upload.last_sequence or upload.pending_events > 0

    def _update_model(self) -> None:
        """Install the released model if it is new, and tell the hub how that went."""
        running = self.checkout.model
        if running and running.id == self._released_model:
            self._set_refusal(None)
            return
        refused, when = self._last_refused_model
        if self._released_model == refused and time.monotonic() - when < _RETRY_REFUSED_SECONDS:
            return
        try:
            signed = self.hub.released_model(unless=running.id if running else None)
            if signed is None:
                self._set_refusal(None)
                return
            installed = self.model_store.install(signed, self.hub.download_part, running=running)
        except (ModelError, DownloadError, UpgradeNeededError) as error:
            self._set_refusal(f"The hub's model was refused: {str(error).rstrip('.')}.")
            # A download may well go through at the next try, and resumes where it stopped.
            if not isinstance(error, DownloadError):
                self._last_refused_model = self._released_model, time.monotonic()
        else:
            self.checkout.use_model(installed)
            self._set_refusal(None)
            logger.info("Installed model %s.", installed.id)
        self._upload()

    def _set_refusal(self, reason: str | None) -> None:
        """Record why the released model is not installed. None means that nothing is refused."""
        needs_upgrade = NEEDS_UPGRADE in (reason or "")
        self.upgrade_notice.set("model", reason if needs_upgrade else None)
        self._refusal_reason = None if needs_upgrade else reason

    def _fetch_pictures(self) -> None:
        """Bring the pictures up to date after a new model, or a manager's change to one."""
        if self.checkout.model and not self._failures:
            state = self.checkout.model.id, self._pictures_revision
            if state != self._pictures_fetched and self.pictures.follow(
                self.hub.pictures(), self.hub.download_picture
            ):
                self._pictures_fetched = state

    def _problem_to_report(self) -> str | None:
        """Return what the dashboard should show as wrong with this lane, or None."""
        camera = self.checkout.environment.camera
        problems = [
            self.upgrade_notice.text,
            self._refusal_reason,
            "Its camera gives no picture." if camera and not camera.is_connected else None,
            "Its disk is nearly full, so it keeps no photos."
            if self.journal.is_short_of_disk
            else None,
        ]
        text = " ".join(filter(None, problems))
        return "".join(filter(str.isprintable, text))[:500] or None
