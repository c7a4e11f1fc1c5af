"""Token merging (after Bolya and others, 2023): similar tokens are averaged, to save work."""

import numpy as np

from freshlane_vision.encoders.nodes import Nodes, Value, integers


def merge_tokens(
    nodes: Nodes, tokens: str, normed: str, sizes: Value, *, total: int, count: int
) -> tuple[str, str]:
    """Add nodes that average `count` odd tokens into their most similar even tokens.

    The odd tokens with the closest matches are chosen, by comparing `normed`. `sizes` has shape
    (total, 1): the number of patches that each token stands for. Returns the new tokens and sizes,
    with the first token still first.
    """
    moving, staying = integers(*range(1, total, 2)), integers(*range(0, total, 2))
    similarities = nodes.add(
        "Gemm", nodes.add("Gather", normed, moving), nodes.add("Gather", normed, staying), transB=1
    )
    closest = nodes.add("ReduceMax", similarities, integers(1), keepdims=0)
    order = nodes.add("TopK", closest, integers(len(moving)), outputs=2)
    merged = nodes.add("Slice", order, integers(0), integers(count))
    unmerged = nodes.add("Slice", order, integers(count), integers(len(moving)))
    targets = nodes.add("Gather", nodes.add("ArgMax", similarities, axis=1), merged)
    # Several tokens may share a target. As a matrix product, their sum has a fixed order.
    assignment = nodes.add(
        "Gather", np.eye(len(staying), dtype=np.float32), nodes.reshape(targets, -1)
    )

    def summed(rows: Value) -> str:
        movable = nodes.add("Gather", rows, moving)
        arrivals = nodes.add("Gemm", assignment, nodes.add("Gather", movable, merged), transA=1)
        kept = nodes.add("Add", nodes.add("Gather", rows, staying), arrivals)
        return nodes.add("Concat", kept, nodes.add("Gather", movable, unmerged), axis=0)

    new_sizes = summed(sizes)
    return nodes.add("Div", summed(nodes.add("Mul", tokens, sizes)), new_sizes), new_sizes
