"""Fitting a preset's two networks. The first steers the filters, whose results the second reads."""

from collections.abc import Callable, Sequence

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, row_start, value
from ...depth.evidence import own_features
from ...depth.rating import all_features
from ...matching.cpu.device import Cpu
from ...matching.sgm.coefficients import Coefficients
from ...matching.sgm.matcher import Sgm
from ...settings import Settings
from .examples import Example
from .training import Observations, train

_PIXELS = 3000
_TRUST_UNITS = 8
_RATING_UNITS = {"fast": 16, "balanced": 20, "accurate": 32}


def _observe(
    example: Example, cells: Cells, plane: int, features: Callable[..., tuple[np.ndarray, ...]]
) -> Observations:
    """The features at some random pixels whose match is in view, and the errors of a plane of disparities."""
    grid, rng = cells.grid, np.random.default_rng(example.left[0, :8])
    known = np.flatnonzero(~np.isnan(example.disparity))
    y, x = np.divmod(rng.choice(known, int(_PIXELS * example.weight)), grid.width)
    at = row_start(grid, y // grid.step) + x // grid.step
    disparity = value(cells, plane, at) - planes.LIFT
    for slope, position in (planes.SLOPE_X, x), (planes.SLOPE_Y, y):
        disparity += value(cells, slope, at) * (position % grid.step - (grid.step - 1) / 2)
    used = x - disparity > -grid.step
    if plane == planes.FILTERED:
        used &= value(cells, planes.REJECTION, at) == 0
    error_px = np.abs(disparity - example.disparity[y, x]).astype(np.float32)
    table = np.stack(features(cells, at, x // grid.step), 1)
    return Observations(table[used], error_px[used], np.full(used.sum(), example.exact))


def fit_preset(preset: str, examples: Sequence[Example], steps: int) -> Coefficients:
    """Match every example twice, and train one network each time."""
    device, settings, indifferent = Cpu(), Settings(preset=preset), np.zeros(2, np.float32)

    def observe(trust: np.ndarray, plane: int, features: Callable[..., tuple[np.ndarray, ...]]) -> Observations:
        seen = []
        for example in examples:
            sgm = Sgm(
                device, example.left.shape, range(example.disparities), settings, Coefficients(trust, indifferent)
            )
            seen.append(_observe(example, sgm.rate_cells(example.left, example.right), plane, features))
        return Observations(*map(np.concatenate, zip(*seen, strict=True)))

    trust = train(observe(indifferent, planes.MEASURED, own_features), _TRUST_UNITS, steps // 4)
    return Coefficients(trust, train(observe(trust, planes.FILTERED, all_features), _RATING_UNITS[preset], steps))
