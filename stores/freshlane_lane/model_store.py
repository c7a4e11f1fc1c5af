"""The models on a lane's disk: the current one, and the last good one before it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from freshlane_protocol.enrollment import Enrollment
from freshlane_protocol.uploads import NEEDS_UPGRADE
from freshlane_vision.encoders.golden import FLOAT_GRAPH, INT8_GRAPH
from freshlane_vision.errors import ModelError
from freshlane_vision.files import replacing
from freshlane_vision.imaging.cropping import View
from freshlane_vision.models.manifest import Manifest, PartReference, SignedManifest
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.models.second_look import SECOND_LOOK_PREFIX
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.second_look import DescriberSource

logger = logging.getLogger(__name__)

# These are large. The smoke test fetches the float graph if this CPU needs it, and the second
# look's encoder arrives in the background.
_FETCHED_LATER = {FLOAT_GRAPH, *(SECOND_LOOK_PREFIX + name for name in (INT8_GRAPH, FLOAT_GRAPH))}
_TEST_PICTURE = np.arange(64 * 64 * 3).astype(np.uint8).reshape(64, 64, 3)


@dataclass(frozen=True)
class InstalledModel:
    """A verified model, loaded and ready to answer."""

    signed: SignedManifest
    recognizer: Recognizer

    @property
    def id(self) -> str:
        return self.signed.model_id


class ModelStore:
    """Downloads, verifies and keeps the lane's models, whose parts share one folder."""

    def __init__(
        self, folder: Path, enrollment: Enrollment, second_describer: DescriberSource
    ) -> None:
        self._current = folder / "current.json"
        self._previous = folder / "previous.json"
        self._parts = folder / "parts"
        self._enrollment = enrollment
        self._second_describer = second_describer

    def load(self) -> InstalledModel | None:
        """Return the current model, or the previous one if that fails, or None."""
        for path in (self._current, self._previous):
            if path.exists():
                try:
                    signed = SignedManifest.parse(path.read_bytes())
                    return self._smoke_test(signed, Model(self._verify(signed), self._from_disk))
                except ModelError as error:
                    logger.warning("The model in %s cannot be used: %s.", path, error)
        return None

    def install(
        self,
        signed: SignedManifest,
        download: Callable[[PartReference, Path], None],
        *,
        running: InstalledModel | None,
    ) -> InstalledModel:
        """Verify, download and test a model, then make it the current one.

        `running` is kept as the previous model. If any step fails, the current one stays.
        """

        def fetch(part: PartReference) -> Part:
            download(part, self._parts / part.sha256)
            return self._from_disk(part)

        manifest = self._verify(signed)
        for name, part in manifest.parts.items():
            if name not in _FETCHED_LATER:
                download(part, self._parts / part.sha256)
        installed = self._smoke_test(signed, Model(manifest, fetch))
        kept = {self._current: installed}
        if running:
            kept = {self._previous: running} | kept
        for path, model in kept.items():
            with replacing(path) as file:
                file.write(model.signed.model_dump_json().encode())
        self._prune([model.recognizer.manifest for model in kept.values()])
        return installed

    def _verify(self, signed: SignedManifest) -> Manifest:
        try:
            manifest = signed.verify(self._enrollment.public_key)
        except ModelError as error:
            # The signature is checked first, so a manifest that does not parse is as it was sent.
            if isinstance(error.__cause__, ValidationError):
                raise ModelError(f"its manifest {NEEDS_UPGRADE}") from error
            raise
        if manifest.store != self._enrollment.store:
            raise ModelError("it was trained for another store")
        return manifest

    def _smoke_test(self, signed: SignedManifest, model: Model) -> InstalledModel:
        """Load the model and have it answer once. Raise ModelError if it cannot."""
        try:
            recognizer = Recognizer(model, self._second_describer)
            answer = recognizer.answer(recognizer.describe(View(_TEST_PICTURE)))
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError(f"it failed its trial ({error!r})") from error
        if not all(np.isfinite(candidate.probability) for candidate in answer.candidates):
            raise ModelError("it failed its trial")
        return InstalledModel(signed, recognizer)

    def _from_disk(self, reference: PartReference) -> Part:
        path = self._parts / reference.sha256
        part = Part(path)
        if part.reference != reference:
            path.unlink()  # So that the next sync fetches it again.
        return part

    def _prune(self, manifests: list[Manifest]) -> None:
        """Delete the parts that none of these manifests names."""
        needed = {part.sha256 for manifest in manifests for part in manifest.parts.values()}
        for path in self._parts.glob("[0-9a-f]*"):
            if path.name not in needed:
                path.unlink()
