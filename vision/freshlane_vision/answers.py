"""What a model says of a photo."""

from dataclasses import dataclass
from typing import Any, Literal

from freshlane_vision.items import Item

MAX_CANDIDATES = 4

Decision = Literal["sure", "shortlist", "unknown", "empty"]


@dataclass(frozen=True)
class Candidate:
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
class Answer:
    decision: Decision
    candidates: list[Candidate]
    """Best first."""
    confidence: float | None = None
    """Set when nothing but this figure decided between `sure` and `shortlist`."""

    def as_json(self) -> dict[str, Any]:
        candidates = [candidate.as_json() for candidate in self.candidates]
        return {"decision": self.decision, "candidates": candidates}


EMPTY = Answer("empty", [])
