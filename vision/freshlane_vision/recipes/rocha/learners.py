"""Trains one binary learner with scikit-learn, and turns it into an array that a lane can run."""

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.rocha.settings import LearnerName
from freshlane_vision.recipes.rocha.voting import TREE_NODES

_BAG_SIZE = 17
_LEAST_DEVIATION = 0.02
_LDA_SHRINKAGE = 0.1

Sides = NDArray[np.bool_]
"""True for the examples of a pair's first item."""


def train_learner(name: LearnerName, first: Floats, second: Floats) -> Floats:
    """Train a learner to separate two items' examples, and return one row for each member.

    A bagged learner has 17 members, k-NN has none, and the others have one.
    """
    if name == "knn":
        return np.zeros(0, np.float32)
    train = {"svm": _svm, "lda": _lda, "bagged-lda": _lda}.get(name, _tree)
    sides = np.arange(len(first) + len(second)) < len(first)
    if not name.startswith("bagged"):
        return train(np.vstack([first, second]), sides)[None]
    rng = np.random.default_rng(0)
    # Drawn within each item, so that no member sees only one of them.
    draws = ([rng.choice(one, len(one)) for one in (first, second)] for _ in range(_BAG_SIZE))
    return np.array([train(np.vstack(draw), sides) for draw in draws])


def _svm(features: Floats, sides: Sides) -> Floats:
    # Scaled by this pair's examples alone, so that no other item bears on the learner.
    scale = features.std(axis=0) + _LEAST_DEVIATION
    svm = SVC(kernel="linear", gamma=1).fit(features / scale, sides)
    return _plane(svm.coef_[0] / scale, svm.intercept_[0])


def _lda(features: Floats, sides: Sides) -> Floats:
    first, second = features[sides], features[~sides]
    if not (np.ptp(first, axis=0).any() and np.ptp(second, axis=0).any()):
        # With no scatter to estimate, the discriminant is the plane between the means.
        ours, theirs = first.mean(axis=0), second.mean(axis=0)
        return _plane(ours - theirs, (theirs @ theirs - ours @ ours) / 2)
    lda = LinearDiscriminantAnalysis("lsqr", _LDA_SHRINKAGE, priors=[0.5, 0.5]).fit(features, sides)
    return _plane(lda.coef_[0], lda.intercept_[0])


def _plane(weights: Floats, bias: float) -> Floats:
    """Return a hyperplane's weights and bias, scaled so that float16 can hold them."""
    plane = np.append(weights, bias)
    return np.asarray(plane / max(np.abs(plane).max(), 1e-12), np.float32)


def _tree(features: Floats, sides: Sides) -> Floats:
    """Fit a decision tree, and return a row for each node: feature, threshold, left, right, vote.

    A leaf's children are the leaf itself.
    """
    leaves = (TREE_NODES + 1) // 2
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(features, sides).tree_
    is_leaf, own = tree.children_left < 0, np.arange(tree.node_count)
    nodes = np.zeros((TREE_NODES, 5), np.float32)
    nodes[own] = np.c_[
        np.where(is_leaf, 0, tree.feature),
        tree.threshold,
        np.where(is_leaf, own, tree.children_left),
        np.where(is_leaf, own, tree.children_right),
        np.sign(tree.value[:, 0, 1] - tree.value[:, 0, 0]),
    ]
    return nodes
