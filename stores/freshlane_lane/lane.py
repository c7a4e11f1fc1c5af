"""Assembles a running lane from its data folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from freshlane_lane.checkout import Checkout, LaneEnvironment
from freshlane_lane.credentials import Credentials
from freshlane_lane.empty_scale import EmptyScale
from freshlane_lane.folder import LaneFolder
from freshlane_lane.hub_client import HubClient
from freshlane_lane.item_pictures import ItemPictures
from freshlane_lane.journal import Journal
from freshlane_lane.model_store import ModelStore
from freshlane_lane.second_look import SecondLookLoader
from freshlane_lane.sync import Sync
from freshlane_lane.till_messages import Status
from freshlane_lane.upgrade_notice import UpgradeNotice
from freshlane_protocol.enrollment import Enrollment
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.models.manifest import Manifest


@dataclass(frozen=True)
class Lane:
    """The parts of a running lane."""

    enrollment: Enrollment
    journal: Journal
    checkout: Checkout
    sync: Sync
    pictures: ItemPictures
    second_look: SecondLookLoader

    def wanted_second_look(self) -> Manifest | None:
        """Return the manifest of the current model's second look, if it has one."""
        recognizer = self.checkout.recognizer
        return recognizer.second_look.manifest if recognizer and recognizer.second_look else None

    def status(self) -> Status:
        model, camera = self.checkout.model, self.checkout.environment.camera
        upgrade_reason = self.sync.upgrade_notice.text
        return Status(
            lane=self.enrollment.name,
            store=self.enrollment.store,
            model=model.id if model else None,
            mode=self.journal.mode,
            camera=camera.is_connected if camera else None,
            pending_events=self.journal.pending_events,
            sync_problem=self.sync.problem or upgrade_reason,
            needs_upgrade=upgrade_reason is not None,
            second_look=self.second_look.state,
            second_look_note=self.second_look.note,
        )


@contextmanager
def open_lane(
    folder: LaneFolder, *, hub_url: str | None = None, environment: LaneEnvironment | None = None
) -> Iterator[Lane]:
    """Lock the folder, load its model, and yield the lane.

    `hub_url` overrides the address that the lane enrolled at.
    """
    identity = folder.read_identity()
    enrollment = identity.enrollment
    try:
        lock = FileLock(folder.lock).acquire(blocking=False)
    except Timeout as error:
        raise FreshlaneError(f"A lane is already running in {folder.path}.") from error
    with (
        lock,
        closing(Journal(folder.journal)) as journal,
        closing(HubClient(hub_url or identity.hub, identity.authority)) as hub,
    ):
        second_look = SecondLookLoader(folder.second_look, hub.download_part)
        model_store = ModelStore(folder.models, enrollment, second_look.describer_for)
        pictures = ItemPictures(folder.pictures)
        checkout = Checkout(
            str(enrollment.lane),
            journal,
            EmptyScale(folder.empty_scale),
            pictures,
            environment or LaneEnvironment(),
        )
        if model := model_store.load():
            checkout.use_model(model)
        sync = Sync(
            hub,
            Credentials(folder, identity, hub),
            journal,
            model_store,
            checkout,
            pictures,
            UpgradeNotice(folder.upgrade_notice),
        )
        with checkout.watching():
            yield Lane(enrollment, journal, checkout, sync, pictures, second_look)
