"""A network with one hidden layer and two outputs, small enough to run on every cell."""

from typing import Any

from .lanes import F, Lanes, exp, formula, maximum, weighted_sums


@formula
def evaluate(features: tuple[Lanes, ...], weights: Any) -> tuple[Lanes, Lanes]:
    """The two outputs. `weights` holds their biases, then for each pair of hidden units its inputs and outputs."""
    inputs = 2 * (len(features) + 1)
    zero = features[0] * F(0)
    first, second = zero + weights[0], zero + weights[1]
    for start in range(2, len(weights), inputs + 4):
        a, b = weighted_sums(features, weights, start)
        a, b, out = maximum(a, F(0)), maximum(b, F(0)), start + inputs
        first = first + a * weights[out] + b * weights[out + 2]
        second = second + a * weights[out + 1] + b * weights[out + 3]
    return first, second


@formula
def probability(logit: Lanes) -> Lanes:
    """The logistic function."""
    return F(1) / (F(1) + exp(F(0) - logit))
