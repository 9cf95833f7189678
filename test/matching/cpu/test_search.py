"""The integer search equals its reference exactly."""

import numpy as np
import pytest

from stereo_depth_ros.depth.cells import without_margins
from stereo_depth_ros.matching.cpu.device import Cpu
from stereo_depth_ros.matching.sgm.plan import PRESETS, Plan
from support import reference
from support.kernels import blank_cells, textured_pair

every_preset = pytest.mark.parametrize("preset", PRESETS)


def check(pairs, search, preset, threads=1, **plan_changes):
    """All the pairs go through one searcher, so each but the first meets used memory."""
    cells = blank_cells(pairs[0][0].shape, PRESETS[preset].step, search)
    plan = Plan.of(PRESETS[preset], cells.grid)._replace(**plan_changes)
    searcher = Cpu(threads).searcher(cells, plan)
    for pair in pairs:
        searcher(*pair)
        found = without_margins(cells.grid, cells.found)
        for plane, expected in enumerate(reference.search(*pair, cells.grid, plan)):
            np.testing.assert_array_equal(found[plane], expected, f"plane {plane} of {cells.grid}")
        assert found.sum() == cells.found.sum(), "the margins must stay zero"
    return cells.grid, plan


@every_preset
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 3), (5, 31), (7, 32), (9, 33), (23, 65), (24, 128)])
def test_odd_and_tiny_sizes(preset, shape):
    check([textured_pair(shape)], range(16), preset)


@every_preset
@pytest.mark.parametrize("count", [32, 48, 64, 112, 256, 272, 512])
def test_ranges_with_winners_at_both_ends(preset, count):
    shape = 2, count + 27
    check([textured_pair(shape, far=shift, near=shift) for shift in (0, count - 1)], range(count), preset)


@every_preset
@pytest.mark.parametrize("first", [-2048, -100, -47, -7, 3, 50, 90, 2048])
def test_negative_and_large_first_disparities(preset, first):
    check([textured_pair((11, 77), far=first + 4, near=first + 9)], range(first, first + 48), preset)


@every_preset
@pytest.mark.parametrize("threads", [1, 3])
def test_the_presets_own_bands(preset, threads):
    height = PRESETS[preset].step * (2 * PRESETS[preset].band_rows + 3) - 1
    grid, plan = check([textured_pair((height, 29))], range(16), preset, threads)
    assert grid.rows > 2 * plan.band_rows


@every_preset
def test_used_memory_leaves_no_trace_whatever_the_images(preset):
    shape, rng = (37, 53), np.random.default_rng(1)
    black, white = np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8)
    stripes = white * (np.arange(shape[1]) // 2 % 2).astype(np.uint8)
    noise = tuple(rng.integers(0, 2, (2, *shape), np.uint8) * 255)
    pairs = [noise, (black, black), (stripes, ~stripes), textured_pair(shape), (white, black), (stripes, stripes)]
    check(pairs, range(-3, 45), preset, band_rows=4, warm_up_rows=2)


@pytest.mark.parametrize("seed", range(30))
def test_random_shapes_ranges_bands_and_penalties(seed):
    rng = np.random.default_rng(seed)
    height, width, first, sixteens, band_rows, warm_up_rows, small_penalty = map(
        int, rng.integers((1, 1, -40, 1, 1, 0, 1), (40, 110, 40, 6, 9, 12, 200))
    )
    pairs = [textured_pair((height, width), seed + i, first + 2, first + 11) for i in (0, 100)]
    plan = {"band_rows": band_rows, "warm_up_rows": warm_up_rows, "small_penalty": small_penalty}
    plan["large_penalties"] = rng.integers(small_penalty, 256, 512).astype(np.uint8)  # large enough to saturate
    check(pairs, range(first, first + 16 * sixteens), list(PRESETS)[seed % len(PRESETS)], 1 + seed % 2, **plan)
