"""A model's answer for one photo: a decision and the candidate items."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from freshlane_vision.items import Item

MAX_CANDIDATES = 4

Decision = Literal["sure", "shortlist", "unknown", "empty"]


@dataclass(frozen=True)
class Candidate:
    """An item that the photo may show, with its probability from 0 to 1."""

    item: Item
    probability: float

    def as_json(self) -> dict[str, Any]:
        return {
            "item": self.item.name,
            "group": self.item.group,
            "codes": list(self.item.codes),
            "probability": round(self.probability, 4),
        }


@dataclass(frozen=True)
class Scene:
    """What else the picture shows. Each is None if the model cannot tell."""

    bag: bool | None = None
    hand: bool | None = None
    mixed: bool | None = None
    """Two kinds of produce at once."""


@dataclass(frozen=True)
class Answer:
    """A decision, with up to `MAX_CANDIDATES` items to offer."""

    decision: Decision
    candidates: list[Candidate]
    """Best first."""
    confidence: float | None = None
    """The head's confidence, from 0 to 1. None unless it alone decided whether to be `sure`."""
    scene: Scene = field(default_factory=Scene)
    pieces: int | None = None
    """How many pieces the weight suggests. None when in doubt."""

    def as_json(self) -> dict[str, Any]:
        candidates = [candidate.as_json() for candidate in self.candidates]
        return {"decision": self.decision, "candidates": candidates, "scene": asdict(self.scene)}


EMPTY = Answer("empty", [], scene=Scene(bag=False, hand=False, mixed=False))
