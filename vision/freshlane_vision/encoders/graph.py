"""Builds an encoder's ONNX graphs from its publisher's safetensors file.

A graph takes one input at a time, and carries tokens as a (tokens, width) matrix.
"""

from pathlib import Path
from typing import Literal

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from freshlane_vision.arrays import Floats
from freshlane_vision.encoders.description import AttentionPool, Blocks, ImageTower, TextTower
from freshlane_vision.encoders.merging import merge_tokens
from freshlane_vision.encoders.nodes import Nodes, Value, integers

Precision = Literal["float", "int8", "int8 by row", "int8 rotated"]


def build_image_graph(tower: ImageTower, weights: Path, *, int8: bool) -> bytes:
    """Return the image tower as a serialised ONNX graph.

    Its input is RGB bytes of shape (side, side, 3). Its output has shape (2, width): the embedding,
    then the detail.
    """
    quantized: Precision = "int8 by row" if tower.has_outlier_tokens else "int8"
    if tower.has_outlier_channels:
        quantized = "int8 rotated"
    graph = _Transformer(weights, tower.blocks, tower.width, quantized if int8 else "float")
    tokens = graph.start(_patch_tokens(graph, tower), tower.positions)
    for number in range(tower.blocks.count):
        # Only the first token leaves the last block, unless a pool or the detail reads the others.
        first_only = not tower.pool and tower.detail_block < number == tower.blocks.count - 1
        tokens = graph.block(
            tokens, number, tower.merges.get(number, 0), only=0 if first_only else None
        )
        if number == tower.detail_block:
            detail = graph.mean_token(tokens)
    tokens = graph.norm(tokens, tower.final_norm)
    embedding = (
        graph.pool(tokens, tower.pool) if tower.pool else graph.add("Gather", tokens, integers(0))
    )
    both = graph.add("Concat", embedding, detail, axis=0)
    return graph.finish(both, TensorProto.UINT8, [tower.side, tower.side, 3])


def build_text_graph(tower: TextTower, weights: Path, width: int) -> bytes:
    """Return the text tower as a serialised ONNX graph, in int8.

    Its input is token vectors of shape (length, width), and its output has shape (1, width). The
    token table is left out: it is half of the publisher's file, and a name needs only a few rows.
    """
    graph = _Transformer(weights, tower.blocks, width, "int8 by row")
    tokens = graph.start("input", tower.positions)
    for number in range(tower.blocks.count):
        tokens = graph.block(tokens, number, only=-1 if number == tower.blocks.count - 1 else None)
    vector = graph.linear(graph.norm(tokens, tower.final_norm), tower.projection)
    return graph.finish(vector, TensorProto.FLOAT, [tower.length, width])


def _patch_tokens(graph: _Transformer, tower: ImageTower) -> str:
    kernel = graph.tensor(f"{tower.patches}.weight")
    patch = kernel.shape[-1]
    across = tower.side // patch
    pixels = graph.add("Cast", "input", to=TensorProto.FLOAT)
    pixels = graph.add("Sub", pixels, np.array(tower.mean, np.float32) * 255)
    pixels = graph.add("Div", pixels, np.array(tower.deviation, np.float32) * 255)
    # Patches do not overlap, so their convolution is one matrix product.
    tokens = graph.reshape(pixels, across, patch, across, patch, 3)
    tokens = graph.reshape(graph.add("Transpose", tokens, perm=[0, 2, 4, 1, 3]), across**2, -1)
    bias = graph.tensor(f"{tower.patches}.bias")
    tokens = graph.affine(tokens, kernel.reshape(tower.width, -1), bias)
    if tower.class_token:
        return graph.add("Concat", graph.rows(tower.class_token), tokens, axis=0)
    return tokens


