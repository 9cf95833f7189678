"""Planted overruns, which prove that NUMBA_BOUNDSCHECK=1 sees vector accesses. test_builds.py runs this file."""

import numba
import numpy as np
import pytest

from stereo_depth_ros.depth.filters import Smoothing, smooth
from stereo_depth_ros.depth.lanes import put
from stereo_depth_ros.matching.cpu.device import Cpu
from stereo_depth_ros.matching.cpu.scratch import Scratch
from stereo_depth_ros.matching.cpu.search import search_band
from stereo_depth_ros.matching.cpu.vectors import LANES, load, span, store
from stereo_depth_ros.matching.sgm.plan import PRESETS, Plan
from support.kernels import blank_cells, textured_pair


@numba.njit
def access(array, vector_from, vector_to, one_from, one_to):
    put(array, span(vector_to), load(array, span(vector_from)))
    store(array, one_to, load(array, one_from))


@pytest.mark.parametrize(("which", "last"), list(enumerate([100 - LANES, 100 - LANES, 99, 99])))
def test_one_element_past_either_end(which, last):
    array = np.zeros(200, np.uint8)[50:150]
    at = np.eye(4, dtype=int)[which]
    access(array, *at * last)
    for index in -1, last + 1:
        with pytest.raises(IndexError):
            access(array, *at * index)


@pytest.mark.parametrize("name", [name for name in Scratch._fields if name not in ("columns", "lanes", "row", "line")])
def test_the_search_notices_each_array_that_is_too_short(name):
    cells = blank_cells((24, 70), 2, range(64))
    plan = Plan.of(PRESETS["balanced"], cells.grid)
    scratch = Scratch.allocate(cells.grid, plan)
    with pytest.raises(IndexError):
        search_band(*textured_pair((24, 70)), cells, plan, scratch._replace(**{name: getattr(scratch, name)[:8]}), 0)


def test_a_formula_notices_planes_that_are_too_short():
    cells = blank_cells((8, 8), 1, range(16))
    short = cells._replace(values=cells.values[: 3 * cells.grid.size])
    with pytest.raises(IndexError):
        Cpu(1).each((8, 8), (smooth, Smoothing(short, 0, 2, 1, np.float32(1))))
