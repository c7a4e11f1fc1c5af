"""The training side of the fusion recipe. Unlike a lane, it needs the publisher's files."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.building import image_parts, is_built, text_graph_file
from freshlane_vision.encoders.description import TOKENIZER, WEIGHTS, description_file, load_encoder
from freshlane_vision.encoders.published import bytes_arriving, published_file
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.imaging.cropping import View
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.models.scene import SCENE_PART
from freshlane_vision.recipes.fusion.calibration import Calibration
from freshlane_vision.recipes.fusion.describer import HISTOGRAM_LENGTH, VERSION, FusionDescriber
from freshlane_vision.recipes.fusion.fitting import (
    NEGATIVE_PROMPTS,
    PLACEHOLDER_NAMES,
    fit_prompts,
    fit_prototypes,
    fit_whitening,
)
from freshlane_vision.recipes.fusion.inference import shared_graph
from freshlane_vision.recipes.fusion.prompts import Prompts
from freshlane_vision.recipes.fusion.prototypes import prototype_parts
from freshlane_vision.recipes.interface import Fitted, SimilarityThresholds, TrainingSet

_COMMON_NAMES = [*NEGATIVE_PROMPTS, *PLACEHOLDER_NAMES]


class Fusion:
    """The recipe that fuses an item's name, the chain's photos and the store's own."""

    def __init__(self, name: str, encoder: str, second_look: Fusion | None = None) -> None:
        self.name, self.second_look = name, second_look
        self._embedded: dict[str, Floats] = {}
        self._encoder = load_encoder(encoder)
        self.descriptor = f"fusion{VERSION}-{self._encoder.id}"
        self.vector_length = 2 * self._encoder.image.width + HISTOGRAM_LENGTH
        self.reads_names = self._encoder.text is not None
        described = description_file(encoder)
        self.calibration_file = described.with_suffix(".calibration.json")
        self.augmentations_file = described.with_suffix(".augmentations.safetensors")
        self.scene_file = described.with_suffix(".scene.safetensors")
        self.kinds_file = described.with_suffix(".kinds.safetensors")
        self.golden_file = described.with_suffix(".golden.safetensors")

    @property
    def similarity(self) -> SimilarityThresholds:
        return self.calibration.similarity

    @property
    def sure_above(self) -> float:
        return self.calibration.sure_above

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.read(self.calibration_file)

    @cached_property
    def augmentations(self) -> Floats:
        """Directions in which simulated changes move a vector. An encoder may come with none."""
        if not self.augmentations_file.exists():
            return np.zeros((0, self.vector_length), np.float32)
        return Part(self.augmentations_file).floats()["directions"]

    @cached_property
    def kind_vectors(self) -> dict[str, Floats]:
        """The vector of each kind's name, which spares a new shop the wait for most of its own."""
        stored = Part(self.kinds_file).floats() if self.kinds_file.exists() else {}
        return {kind: unit(vector) for kind, vector in stored.items()}

    @property
    def is_downloaded(self) -> bool:
        return is_built(self._encoder)

    def prepare(self) -> None:
        _ = self._encoder_parts
        if self.reads_names:
            self._embed(_COMMON_NAMES)

    def fetch(self) -> None:
        if text := self._encoder.text:
            published_file(self._encoder, TOKENIZER)
            text_graph_file(self._encoder, text)
        _ = self._encoder_parts

    def download_progress(self) -> tuple[int, int] | None:
        done = bytes_arriving(self._encoder)
        return None if done is None else (done, self._encoder.files[WEIGHTS].size)

    def ready_items(self, items: Sequence[Item]) -> list[Item]:
        if not self.is_downloaded:
            return []
        unread = set(self.names_to_embed(items))
        if unread.intersection(_COMMON_NAMES):
            return []
        return [item for item in items if item.plain_words not in unread]

    def text_encoder(self) -> TextEncoder | None:
        """Return a new text encoder, if there is one. None is kept, since its network is large."""
        tower = self._encoder.text
        return TextEncoder(self._encoder, tower, self.kind_vectors) if tower else None

    def names_to_embed(self, items: Sequence[Item]) -> list[str]:
        if not (items and (text_encoder := self.text_encoder())):
            return []
        names = self._not_in_memory([*(item.plain_words for item in items), *_COMMON_NAMES])
        return text_encoder.uncached(names)

    def embed_each(self, names: Sequence[str]) -> Iterator[str]:
        if text_encoder := self.text_encoder():
            for name in names:
                self._embedded[name] = text_encoder.embed_name(name)
                yield name

    def describe(self, view: View) -> Floats:
        return self._describer.describe(view)

    def fit(self, items: Sequence[Item], training: TrainingSet, last: Model | None) -> Fitted:
        return Fitted(
            settings={"version": VERSION, "calibration": self.calibration.model_dump()},
            parts=self._encoder_parts
            | ({SCENE_PART: Part(self.scene_file)} if self.scene_file.exists() else {})
            | self._prompts(items).as_parts()
            | prototype_parts(fit_prototypes(training), items)
            | fit_whitening(training, self.augmentations, self.calibration.min_variance).as_parts(),
        )

    def contradictions(
        self, items: Sequence[Item], vectors: Floats, labels: NDArray[np.intp]
    ) -> list[int | None]:
        return self._prompts(items).contradictions(vectors, labels)

    def _prompts(self, items: Sequence[Item]) -> Prompts:
        if self.reads_names and items:
            return fit_prompts([item.plain_words for item in items], self._embed)
        blank = np.zeros((len(items), self._encoder.image.width), np.float32)
        return Prompts(blank, blank[:0])

    def _embed(self, names: Sequence[str]) -> Floats:
        """Return the names' vectors. They stay in memory."""
        new = self._not_in_memory(names)
        if new and (text_encoder := self.text_encoder()):
            vectors = text_encoder.embed_names(new)
            self._embedded.update(zip(new, vectors, strict=True))
        return np.array([self._embedded[name] for name in names])

    def _not_in_memory(self, names: Sequence[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if name not in self._embedded]

    @cached_property
    def _encoder_parts(self) -> dict[str, Part]:
        return image_parts(self._encoder, self.golden_file if self.golden_file.exists() else None)

    @cached_property
    def _describer(self) -> FusionDescriber:
        parts = self._encoder_parts
        references = {name: part.reference for name, part in parts.items()}
        return FusionDescriber(self.descriptor, shared_graph(references, parts.__getitem__))
