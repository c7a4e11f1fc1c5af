"""Looks up recipes and loads their models. Training code is imported lazily, so lanes skip it."""

import functools
import os
from types import ModuleType

from freshlane_vision.errors import EncoderUnavailableError, FreshlaneError, ModelError
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.fusion import inference as fusion_models
from freshlane_vision.recipes.interface import Describer, Head, Recipe
from freshlane_vision.recipes.options import Options, split_recipe
from freshlane_vision.recipes.rocha import inference as rocha_models
from freshlane_vision.recipes.veggievision import inference as veggievision_models

DEFAULT_RECIPE = "fusion"
RECIPES = {
    "fusion": fusion_models,
    "light": fusion_models,
    "veggievision": veggievision_models,
    "rocha": rocha_models,
}
"""Each recipe's name, and the module that loads its models."""

_NEWEST_VERSION = 1
_DEFAULT_ENCODER = "siglip2-base"
_SECOND_LOOKS = {_DEFAULT_ENCODER: "siglip2-large"}


class _FusionOptions(Options):
    encoder: str
    second_look: str


def get_recipe(written: str) -> Recipe:
    """Return the recipe for a name and any options, such as `rocha:descriptors=bic,ccv`."""
    encoder = os.environ.get("FRESHLANE_ENCODER") or _DEFAULT_ENCODER
    return _recipe(written, encoder, os.environ.get("FRESHLANE_SECOND_LOOK", ""))


def load_head(model: Model) -> Head:
    """Load the part of a model that classifies vectors."""
    head: Head = _loader_of(model).load_head(model)
    return head


def load_describer(model: Model) -> Describer:
    """Load the part of a model that turns crops into vectors."""
    describer: Describer = _loader_of(model).load_describer(model)
    return describer


def _loader_of(model: Model) -> ModuleType:
    manifest = model.manifest
    if manifest.recipe not in RECIPES:
        raise ModelError(f"its recipe {manifest.recipe!r} needs a newer Freshlane")
    if manifest.settings["version"] > _NEWEST_VERSION:
        raise ModelError("it describes photos in a way that needs a newer Freshlane")
    return RECIPES[manifest.recipe]


@functools.lru_cache(maxsize=32)
def _recipe(written: str, default_encoder: str, default_second_look: str) -> Recipe:
    name, options = split_recipe(written)
    match name:
        case "fusion" | "light":
            from freshlane_vision.recipes.fusion.recipe import Fusion

            defaults = {"encoder": default_encoder, "second_look": default_second_look}
            if name == "light":
                defaults = {"encoder": "vit-small", "second_look": "off"}
            chosen = _FusionOptions.read(name, defaults | options)
            second = chosen.second_look or _SECOND_LOOKS.get(chosen.encoder, "off")
            try:
                second_look = None if second.lower() == "off" else Fusion(name, second)
            except EncoderUnavailableError as error:
                raise EncoderUnavailableError(
                    "The second look (FRESHLANE_SECOND_LOOK, or the recipe's option) must be "
                    f"`off` or an encoder. {error}"
                ) from error
            return Fusion(name, chosen.encoder, second_look)
        case "veggievision":
            from freshlane_vision.recipes.veggievision.recipe import VeggieVision

            return VeggieVision(options)
        case "rocha":
            from freshlane_vision.recipes.rocha.recipe import Rocha

            return Rocha(options)
    raise FreshlaneError(f"There is no recipe {name!r}. Choose from: {', '.join(RECIPES)}.")
