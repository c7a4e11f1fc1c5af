"""The options of `veggievision`. The paper gives no values, so the defaults are Freshlane's."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from freshlane_vision.recipes.options import BY_COMMAS, Options

Feature = Literal[
    "hue", "saturation", "intensity", "texture-a", "texture-b", "size", "shape", "density"
]

_WEIGHTS: dict[Feature, float] = {"hue": 3, "saturation": 1.5}


class Settings(Options):
    features: Annotated[tuple[Feature, ...], BY_COMMAS, Field(min_length=1)] = (
        "hue",
        "saturation",
        "intensity",
        "texture-a",
        "texture-b",
    )
    weights: Annotated[tuple[Annotated[float, Field(gt=0)], ...], BY_COMMAS] = ()
    threshold: Annotated[float, Field(gt=0, le=2)] = 0.25
    """The largest distance at which a prototype is near. Distances run from 0 to 2."""
    neighbours: Annotated[int, Field(ge=1, le=50)] = 3
    """How many near prototypes must agree for `sure`."""
    forced: bool = False
    """Whether to be `sure` whenever the two nearest agree, however far they are."""
    selection: Annotated[float, Field(ge=0, le=2)] = 0
    """Automatic selection: an example this close to a prototype of its item is skipped."""
    window: Annotated[float, Field(ge=0.1, le=1)] = 1
    """The central share of the picture's width and height that is used."""

    @model_validator(mode="after")
    def _has_a_weight_for_each(self) -> Self:
        if self.weights and len(self.weights) != len(self.features):
            raise ValueError("give one weight for each feature")
        return self

    @property
    def weight_of(self) -> dict[Feature, float]:
        weights = self.weights or [_WEIGHTS.get(feature, 1) for feature in self.features]
        return dict(zip(self.features, weights, strict=True))
