"""The training side of the recipe. Unlike a lane, it needs the publisher's files."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import ValidationError

from freshlane_vision.arrays import Floats
from freshlane_vision.cropping import View
from freshlane_vision.encoders.building import image_parts
from freshlane_vision.encoders.description import description_file, load_encoder
from freshlane_vision.encoders.golden import INT8_GRAPH
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.describer import HISTOGRAM_LENGTH, VERSION, FusionDescriber
from freshlane_vision.recipes.fusion.fitting import STRANGERS, fit_looks, fit_names
from freshlane_vision.recipes.fusion.head import Calibration
from freshlane_vision.recipes.fusion.inference import shared_graph
from freshlane_vision.recipes.fusion.knowledge import Looks, Names, Scorers
from freshlane_vision.recipes.fusion.prototypes import Prototypes
from freshlane_vision.recipes.interface import Fitted, SimilarityThresholds, TrainingSet


class Fusion:
    def __init__(self, name: str, encoder: str) -> None:
        self.name = name
        self._embedded: dict[str, Floats] = {}
        self._encoder = load_encoder(encoder)
        self.descriptor = f"fusion{VERSION}-{self._encoder.id}"
        self.vector_length = 2 * self._encoder.image.width + HISTOGRAM_LENGTH
        self.reads_names = self._encoder.text is not None
        self.calibration_file = description_file(encoder).with_suffix(".calibration.json")
        self.augmentations_file = description_file(encoder).with_suffix(
            ".augmentations.safetensors"
        )

    @property
    def similarity(self) -> SimilarityThresholds:
        return self._calibration.likeness

    @property
    def sure_above(self) -> float:
        return self._calibration.sure_above

    def prepare(self) -> None:
        _ = self._encoder_parts
        if self.reads_names:
            self._embed([*STRANGERS["produce"], *STRANGERS["other"]])

    def describe(self, view: View) -> Floats:
        return self._describer.describe(view)

    def learn(
        self, items: Sequence[Item], training: TrainingSet, similarity: SimilarityThresholds
    ) -> tuple[Names, Looks, Prototypes]:
        vectors, labels = training.vectors, training.labels
        looks = fit_looks(
            vectors, labels, len(items), similarity=similarity, augmentations=self._augmentations
        )
        words = [item.plain_words for item in items]
        names = fit_names(words, Scorers.of(looks), self._embed if self.reads_names else None)
        own = training.from_tills
        return names, looks, Prototypes.of(vectors[own], labels[own])

    def fit(self, items: Sequence[Item], training: TrainingSet, last: Model | None) -> Fitted:
        names, looks, own = self.learn(items, training, self.similarity)
        return Fitted(
            settings={"version": VERSION, "calibration": self._calibration.model_dump()},
            parts=self._encoder_parts | names.as_parts() | looks.as_parts() | own.as_parts(items),
        )

    def _embed(self, names: Sequence[str]) -> Floats:
        """The text network is large and seldom needed, so only its results are kept."""
        new = [name for name in dict.fromkeys(names) if name not in self._embedded]
        if new and self._encoder.text:
            vectors = TextEncoder(self._encoder, self._encoder.text).embed_names(new)
            self._embedded.update(zip(new, vectors, strict=True))
        return np.array([self._embedded[name] for name in names])

    @cached_property
    def _encoder_parts(self) -> dict[str, Part]:
        return image_parts(self._encoder)

    @cached_property
    def _describer(self) -> FusionDescriber:
        parts = self._encoder_parts
        graph = shared_graph(parts[INT8_GRAPH].reference, parts.__getitem__)
        return FusionDescriber(self.descriptor, graph)

    @cached_property
    def _augmentations(self) -> Floats:
        """An encoder works without them, only less well on other rigs."""
        if not self.augmentations_file.exists():
            return np.zeros((0, self.vector_length), np.float32)
        return Part(self.augmentations_file).floats()["directions"]

    @cached_property
    def _calibration(self) -> Calibration:
        try:
            return Calibration.model_validate_json(self.calibration_file.read_bytes())
        except (OSError, ValidationError) as error:
            raise EncoderUnavailableError(
                f"The encoder's calibration, {self.calibration_file}, is missing or damaged."
            ) from error
