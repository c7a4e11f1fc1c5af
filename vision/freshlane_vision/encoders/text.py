"""Turns words into vectors that can be compared with a photo's."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from safetensors import safe_open
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.building import text_graph_file
from freshlane_vision.encoders.cache import cached_among, cached_vector
from freshlane_vision.encoders.description import TOKENIZER, WEIGHTS, Encoder, TextTower
from freshlane_vision.encoders.published import published_file
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.progress import track


class TextEncoder:
    """Embeds names and sentences. It loads its network only for one that is not in the cache.

    `shipped` has the vectors of names that come with the encoder's description.
    """

    def __init__(
        self, encoder: Encoder, tower: TextTower, shipped: Mapping[str, Floats] | None = None
    ) -> None:
        self._shipped = shipped or {}
        self._encoder = encoder
        self._tower = tower
        self._descriptor = f"{encoder.id}/text"

    def embed_names(self, names: Sequence[str]) -> Floats:
        """Return the names' vectors, of shape (names, width)."""
        tracked = track(names, "Reading item names", "names")
        return np.array([self.embed_name(name) for name in tracked])

    def embed_name(self, name: str) -> Floats:
        """Return a name's vector: the mean over a few ways to caption its photo, at length 1."""
        if name in self._shipped:
            return self._shipped[name]
        return unit(np.mean([self.embed(caption) for caption in self._captions_of(name)], axis=0))

    def uncached(self, names: Sequence[str]) -> list[str]:
        """Return the names that cannot be embedded without running the network."""
        names = [name for name in names if name not in self._shipped]
        captions = {name: {one.encode() for one in self._captions_of(name)} for name in names}
        cached = cached_among(self._descriptor, (one for own in captions.values() for one in own))
        return [name for name in names if not captions[name] <= cached]

    def embed(self, sentence: str) -> Floats:
        """Return a sentence's vector, from the cache if it is there."""
        run = partial(self._run, sentence)
        return cached_vector(self._descriptor, sentence.encode(), run)

    def _captions_of(self, name: str) -> list[str]:
        return [caption.format(name) for caption in self._encoder.captions]

    def _run(self, sentence: str) -> Floats:
        ids = self._tokenizer.encode(sentence).ids
        table = self._weights.get_slice(self._tower.tokens)
        rows = {token: table[token : token + 1] for token in set(ids)}
        tokens = np.concatenate([rows[token] for token in ids], dtype=np.float32)
        vector: Floats = self._graph.run(tokens)[0]
        return vector

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        tokenizer = Tokenizer.from_file(str(published_file(self._encoder, TOKENIZER)))
        tokenizer.truncation = Truncation(max_length=self._tower.length)
        return tokenizer.compile()

    @cached_property
    def _weights(self) -> safe_open:
        return safe_open(published_file(self._encoder, WEIGHTS), "numpy")

    @cached_property
    def _graph(self) -> Graph:
        return Graph(text_graph_file(self._encoder, self._tower))
