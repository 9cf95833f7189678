"""Census SGM, from two images to a rated disparity for each cell and each pixel."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, Grid
from ...depth.device import Job
from ...depth.evidence import Weighing, measure
from ...depth.filters import Smoothing, Spread, smooth, spread_context
from ...depth.lanes import F
from ...depth.pixels import Match, expand
from ...depth.rating import Checks, rate, screen
from ...depth.review import Review, review
from ...settings import Settings
from .coefficients import Coefficients, shipped
from .device import SgmDevice
from .plan import PRESETS, Plan, Preset


class Sgm:
    """The default `Matcher`, for images of one shape. It reuses its memory, so it serves one caller at a time."""

    def __init__(
        self,
        device: SgmDevice,
        shape: tuple[int, int],
        search: range,
        settings: Settings,
        coefficients: Coefficients | None = None,
    ) -> None:
        preset = PRESETS[settings.preset]
        grid, found, values = Cells.blank(Grid.covering(shape, preset.step, search))
        self.device, self.cells = device, Cells(grid, device.upload(found), device.upload(values))
        weights = Coefficients(*map(device.upload, coefficients or shipped(settings.preset)))
        self._each = partial(device.each, (grid.rows, grid.columns))
        self._search = device.searcher(self.cells, Plan.of(preset, grid))
        self._rounds: list[list[Job]] = [[(measure, Weighing(self.cells, weights.trust))]]
        self._rounds += _filter_rounds(self.cells, preset, settings)
        self._endings: list[Callable[[], None]] = [partial(self._each, (rate, Weighing(self.cells, weights.rating)))]
        self._review = review, Review(self.cells, weights.review, preset.fills)
        if most_cells := settings.speckle_size // preset.step**2:
            self._endings.insert(0, device.despeckler(self.cells, most_cells, settings.speckle_range))

    def rate_cells(self, left: Any, right: Any) -> Cells:
        """Search, filter and rate. The result lasts until the next call."""
        self._search(left, right)
        for jobs in self._rounds:
            self._each(*jobs)
        self.device.together(*self._endings)
        return self.cells

    def match(self, left: Any, right: Any) -> Match:
        """The disparities of a rectified pair of 8-bit images on the device."""
        cells, match = self.rate_cells(left, right), Match.empty(self.device, left.shape)
        self._each(self._review)
        self.device.each(left.shape, (expand, (cells, match)))
        return match


def _filter_rounds(cells: Cells, preset: Preset, settings: Settings) -> list[list[Job]]:
    """The preset's filters, with the jobs that can share their rounds, since each round makes threads wait."""
    rounds: list[list[Job]] = []
    source = planes.MEASURED
    for number, (reach, tolerance_px) in enumerate(preset.smoothing.items()):
        target = planes.FILTERED if (len(preset.smoothing) - number) % 2 else planes.SPARE
        rounds.append([(smooth, Smoothing(cells, source, target, reach, F(tolerance_px)))])
        source = target
    levels = pairwise((planes.LOCAL, planes.NEAR, planes.WIDE, planes.VAST))
    for jobs, (source, target), reach in zip(rounds, levels, preset.context_reaches, strict=False):
        jobs.append((spread_context, Spread(cells, source, target, planes.CONTEXT_PLANES, reach)))
    disp12_max_diff = settings.disp12_max_diff if settings.disp12_max_diff >= 0 else np.inf
    rounds[-1].append((screen, Checks(cells, F(settings.uniqueness_ratio / 100), F(disp12_max_diff))))
    return rounds
