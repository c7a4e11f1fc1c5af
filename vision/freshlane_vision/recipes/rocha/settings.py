"""The options of `rocha`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from freshlane_vision.recipes.options import BY_COMMAS, Options

Descriptor = Literal["gch", "ccv", "bic", "unser", "parts-similarity", "parts-presence"]
LearnerName = Literal["svm", "lda", "bagged-lda", "tree", "bagged-trees", "knn"]
Background = Literal["kmeans", "otsu", "none"]


class Settings(Options):
    descriptors: Annotated[tuple[str, ...], BY_COMMAS, Field(min_length=1)] = (
        "bic",
        "ccv",
        "unser",
    )
    """Each gets learners of its own. Several joined by `+` are concatenated into one."""
    learners: Annotated[tuple[LearnerName, ...], BY_COMMAS] = ("svm",)
    """One for all descriptors, or one for each."""
    background: Background = "kmeans"
    pairs: Literal["all", "confused", "auto"] = "auto"
    """Which pairs of items get learners. `auto` is `all` while there are few items."""

    @field_validator("descriptors")
    @classmethod
    def _are_known(cls, descriptors: tuple[str, ...]) -> tuple[str, ...]:
        if {name for one in descriptors for name in one.split("+")} - set(get_args(Descriptor)):
            raise ValueError(f"choose from {', '.join(get_args(Descriptor))}")
        return descriptors

    @model_validator(mode="after")
    def _has_a_learner_for_each(self) -> Self:
        if len(self.learners) not in (1, len(self.descriptors)):
            raise ValueError("give one learner, or one for each descriptor")
        return self

    @property
    def voters(self) -> list[tuple[str, LearnerName]]:
        """Each descriptor with its kind of learner."""
        learners = self.learners * (len(self.descriptors) // len(self.learners))
        return list(dict.fromkeys(zip(self.descriptors, learners, strict=True)))

    @property
    def needs_parts(self) -> bool:
        return any("parts" in one for one in self.descriptors)
