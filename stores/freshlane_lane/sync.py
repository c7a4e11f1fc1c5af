"""Keeps a lane and its hub in step: the outbox goes up, then the model comes down."""

import logging
import random
import threading
import time
from datetime import UTC, datetime

from freshlane_lane.checkout import Checkout
from freshlane_lane.hub_client import HubClient, HubError
from freshlane_lane.journal import Journal
from freshlane_lane.shelf import Shelf
from freshlane_protocol.uploads import Upload
from freshlane_vision.errors import FreshlaneError, ModelError

logger = logging.getLogger(__name__)

_POLL_SECONDS = 15.0
_POLL_SECONDS_WITHOUT_MODEL = 3.0
_PRUNE_SECONDS = 3600


class Sync:
    def __init__(self, hub: HubClient, journal: Journal, shelf: Shelf, checkout: Checkout) -> None:
        self._hub = hub
        self._journal = journal
        self._shelf = shelf
        self._checkout = checkout
        self._nudged = threading.Event()
        self._stopped = False
        self._prune_at = 0.0
        self.problem: str | None = None

    def run(self) -> None:
        while not self._stopped:
            self._nudged.clear()
            self.exchange()
            wait = _POLL_SECONDS if self._checkout.model else _POLL_SECONDS_WITHOUT_MODEL
            # Jitter keeps a chain's lanes from falling into step after an outage.
            self._nudged.wait(wait * random.uniform(0.8, 1))

    def nudge(self) -> None:
        """There is news that should not wait for the next poll."""
        self._nudged.set()

    def stop(self) -> None:
        self._stopped = True
        self.nudge()

    def exchange(self) -> None:
        """Each step is tried even if the one before failed, and none may end the loop."""
        problem = None
        for step in (self._upload, self._update_model, self._prune):
            try:
                step()
            except FreshlaneError as error:
                problem = problem or str(error)
            except Exception as error:
                if self._stopped:
                    return  # The journal or the connection was closed under it.
                logger.exception("Sync failed.")
                problem = problem or repr(error)
        if problem and problem != self.problem:
            logger.warning("%s", problem)
        self.problem = problem

    def _upload(self) -> None:
        while True:
            model = self._checkout.model
            upload = Upload(
                follows=self._journal.acknowledged,
                entries=self._journal.unacknowledged(),
                model=model.id if model else None,
                pending_events=self._journal.pending_events,
            )
            receipt = self._hub.upload(upload)
            for rejection in receipt.rejected:
                logger.warning(
                    "The hub set record %d aside: %s", rejection.sequence, rejection.reason
                )
            # A restored hub's watermark is lower, and the lane resends from there. A restored
            # lane's is higher, and must not pass for records that were never sent.
            acknowledged = min(receipt.watermark, upload.last_sequence)
            self._journal.acknowledge(acknowledged)
            self._journal.number_above(receipt.watermark)
            if acknowledged == upload.follows:
                if upload.entries:
                    raise HubError("The hub did not acknowledge the upload.")
                return

    def _update_model(self) -> None:
        running = self._checkout.model
        try:
            signed = self._hub.released_model(unless=running.id if running else None)
            if signed is None:
                return
            installed = self._shelf.install(signed, self._hub.download_part, running=running)
        except ModelError as error:
            raise ModelError(f"The hub's model was refused: {error}.") from error
        self._checkout.use(installed)
        logger.info("Installed model %s.", installed.id)
        self._upload()

    def _prune(self) -> None:
        if time.monotonic() >= self._prune_at:
            self._journal.prune(datetime.now(UTC))
            self._prune_at = time.monotonic() + _PRUNE_SECONDS
