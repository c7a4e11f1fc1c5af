"""Runs all of one descriptor's binary learners at once, from their arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.rocha.settings import LearnerName

TREE_NODES = 15
NEIGHBOURS = 3


@dataclass(frozen=True)
class Voter:
    """One descriptor's binary learners, for all the pairs."""

    descriptor: str
    learner: LearnerName
    learners: Floats
    """One row for each pair that has a learner."""
    examples: Floats
    """Shape (items, examples, features), padded with infinity. Empty except for k-NN."""

    def votes(self, features: Floats, pairs: NDArray[np.intp]) -> Floats:
        """Return each pair's vote: 1 for its first item, -1 for its second, and 0 for a tie."""
        if not len(pairs):
            return np.zeros(0, np.float32)
        if self.learner == "knn":
            members = self._by_neighbours(features, pairs)
        elif "tree" in self.learner:
            members = self._by_trees(features)
        else:
            members = self.learners @ np.append(features, np.float32(1))
        votes: Floats = np.sign(np.sign(members).sum(axis=1))
        return votes

    def _by_trees(self, features: Floats) -> Floats:
        trees = self.learners.reshape(-1, TREE_NODES, 5)
        rows, nodes = np.arange(len(trees)), trees[:, 0]
        for _ in range(TREE_NODES // 2):
            goes_left = features[nodes[:, 0].astype(np.intp)] <= nodes[:, 1]
            nodes = trees[rows, np.where(goes_left, nodes[:, 2], nodes[:, 3]).astype(np.intp)]
        return nodes[:, 4].reshape(self.learners.shape[:2])

    def _by_neighbours(self, features: Floats, pairs: NDArray[np.intp]) -> Floats:
        """Return each pair's 3-NN margin, which is positive if its first item wins.

        An item has two of the three nearest examples exactly when its second nearest is nearer than
        the other item's.
        """
        nearest = np.sort(np.linalg.norm(self.examples - features, axis=2), axis=1)
        deciding = (
            np.isfinite(nearest[:, : (NEIGHBOURS + 1) // 2]).sum(axis=1)[pairs].min(axis=1) - 1
        )
        lead: Floats = nearest[pairs[:, 1], deciding] - nearest[pairs[:, 0], deciding]
        return lead[:, None]
