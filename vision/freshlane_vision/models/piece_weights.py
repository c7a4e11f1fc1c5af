"""Stores the items' piece weights as a model part, and reads them back."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from freshlane_vision.learning.piece_weights import PieceWeight, PieceWeights
from freshlane_vision.models.parts import Model, Part

_NAME = "piece-weights"


def piece_weight_parts(weights: Sequence[PieceWeight | None]) -> dict[str, Part]:
    """Return the part that lists each item's piece weight, or no part if none has one."""
    listed = [one and asdict(one) for one in weights]
    return {_NAME: Part(json.dumps(listed).encode())} if any(weights) else {}


def read_piece_weights(model: Model) -> PieceWeights:
    if _NAME not in model.manifest.parts:
        return PieceWeights([None] * len(model.manifest.items))
    return PieceWeights(
        [one and PieceWeight(**one) for one in json.loads(model.part(_NAME).read())]
    )
