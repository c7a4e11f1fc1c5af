"""Linear probes that read the scene from a photo's vector, and the part that stores them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from freshlane_vision.answers import Scene
from freshlane_vision.arrays import Floats
from freshlane_vision.models.parts import Model

SCENE_PART = "scene-probes"


@dataclass(frozen=True)
class SceneProbes:
    """Logistic regressions for `bag`, `hand`, `mixed` and `empty`. A model may lack any of them."""

    probes: Mapping[str, Floats]
    """Each has shape (vector length + 1,): its weights, then its bias."""

    def scene(self, vector: Floats) -> Scene:
        return Scene(*(self.detects(name, vector) for name in ("bag", "hand", "mixed")))

    def detects(self, name: str, vector: Floats) -> bool | None:
        """Return whether the photo shows this, or None if there is no probe for it."""
        probe = self.probes.get(name)
        return None if probe is None else bool(probe[:-1] @ vector + probe[-1] > 0)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        return cls(model.part(SCENE_PART).floats() if SCENE_PART in model.manifest.parts else {})
