"""Finds the examples that are most likely mislabelled."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from freshlane_vision.arrays import Floats, unit


def mislabel_scores(
    asked: Sequence[tuple[str, Floats]], examples: Sequence[tuple[str, Floats]]
) -> list[tuple[float, str | None]]:
    """Return a mislabel score, and the nearest other item, for each of `asked`.

    An example is an item's id and a vector, and `asked` is a subset of `examples`. The score is the
    cosine with the nearest other item's mean, minus that with the example's own. It is (0, None)
    where there is nothing to compare with.
    """
    by_item = defaultdict(list)
    for item, vector in examples:
        by_item[item].append(vector)
    if len(by_item) < 2 or not asked:
        return [(0, None)] * len(asked)
    items = list(by_item)
    sums = np.array([np.sum(vectors, axis=0) for vectors in by_item.values()])
    positions = {item: position for position, item in enumerate(items)}
    own = np.array([positions[item] for item, _ in asked])
    vectors = np.array([vector for _, vector in asked])
    # Left out of its own item's mean, or it would vouch for itself.
    own_cosines = np.vecdot(unit(sums[own] - vectors), vectors)
    cosines = vectors @ unit(sums).T
    cosines[np.arange(len(own)), own] = -1
    return [
        (float(row.max() - own_cosine), items[row.argmax()])
        if len(by_item[item]) > 1
        else (0, None)
        for (item, _), row, own_cosine in zip(asked, cosines, own_cosines, strict=True)
    ]