class _Transformer(Nodes):
    """Adds a transformer's layers to a graph, reading their weights by name."""

    def __init__(self, weights: Path, blocks: Blocks, width: int, precision: Precision) -> None:
        super().__init__()
        self._file = safe_open(weights, "numpy")
        self._blocks = blocks
        self._width = width
        self._precision = precision
        self._count = 0
        self._sizes: Value = np.ones(0)

    def tensor(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def rows(self, name: str) -> Floats:
        return self.tensor(name).reshape(-1, self._width)

    def linear(self, rows: str, name: str, *, after_gelu: bool = False) -> str:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return self._project(rows, weight, bias, after_gelu=after_gelu)

    def norm(self, tokens: str, name: str | None = None) -> str:
        """Add a layer normalisation. With no name, it has no learned scale or bias."""
        learned = [self.tensor(f"{name}.{kind}") for kind in ("weight", "bias")] if name else []
        scaling = learned or [np.ones(self._width, np.float32)]
        return self.add("LayerNormalization", tokens, *scaling, epsilon=self._blocks.epsilon)

    def start(self, tokens: str, positions: str) -> str:
        """Add the position embeddings, and start counting tokens for merging."""
        self._count = len(self.rows(positions))
        self._sizes = np.ones((self._count, 1), np.float32)
        return self.add("Add", tokens, self.rows(positions))

    def block(self, tokens: str, number: int, merge: int = 0, *, only: int | None = None) -> str:
        """Add one block, which merges `merge` tokens. `only` is the one token to keep, if any."""
        blocks = self._blocks
        prefix = f"{blocks.prefix}.{number}."
        weight, bias = (
            np.concatenate(
                [self.tensor(f"{prefix}{name}.{kind}") for name in blocks.query_key_value]
            )
            for kind in ("weight", "bias")
        )
        projected = self._project(self.norm(tokens, prefix + blocks.attention_norm), weight, bias)
        query, key, value = (self._columns(projected, third) for third in range(3))
        if only is not None:
            tokens, query = (self.add("Gather", rows, integers(only)) for rows in (tokens, query))
        attended = self.linear(self._attend(query, key, value), prefix + blocks.attention_out)
        tokens = self.add("Add", tokens, attended)
        if merge:
            tokens, self._sizes = merge_tokens(
                self, tokens, self.norm(tokens), self._sizes, total=self._count, count=merge
            )
            self._count -= merge
        return self._mlp(tokens, blocks, prefix)

    def mean_token(self, tokens: str) -> str:
        """Add the mean of the tokens, weighted by patch count. It is unscaled, to be normalised."""
        return self.add("MatMul", self.reshape(self._sizes, 1, -1), self.norm(tokens))

    def pool(self, tokens: str, pool: AttentionPool) -> str:
        weight = self.tensor(pool.query_key_value_weight)
        bias = self.tensor(pool.query_key_value_bias)
        width = self._width
        query = self.affine(self.rows(pool.probe), weight[:width], bias[:width])
        projected = self._project(tokens, weight[width:], bias[width:])
        attended = self._attend(query, self._columns(projected, 0), self._columns(projected, 1))
        return self._mlp(self.linear(attended, pool.attention_out), pool)

    def _project(self, rows: str, weight: Floats, bias: Floats, *, after_gelu: bool = False) -> str:
        match self._precision:
            case "float":
                return self.affine(rows, weight, bias)
            case "int8":
                return self.int8_affine(rows, weight, bias)
            case "int8 by row":
                return self.int8_affine_by_row(rows, weight, bias, after_gelu=after_gelu)
            case "int8 rotated":
                return self.int8_affine_rotated(rows, weight, bias)

    def _columns(self, rows: str, part: int) -> str:
        start = part * self._width
        return self.add("Slice", rows, integers(start), integers(start + self._width), integers(1))

    def _attend(self, query: str, key: str, value: str) -> str:
        heads = self._blocks.heads
        depth = self._width // heads

        def by_head(rows: str, order: list[int]) -> str:
            return self.add("Transpose", self.reshape(rows, -1, heads, depth), perm=order)

        scores = self.add("MatMul", by_head(query, [1, 0, 2]), by_head(key, [1, 2, 0]))
        scores = self.add("Mul", scores, np.array(depth**-0.5, np.float32))
        if isinstance(self._sizes, str):
            # A merged token draws the attention of all the patches that it stands for.
            scores = self.add("Add", scores, self.reshape(self.add("Log", self._sizes), -1))
        mixed = self.add("MatMul", self.add("Softmax", scores), by_head(value, [1, 0, 2]))
        return self.reshape(self.add("Transpose", mixed, perm=[1, 0, 2]), -1, self._width)

    def _mlp(self, tokens: str, names: Blocks | AttentionPool, prefix: str = "") -> str:
        hidden = self.linear(self.norm(tokens, prefix + names.mlp_norm), prefix + names.mlp_in)
        hidden = self.add("Gelu", hidden, approximate=self._blocks.gelu)
        return self.add("Add", tokens, self.linear(hidden, prefix + names.mlp_out, after_gelu=True))
