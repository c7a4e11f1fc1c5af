"""A recipe's options, written after its name: `rocha:descriptors=bic,ccv:learners=lda`."""

import re
from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from freshlane_vision.errors import FreshlaneError

BY_COMMAS = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)


class Options(BaseModel):
    """The base class of a recipe's options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def read(cls, recipe: str, options: Mapping[str, str]) -> Self:
        """Validate options given as text. Raise `FreshlaneError`, naming any that is wrong."""
        if unknown := options.keys() - cls.model_fields.keys():
            raise FreshlaneError(
                f"The {recipe} recipe has no option {min(unknown)!r}. "
                f"It has: {', '.join(cls.model_fields)}."
            )
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            problem = error.errors()[0]
            option = f"option {problem['loc'][0]!r}" if problem["loc"] else "options"
            raise FreshlaneError(f"In the {recipe} recipe's {option}: {problem['msg']}.") from error


def split_recipe(written: str) -> tuple[str, dict[str, str]]:
    """Split `name:option=value:...` into the name and the options."""
    # Only a colon before `name=` starts an option, so a value may be a Windows path.
    name, *options = re.split(r":(?=\w+=)", written.strip())
    return name, dict(option.split("=", 1) for option in options)
