"""Loads a trained `fusion` or `light` model, from nothing but the model's own parts."""

import threading
from collections.abc import Callable, Mapping
from weakref import WeakValueDictionary

from freshlane_vision.encoders.golden import INT8_GRAPH, checked_graph
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.models.manifest import PartReference
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.calibration import Calibration
from freshlane_vision.recipes.fusion.classifier import FusionClassifier, TaughtItem
from freshlane_vision.recipes.fusion.describer import FusionDescriber
from freshlane_vision.recipes.fusion.migration import FIRST_CURRENT_FORMAT, migrated
from freshlane_vision.recipes.fusion.prompts import Prompts
from freshlane_vision.recipes.fusion.prototypes import read_prototypes
from freshlane_vision.recipes.fusion.whitening import Whitening

# Successive models, and the stores of a hub, share one loaded encoder.
_graphs: WeakValueDictionary[PartReference, Graph] = WeakValueDictionary()
_loading: dict[PartReference, threading.Lock] = {}


def load_head(model: Model) -> FusionClassifier:
    """Load a model's classifier, converting an older format first."""
    if model.manifest.format < FIRST_CURRENT_FORMAT:
        model = migrated(model)
    prompts = Prompts.from_model(model)
    return FusionClassifier(
        prompts,
        {item: TaughtItem.of(own, prompts) for item, own in read_prototypes(model).items()},
        Whitening.from_model(model),
        Calibration.model_validate(model.manifest.settings["calibration"]),
    )


def load_describer(model: Model) -> FusionDescriber:
    """Load a model's encoder."""
    manifest = model.manifest
    graph = shared_graph(manifest.parts, model.part)
    return FusionDescriber(manifest.descriptor, graph)


def shared_graph(parts: Mapping[str, PartReference], fetch: Callable[[str], Part]) -> Graph:
    """Return the encoder among these parts, loading and checking it if it is not in use."""
    key = parts[INT8_GRAPH]
    with _loading.setdefault(key, threading.Lock()):
        graph = _graphs[key] = _graphs.get(key) or checked_graph(parts, fetch)
    return graph
