"""Speckle removal equals a flood fill."""

import numpy as np
import pytest

from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.depth.status import Status
from stereo_depth_ros.matching.cpu.device import Cpu
from support.kernels import blank_cells


def flood_filled(disparity, rejection, most_cells, step_px):
    result, unvisited = rejection.copy(), set(zip(*np.nonzero(rejection == 0), strict=True))
    while unvisited:
        island = [unvisited.pop()]
        for y, x in island:
            for other in (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1):
                if other in unvisited and abs(disparity[other] - disparity[y, x]) <= step_px:
                    unvisited.remove(other)
                    island.append(other)
        if len(island) <= most_cells:
            result[tuple(zip(*island, strict=True))] = Status.SPECKLE
    return result


def check(scenes, most_cells, step_px):
    """The scenes share one despeckler. Returns the last one's rejections."""
    cells = blank_cells(scenes[0][0].shape, 1, range(16))
    despeckle, values = Cpu(1).despeckler(cells, most_cells, step_px), planes.without_margins(cells.grid, cells.values)
    for scene in scenes:
        values[planes.FILTERED], values[planes.REJECTION] = scene
        expected = values.copy()
        expected[planes.REJECTION] = flood_filled(*values[[planes.FILTERED, planes.REJECTION]], most_cells, step_px)
        despeckle()
        np.testing.assert_array_equal(values, expected)
        assert np.count_nonzero(values) == np.count_nonzero(cells.values), "the margins must stay zero"
    return values[planes.REJECTION]


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (17, 32), (31, 45)])
@pytest.mark.parametrize(("most_cells", "step_px"), [(1, 0), (3, 0.5), (10, 1), (200, 2)])
def test_random_islands(shape, most_cells, step_px):
    rng = np.random.default_rng([*shape, most_cells])
    scenes = [
        (planes.LIFT + rng.integers(0, levels, shape) / 2, Status.OCCLUDED * (rng.random(shape) < rejected))
        for levels, rejected in [(1, 0.4), (4, 0.1), (1, 1), (8, 0.2), (14, 0), (1, 0)]
    ]
    check(scenes, most_cells, step_px)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_comb_is_one_island_and_the_limit_is_inclusive(quarter_turns):
    comb = np.zeros((9, 41), bool)
    comb[:, ::2] = comb[-1] = True
    comb = np.rot90(comb, quarter_turns)
    scene = np.full(comb.shape, 7.0), Status.OCCLUDED * ~comb
    assert (check([scene], int(comb.sum()), 1)[comb] == Status.SPECKLE).all()
    assert not check([scene], int(comb.sum()) - 1, 1)[comb].any()
