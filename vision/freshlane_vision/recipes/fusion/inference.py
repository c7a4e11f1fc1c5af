"""Loads a trained model. It needs nothing but the model's own parts."""

import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from freshlane_vision.encoders.golden import INT8_GRAPH, checked_graph
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.models.manifest import PartReference
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.describer import FusionDescriber
from freshlane_vision.recipes.fusion.head import Calibration, FusionHead
from freshlane_vision.recipes.fusion.knowledge import Names, Scorers
from freshlane_vision.recipes.fusion.prototypes import Prototypes

# Successive models, and the stores of a hub, share one loaded encoder.
_graphs: WeakValueDictionary[PartReference, Graph] = WeakValueDictionary()
_loading = threading.Lock()


def load_head(model: Model) -> FusionHead:
    calibration = Calibration.model_validate(model.manifest.settings["calibration"])
    return FusionHead(
        Names.from_model(model),
        Scorers.from_model(model),
        Prototypes.from_model(model),
        calibration,
    )


def load_describer(model: Model) -> FusionDescriber:
    manifest = model.manifest
    graph = shared_graph(manifest.parts[INT8_GRAPH], model.part)
    return FusionDescriber(manifest.descriptor, graph)


def shared_graph(key: PartReference, part: Callable[[str], Part]) -> Graph:
    with _loading:
        graph = _graphs[key] = _graphs.get(key) or checked_graph(part)
    return graph
