"""The methods by name. Each sets itself up on a `Bench`, and then fills its cells from one pair after another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, without_margins
from ...errors import StereoError
from ...settings import MAX_DISPARITY_RANGE, Settings
from ..cpu.device import Cpu
from . import messages, sparse
from .both_ways import Estimator, both_ways
from .costs import COSTS, Pair, lane_count
from .curves import read_volume
from .energy import Problem, Solution
from .rating import refine
from .volume import CHOOSE, KEEP, READ, in_shares, run_costs

MAX_VOLUME_BYTES = 2_000_000_000
"""The most that an optimiser's volumes may take together."""

Method = Callable[[np.ndarray, np.ndarray, Pair], np.ndarray | None]
"""Takes both images, plain and prepared. Fills `found` and MEASURED, and returns any pixels that have no answer."""


@dataclass(frozen=True)
class Bench:
    """What a method works with."""

    device: Cpu
    cells: Cells
    settings: Settings

    @cached_property
    def found(self) -> np.ndarray:
        """The planes of `cells.found`, as images."""
        return without_margins(self.cells.grid, self.cells.found)

    @cached_property
    def values(self) -> np.ndarray:
        """The planes of `cells.values`, as images."""
        return without_margins(self.cells.grid, self.cells.values)

    def run_costs(self, pair: Pair, use: int, *volume: np.ndarray) -> None:
        """Work out the costs that the settings name."""
        run_costs(self.device, COSTS[self.settings.cost], pair, self.cells, use, *volume)

    def refine(self) -> None:
        """Take the disparities from the winners."""
        self.device.each(self.found.shape[1:], (refine, self.cells))

    def adopt(self, pair: Pair, disparity: np.ndarray) -> np.ndarray:
        """Take a finished map, counted from the first disparity, and read its costs. Returns where it is of no use."""
        last = self.cells.grid.disparities - 1
        usable = (disparity > -1) & (disparity < last + 1)
        disparity = np.where(usable, disparity, 0)
        self.found[planes.WINNER] = np.rint(disparity).clip(0, last)
        self.values[planes.MEASURED] = disparity + planes.LIFT
        self.run_costs(pair, READ)
        return ~usable


def _block(bench: Bench) -> Method:
    def run(left: np.ndarray, right: np.ndarray, pair: Pair) -> None:
        bench.run_costs(pair, CHOOSE)
        bench.refine()

    return run


def _optimiser(solve: Callable[[Cpu, Problem, np.ndarray], Solution], ways: int, bench: Bench) -> Method:
    """A method over the volume of costs, with a volume of messages for each of its `ways`."""
    grid, settings, lanes = bench.cells.grid, bench.settings, lane_count(bench.cells.grid.disparities)
    size = grid.height * grid.width * lanes
    if (needed := 2 * size * (1 + ways)) > MAX_VOLUME_BYTES:
        raise StereoError(
            f"{settings.matcher} with {settings.cost} needs {needed / 1e9:.1f} GB for {grid.width}x{grid.height} "
            f"pixels and {grid.disparities} disparities, and the limit is {MAX_VOLUME_BYTES / 1e9:g} GB. "
            "Lower scale or disparity_range, or use block, or sgm with census"
        )
    costs, room = np.empty(size, np.uint16), np.empty(ways * size, np.uint16)
    weight = COSTS[settings.cost].smoothness * settings.window_size

    def run(left: np.ndarray, right: np.ndarray, pair: Pair) -> None:
        bench.run_costs(pair, KEEP, costs)
        totals, labels = solve(bench.device, Problem.of(costs, left, weight, grid.disparities), room)
        if labels is not None:
            bench.found[planes.WINNER] = labels
        in_shares(bench.device, grid.height, read_volume, bench.cells, costs, totals, lanes, labels is None)
        bench.refine()

    return run


def _sparse(bench: Bench) -> Method:
    block = _block(bench)

    def run(left: np.ndarray, right: np.ndarray, pair: Pair) -> np.ndarray:
        block(left, right, pair)
        disparity = bench.values[planes.MEASURED] - np.float32(planes.LIFT)
        return bench.adopt(pair, sparse.interpolated(sparse.matched_corners(left, bench.found, disparity), disparity))

    return run


def estimated(estimate: Estimator, bench: Bench) -> Method:
    """The method around anything that turns two images into a disparity map."""

    def run(left: np.ndarray, right: np.ndarray, pair: Pair) -> np.ndarray:
        disparity, difference = both_ways(estimate, left, right, bench.cells.grid.first)
        missing = bench.adopt(pair, disparity)
        difference = np.fmin(np.rint(difference), 2 * MAX_DISPARITY_RANGE)
        bench.found[planes.RIGHT_WINNER] = bench.found[planes.WINNER] + difference
        return missing

    return run


def _optional(module: str, library: str, bench: Bench) -> Any:
    try:
        return import_module(f"{__package__}.{module}")
    except ImportError as error:
        raise StereoError(
            f"the {bench.settings.matcher} matcher needs {library} ({error}). Install it with: pip install {library}"
        ) from error


def _graph_cut(bench: Bench) -> Method:
    return _optimiser(_optional("graph_cut", "ortools", bench).graph_cut, 4, bench)


def _onnx(bench: Bench) -> Method:
    return estimated(_optional("learned", "onnxruntime", bench).load_network(bench.settings), bench)


METHODS: dict[str, Callable[[Bench], Method]] = {
    "sgm": partial(_optimiser, messages.semi_global, 4),
    "block": _block,
    "scanline": partial(_optimiser, messages.scanline, 2),
    "belief_propagation": partial(_optimiser, messages.belief_propagation, 4),
    "graph_cut": _graph_cut,
    "sparse": _sparse,
    "onnx": _onnx,
}
