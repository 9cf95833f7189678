"""Any of the other methods as a `Matcher`, with the checks that census SGM has and an uncertainty of its own."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, Grid
from ...depth.filters import Spread, spread_context
from ...depth.lanes import F
from ...depth.pixels import Match, expand
from ...depth.rating import Checks, screen
from ...depth.status import Status
from ...settings import Settings
from ..cpu.device import Cpu
from .costs import COSTS, prepare
from .methods import METHODS, Bench, Method
from .rating import SHARED_PLANES, Rating, gather, rate_map, shipped

_NEAR_PX, _WIDE_PX = 2, 7
_NO_UNIQUENESS = F("nan")  # fails no comparison


class Alternative:
    """For images of one shape, and one caller at a time. Fitting gives its own `weights` and `method`."""

    def __init__(
        self,
        device: Cpu,
        shape: tuple[int, int],
        search: range,
        settings: Settings,
        weights: np.ndarray | None = None,
        method: Callable[[Bench], Method] | None = None,
    ) -> None:
        grid, cost, window = Grid.covering(shape, 1, search), COSTS[settings.cost], settings.window_size
        cells = Cells.blank(grid)
        self._bench = Bench(device, cells, settings)
        self._method = (method or METHODS[settings.matcher])(self._bench)
        weights = shipped(settings.matcher, settings.cost) if weights is None else weights
        self.rating = Rating(cells, weights, window, F(1 / (cost.unrelated * window**2)))
        self._prepare = partial(prepare, cost, search=search, window=window)
        self._each = partial(device.each, shape)
        # A smooth result may rightly go against a pixel's own costs, so only a ratio that was asked for applies.
        uniqueness = F(settings.uniqueness_ratio / 100) if settings.uniqueness_ratio else _NO_UNIQUENESS
        self._checks = Checks(
            cells, uniqueness, F(np.inf if settings.disp12_max_diff < 0 else settings.disp12_max_diff)
        )
        self._endings = [self._rate]
        if settings.speckle_size:
            self._endings.append(device.despeckler(cells, settings.speckle_size, settings.speckle_range))

    def match(self, left: np.ndarray, right: np.ndarray) -> Match:
        """The disparities of a rectified pair of 8-bit images."""
        bench = self._bench
        bench.found[planes.BRIGHTNESS] = left
        missing = self._method(left, right, self._prepare(left, right))
        self._each((gather, self.rating), (screen, self._checks))
        if missing is not None:
            bench.values[planes.REJECTION][missing] = Status.LOW_CONFIDENCE
        bench.device.together(*self._endings)
        match = Match.empty(bench.device, left.shape)
        self._each((expand, (bench.cells, match)))
        return match

    def _rate(self) -> None:
        cells = self.rating.cells
        self._each((spread_context, Spread(cells, planes.LOCAL, planes.NEAR, SHARED_PLANES, _NEAR_PX)))
        wide = Spread(cells, planes.NEAR, planes.WIDE, SHARED_PLANES, _WIDE_PX)
        self._each((spread_context, wide), (rate_map, self.rating))
