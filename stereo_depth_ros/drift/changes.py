"""Whether the own fits of a run of pairs stand still, follow a line, or step."""

from collections.abc import Sequence

import numpy as np

from .model import LEAN_Y
from .residuals import Residuals

_MIN_PAIRS = 8
# A slope is faded in over this range of significance, so that the estimate never jumps with it.
_TREND_SIGMAS = 3.5, 7.0
_STEP_SIGMAS = 6.0


def belief_in_trend(pairs: Sequence[Residuals], ages: np.ndarray) -> np.ndarray:
    """From 0 to 1 for the turns and the scale: how clearly they lie on a sloping line."""
    if len(pairs) < _MIN_PAIRS:
        return np.zeros(LEAN_Y)
    values, weights, time, slope = _line(pairs, ages)
    leverage, squares = (weights * time**2).sum(axis=0), weights * (values - slope * time) ** 2
    # The classical variance trusts the weights and the sandwich trusts the few outermost pairs: take the larger.
    variance = np.maximum(squares.sum(axis=0), len(pairs) * (weights * time**2 * squares).sum(axis=0) / leverage)
    sigmas = abs(slope) * np.sqrt(leverage * (len(pairs) - 6) / (variance + 1e-30))
    return np.interp(sigmas, _TREND_SIGMAS, (0, 1))


def pairs_before_step(pairs: Sequence[Residuals], ages: np.ndarray, least_step: np.ndarray, least_after: int) -> int:
    """How many of the pairs precede a step that is too small to tell in one pair; 0 if a line fits as well."""
    if len(pairs) < _MIN_PAIRS:
        return 0
    values, weights, time, slope = _line(pairs, ages)
    share, moment = (np.cumsum(terms, axis=0)[:-least_after] for terms in (weights, weights * values))
    step = moment / (share * (1 - share))
    by_step, by_line = step * moment, slope**2 * (weights * time**2).sum(axis=0)
    noise = ((weights * values**2).sum(axis=0) - by_step) / (len(pairs) - 6)
    clear = (abs(step) > least_step[:LEAN_Y]) & (by_step > np.maximum(_STEP_SIGMAS**2 * noise, by_line + 4 * noise))
    return int((clear * by_step / (noise + 1e-30)).max(axis=1).argmax()) + 1 if clear.any() else 0


def _line(pairs: Sequence[Residuals], ages: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Values, weights that sum to 1, and times, about their weighted means; then the slopes."""
    values, weights = np.array([p.drift[:LEAN_Y] for p in pairs]), 1 / np.array([p.variance[:LEAN_Y] for p in pairs])
    weights /= weights.sum(axis=0)
    time, values = ages[:, None] - ages @ weights, values - (weights * values).sum(axis=0)
    return values, weights, time, (weights * time * values).sum(axis=0) / (weights * time**2).sum(axis=0)
