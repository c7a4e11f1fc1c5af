"""Maximum-likelihood fits for the calibration."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from freshlane_vision.recipes.fusion.head import Units, sign_table
from freshlane_vision.recipes.fusion.signs import Signs

UNITS = 8
UNITS_PENALTY = 4e-4
# A few hopeless photos must not set the weights.
FLOOR = 1e-5


def fit_softmax(tables: list[np.ndarray], rights: list[np.ndarray]) -> np.ndarray:
    """One weight a sign. Each table is (photos, choices, signs)."""
    count, width = sum(map(len, tables)), tables[0].shape[-1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(width)
        for table, right in zip(tables, rights, strict=True):
            flat = table.reshape(-1, width)
            scores = (flat @ weights.astype(np.float32)).reshape(right.shape)
            shares = softmax(scores.astype(float), axis=1)
            won = (shares * right).sum(axis=1, keepdims=True)
            total -= np.log(won + FLOOR).sum()
            slope += (shares * (won - right) / (won + FLOOR)).astype(np.float32).ravel() @ flat
        return total / count + 1e-4 * weights @ weights, slope / count + 2e-4 * weights

    return minimize(loss, np.zeros(width), jac=True, method="L-BFGS-B").x


def fit_logistic(signs: Signs, is_right: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """By Newton's method."""
    table = np.stack(list(signs.values()), axis=-1).astype(float)
    fitted = np.zeros(len(signs))
    for _ in range(30):
        chance = expit(table @ fitted)
        curvature = (table.T * (weight * chance * (1 - chance))) @ table + np.eye(len(signs))
        fitted += np.linalg.solve(curvature, table.T @ (weight * (is_right - chance)) - fitted)
    return dict(zip(signs, fitted.round(3).tolist(), strict=True))


def fit_units(signs: Signs, odds: np.ndarray, is_right: np.ndarray, weight: np.ndarray) -> Units:
    """Units that add to a logistic model's log odds."""
    table = sign_table(signs, list(signs))
    mean, deviation = table.mean(axis=0), table.std(axis=0) + 0.05
    table = np.c_[(table - mean) / deviation, np.ones(len(table))]
    weight = weight / weight.sum()

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        outputs, inputs = numbers[:UNITS], numbers[UNITS:].reshape(-1, UNITS)
        hidden = np.tanh(table @ inputs)
        scores = odds + hidden @ outputs
        slopes = weight * (expit(scores) - is_right)
        to_inputs = table.T @ (np.outer(slopes, outputs) * (1 - hidden**2))
        misfit = weight @ (np.logaddexp(0, scores) - is_right * scores)
        slope = np.r_[slopes @ hidden, to_inputs.ravel()] + 2 * UNITS_PENALTY * numbers
        return misfit + UNITS_PENALTY * numbers @ numbers, slope

    start = np.random.default_rng(0).normal(0, 0.1, (table.shape[1] + 1) * UNITS)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    inputs = fitted[UNITS:].reshape(-1, UNITS)
    scaled = inputs[:-1] / deviation[:, None]
    return Units(
        inputs=dict(zip(signs, scaled.round(4).tolist(), strict=True)),
        biases=(inputs[-1] - mean @ scaled).round(4).tolist(),
        outputs=fitted[:UNITS].round(4).tolist(),
    )
