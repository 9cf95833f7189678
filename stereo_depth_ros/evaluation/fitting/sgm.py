"""Fitting a preset's three networks, each on what the ones before it leave."""

from collections.abc import Callable, Sequence

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, row_start, value
from ...depth.evidence import own_features
from ...depth.rating import all_features
from ...depth.review import opinion
from ...matching.cpu.device import Cpu
from ...matching.sgm.coefficients import Coefficients
from ...matching.sgm.matcher import Sgm
from ...matching.sgm.plan import PRESETS
from ...settings import Settings
from .examples import Example
from .training import Observations, train

_PIXELS = 3000
_CALIBRATION_PX = 0.15  # the error in disparity that even a well calibrated rig has, and that no image shows
_HIDDEN_UNITS = {"fast": (8, 20, 10), "balanced": (8, 22, 12), "accurate": (12, 32, 24)}

Reader = Callable[[Cells, np.ndarray, np.ndarray], tuple[np.ndarray, tuple[np.ndarray, ...]]]
"""From cells, their indices and their columns to their disparities and a network's features."""


def _readers(preset: str) -> dict[str, Reader]:
    fills = PRESETS[preset].fills
    return {
        "trust": lambda cells, at, column: (value(cells, planes.MEASURED, at), own_features(cells, at, column)),
        "rating": lambda cells, at, column: (value(cells, planes.FILTERED, at), all_features(cells, at, column)),
        "review": lambda cells, at, _: opinion(cells, at, fills),
    }


def observe(example: Example, cells: Cells, read: Reader, *, passed_checks: bool) -> Observations:
    """The features and errors at some random pixels whose match is in view."""
    grid, rng = cells.grid, np.random.default_rng(example.left[0, :8])
    known = np.flatnonzero(~np.isnan(example.disparity))
    y, x = np.divmod(rng.choice(known, int(_PIXELS * example.weight)), grid.width)
    at = row_start(grid, y // grid.step) + x // grid.step
    disparity, features = read(cells, at, x // grid.step)
    disparity = disparity - planes.LIFT
    for slope, position in (planes.SLOPE_X, x), (planes.SLOPE_Y, y):
        disparity = disparity + value(cells, slope, at) * (position % grid.step - (grid.step - 1) / 2)
    used = x - disparity > -grid.step
    if passed_checks:
        used &= value(cells, planes.REJECTION, at) == 0
    error_px = (disparity - example.disparity[y, x] + rng.normal(0, _CALIBRATION_PX, len(x))).astype(np.float32)
    cost = np.where(error_px > 0, *example.costs).astype(np.float32)
    return Observations(
        np.stack(features, 1)[used], np.abs(error_px[used]), cost[used], np.full(used.sum(), example.exact)
    )


def fit_preset(preset: str, examples: Sequence[Example], steps: int) -> Coefficients:
    """Match every example once for each network, and train it."""
    device = Cpu()
    fitted = Coefficients(*np.zeros((3, 2), np.float32))  # no hidden units: no opinion
    for (name, read), units in zip(_readers(preset).items(), _HIDDEN_UNITS[preset], strict=True):
        seen = []
        for example in examples:
            sgm = Sgm(device, example.left.shape, range(example.disparities), Settings(preset=preset), fitted)
            cells = sgm.rate_cells(example.left, example.right)
            checked = name == "review" and not PRESETS[preset].fills
            seen.append(observe(example, cells, read, passed_checks=checked))
        fitted = fitted._replace(**{name: train(seen, units, steps)})
    return fitted
