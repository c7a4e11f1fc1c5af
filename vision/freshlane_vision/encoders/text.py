"""Turns words into vectors that can be compared with a photo's."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from safetensors import safe_open
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.building import text_graph_file
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.encoders.description import TOKENIZER, WEIGHTS, Encoder, TextTower
from freshlane_vision.encoders.published import published_file
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.progress import track

_PROMPTS = (
    "a photo of {} in a grocery store.",
    "a pile of {}",
    "{} in a plastic bag",
    "a hand holding {}",
)


class TextEncoder:
    """Loads the network only when it meets a sentence that is not in the cache."""

    def __init__(self, encoder: Encoder, tower: TextTower) -> None:
        self._encoder = encoder
        self._tower = tower

    def embed_names(self, names: Sequence[str]) -> Floats:
        """Shape (names, width): each name's mean over a few ways to caption its photo."""
        return unit(
            [
                np.mean([self.embed(prompt.format(name)) for prompt in _PROMPTS], axis=0)
                for name in track(names, "Reading item names", "names")
            ]
        )

    def embed(self, sentence: str) -> Floats:
        run = partial(self._run, sentence)
        return cached_vector(f"{self._encoder.id}/text", sentence.encode(), run)

    def _run(self, sentence: str) -> Floats:
        ids = self._tokenizer.encode(sentence).ids
        with safe_open(published_file(self._encoder, WEIGHTS), "numpy") as weights:
            table = weights.get_slice(self._tower.tokens)
            tokens = np.concatenate([table[token : token + 1] for token in ids], dtype=np.float32)
        vector: Floats = self._graph.run(tokens)[0]
        return vector

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        tokenizer = Tokenizer.from_file(str(published_file(self._encoder, TOKENIZER)))
        tokenizer.truncation = Truncation(max_length=self._tower.length)
        return tokenizer.compile()

    @cached_property
    def _graph(self) -> Graph:
        return Graph(text_graph_file(self._encoder, self._tower))
