"""From cells to pixels, and from a matcher's pixels to those that are published."""

from typing import Any, NamedTuple

import numpy as np

from . import cells as planes
from .cells import Cells, row_start
from .device import Device
from .lanes import F, Lanes, floor, formula, get, get_coarse, put, ramp, where
from .status import Status

NAN = F("nan")


class Match(NamedTuple):
    """Four images on a device. Disparity is NaN where there is none.

    From a matcher, `status` is the reason to give if the pixel is not published; `judge` writes the final one.
    """

    disparity: Any
    confidence: Any
    sigma_d: Any
    status: Any

    @classmethod
    def empty(cls, device: Device, shape: tuple[int, ...]) -> "Match":
        """New images, not yet written."""
        return cls(*(device.empty(shape, dtype) for dtype in (np.float32, np.float32, np.float32, np.uint8)))


@formula
def of_cell(cells: Cells, plane: int, y: int, x: Lanes, step: int) -> Lanes:
    """The value of the cell that covers a pixel, where cells are `step` pixels a side."""
    return get_coarse(cells.values, plane * cells.grid.size + row_start(cells.grid, y // step), x, step)


@formula
def reject(match: Match, at: Any, condition: Lanes, reason: Lanes) -> None:
    """Take the disparity away where the condition holds."""
    put(match.disparity, at, where(condition, NAN, get(match.disparity, at)))
    put(match.status, at, where(condition, reason, get(match.status, at)))


@formula
def expand(data: tuple[Cells, Match], y: int, x: Lanes) -> None:
    """Give a pixel its cell's values, following the surface's slant from the cell's centre."""
    cells, match = data
    grid, step, at = cells.grid, cells.grid.step, (y, x)
    centre, u = F(0.5) * F(step - 1), ramp(x)
    disparity = of_cell(cells, planes.FILTERED, y, x, step) + F(grid.first - planes.LIFT)
    disparity += of_cell(cells, planes.SLOPE_X, y, x, step) * (u - floor(u * (F(1) / F(step))) * F(step) - centre)
    disparity += of_cell(cells, planes.SLOPE_Y, y, x, step) * (F(y % step) - centre)
    put(match.confidence, at, of_cell(cells, planes.CONFIDENCE, y, x, step))
    put(match.sigma_d, at, of_cell(cells, planes.SIGMA, y, x, step))
    # `of_cell` branches, and NEON code takes apart a comparison's result that lives across a branch.
    rejection, doubt = of_cell(cells, planes.REJECTION, y, x, step), of_cell(cells, planes.DOUBT, y, x, step)
    unseen = (u - disparity < F(-0.5)) | (u - disparity > F(grid.width - 0.5))
    explained = (rejection > F(0)) & (doubt != F(Status.NO_TEXTURE.value))
    put(match.disparity, at, where(unseen | (rejection > F(0)), NAN, disparity))
    put(match.status, at, where(unseen, F(Status.OUT_OF_VIEW.value), where(explained, rejection, doubt)))


class Limits(NamedTuple):
    """What may be published, in pixels of disparity beyond that of infinity."""

    infinity: F
    min_confidence: F
    far: F  # of max_depth_m, or -inf
    max_sigma: F  # max_sigma_z_m / (f B), or inf


_SURELY_FAR = 0.8  # +inf clears costmaps, so it needs this confidence whatever min_confidence says


@formula
def judge(data: tuple[Limits, Match, Match], y: int, x: Lanes) -> None:
    """Keep the matches that are within the limits, and say of each other pixel why not."""
    limits, match, result = data
    at = (y, x)
    disparity, confidence, sigma = get(match.disparity, at), get(match.confidence, at), get(match.sigma_d, at)
    shift = disparity - limits.infinity
    beyond = shift < limits.far
    # A match well beyond infinity is a fault of the match or of the calibration, not a far point.
    surely_beyond = beyond & (confidence >= F(_SURELY_FAR)) & (shift > F(-1)) & (sigma < limits.far + F(1) - shift)
    imprecise = beyond | (sigma > limits.max_sigma * shift * shift)
    status = where(imprecise, F(Status.IMPRECISE.value), where(shift > F(0), F(0), F(Status.AT_INFINITY.value)))
    status = where(surely_beyond, F(Status.TOO_FAR.value), status)
    confident = (disparity == disparity) & (confidence >= limits.min_confidence)
    kept, reason = confident & (status != F(Status.IMPRECISE.value)), get(match.status, at)
    published = (reason == F(0)) | (reason == F(Status.TOO_FAR.value)) | (reason == F(Status.AT_INFINITY.value))
    put(result.disparity, at, where(kept, disparity, NAN))
    put(result.confidence, at, where(kept, confidence, F(0)))
    put(result.sigma_d, at, where(kept, sigma, NAN))
    put(result.status, at, where(confident, status, where(published, F(Status.LOW_CONFIDENCE.value), reason)))
