"""Ways to recognise. Training code is imported only when asked for, so a lane never loads it."""

import functools
import os

from freshlane_vision.errors import FreshlaneError, ModelError
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.fusion.inference import load_fusion
from freshlane_vision.recipes.interface import Describer, Head, Recipe

DEFAULT_RECIPE = "fusion"
RECIPES = {"fusion": "siglip2-base", "light": "vit-small"}
"""Each with its encoder. FRESHLANE_ENCODER puts another in the default recipe."""


def get_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise FreshlaneError(f"There is no recipe {name!r}. Choose from: {', '.join(RECIPES)}.")
    chosen = os.environ.get("FRESHLANE_ENCODER") if name == DEFAULT_RECIPE else None
    return _fusion(name, chosen or RECIPES[name])


def load_trained(model: Model) -> tuple[Describer, Head]:
    if model.manifest.recipe not in RECIPES:
        raise ModelError(f"its recipe {model.manifest.recipe!r} needs a newer Freshlane")
    return load_fusion(model)


@functools.cache
def _fusion(name: str, encoder: str) -> Recipe:
    from freshlane_vision.recipes.fusion.recipe import Fusion

    return Fusion(name, encoder)
