"""Training `depth.network` with Adam, in NumPy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...depth.network import probability

WRONG_PX = 2.0
_COVERAGE = 0.72  # of right pixels, so that about 68% of all published ones are covered
_BATCH = 1024


class Observations(NamedTuple):
    """One row a pixel."""

    features: np.ndarray
    error_px: np.ndarray  # inf where no disparity can be right
    cost: np.ndarray  # of being wrong, relative to the gain of being right
    exact: np.ndarray  # whether the truth is fine enough to fit sigma to


def _output_gradient(outputs: np.ndarray, error_px: np.ndarray, cost: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Of cross-entropy for confidence, and of the quantile loss for log sigma, which leaves out gross mismatches."""
    right = error_px <= WRONG_PX
    weight = np.where(right, np.float32(1), cost)
    confidence = probability(outputs[:, 0])
    covered = np.log(error_px + np.float32(1e-3)) < outputs[:, 1]
    # Sigma matters where depth is published.
    sigma = (covered - np.float32(_COVERAGE)) * (right & exact) * confidence * np.float32(0.4)
    return np.stack([(confidence - right) * weight, sigma], 1) / len(outputs)


def train(observed: Sequence[Observations], hidden: int, steps: int) -> np.ndarray:
    """The flat weights of a network with an even number of `hidden` units."""
    rng, seen = np.random.default_rng(0), Observations(*map(np.concatenate, zip(*observed, strict=True)))
    mean, spread = seen.features.mean(0, np.float64), seen.features.std(0, np.float64) + 1e-3
    inputs = ((seen.features - mean) / spread).astype(np.float32)
    shapes = (inputs.shape[1], hidden), (hidden,), (hidden, 2), (2,)
    parameters = [rng.normal(0, 0.15, shape).astype(np.float32) for shape in shapes]
    into, bias, out, out_bias = parameters
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
    for step in range(steps):
        rows = rng.integers(len(inputs), size=_BATCH)
        batch = inputs.take(rows, 0)
        active = np.maximum(batch @ into + bias, 0)
        at_output = _output_gradient(active @ out + out_bias, *(column[rows] for column in seen[1:]))
        at_hidden = at_output @ out.T * (active > 0)
        gradients = batch.T @ at_hidden, at_hidden.sum(0), active.T @ at_output, at_output.sum(0)
        rate = 0.008 * min(step / 200, 1 - step / steps)
        for parameter, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            parameter -= rate * (first / (np.sqrt(second) + 1e-8) + 0.01 * parameter)
    return flatten(into / spread[:, None], bias - (mean / spread) @ into, out, out_bias)


def flatten(into: np.ndarray, bias: np.ndarray, out: np.ndarray, out_bias: np.ndarray) -> np.ndarray:
    """The weights of `relu(x @ into + bias) @ out + out_bias`, in the order that `evaluate` reads them."""
    pairs = [np.r_[bias[i : i + 2], into[:, i : i + 2].ravel(), out[i : i + 2].ravel()] for i in range(0, len(bias), 2)]
    return np.concatenate([out_bias, *pairs]).astype(np.float32)
