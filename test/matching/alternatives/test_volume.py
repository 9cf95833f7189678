import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.depth.cells import Cells, Grid, without_margins
from stereo_depth_ros.matching.alternatives.costs import COSTS, NEVER, lane_count, prepare
from stereo_depth_ros.matching.alternatives.volume import CHOOSE, KEEP, run_costs
from stereo_depth_ros.matching.cpu.device import Cpu


def windows(image, side):
    return sliding_window_view(np.pad(image, side // 2, "edge"), (side, side))


def census(image):
    rim = np.pad(np.zeros((3, 3), bool), 1, constant_values=True)
    return windows(image, 5)[..., rim] < image[..., None]


def window_cost(name, a, b):
    side = len(a)
    if name == "census":
        return (a != b).sum()
    a, b = a.astype(float), b.astype(float)
    if name == "sad":
        return np.minimum(abs(a - b), 65534 // side**2).sum()
    if name == "ssd":
        return min(side * np.sqrt(np.minimum((a - b) ** 2, 2**24 // side**2).sum()), 65534)
    correlation = ((a - a.mean()) * (b - b.mean())).mean() / np.sqrt((a.var() + 0.25) * (b.var() + 0.25))
    return 24 * side**2 * np.sqrt(1 - correlation)


def slow_volume(name, left, right, search, side):
    height, width = left.shape
    left, right = (census(left), census(right)) if name == "census" else (left, right)
    volume = np.full((height, width, len(search)), COSTS[name].unrelated * side**2, float)
    around = np.arange(side) - side // 2
    for y, x, lane in np.ndindex(volume.shape):
        if 0 <= x - search[lane] < width:
            rows = (y + around).clip(0, height - 1)[:, None]
            a, b = (image[rows, (u + around).clip(0, width - 1)] for image, u in ((left, x), (right, x - search[lane])))
            volume[y, x, lane] = window_cost(name, a, b)
    return volume


def fast_volume(name, left, right, search, side, threads):
    grid = Grid.covering(left.shape, 1, search)
    cells = Cells(grid, np.zeros(planes.FOUND_PLANES * grid.size, np.uint16), np.zeros(0, np.float32))
    pair, volume = (
        prepare(COSTS[name], left, right, search, side),
        np.zeros((*left.shape, lane_count(len(search))), "u2"),
    )
    run_costs(Cpu(threads), COSTS[name], pair, cells, KEEP, volume.ravel())
    run_costs(Cpu(threads), COSTS[name], pair, cells, CHOOSE)
    return volume, without_margins(grid, cells.found)


@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize(
    ("shape", "search", "side", "threads"),
    [((7, 23), range(16), 3, 1), ((9, 14), range(-20, 28), 7, 3), ((3, 30), range(5, 37), 21, 2)],
)
def test_costs_equal_their_definitions(name, shape, search, side, threads):
    left, right = np.random.default_rng(side).integers(0, 256, (2, *shape), np.uint8)
    volume, _ = fast_volume(name, left, right, search, side, threads)
    rounding = 0 if name in ("census", "sad") else 1.5
    np.testing.assert_allclose(volume[..., : len(search)], slow_volume(name, left, right, search, side), 0, rounding)
    assert (volume[..., len(search) :] == NEVER).all()


def test_rows_read_as_they_stream_agree_with_the_volume():
    left, right = np.random.default_rng(0).integers(0, 256, (2, 6, 70), np.uint8)
    volume, found = fast_volume("census", left, right, range(-3, 45), 3, 2)
    for y, x in np.ndindex(left.shape):
        curve, winner = np.pad(volume[y, x, :48], 1, "reflect"), volume[y, x].argmin()
        assert found[planes.WINNER, y, x] == winner
        assert found[planes.COST_BELOW : planes.COST_ABOVE + 1, y, x].tolist() == curve[winner : winner + 3].tolist()
        assert found[planes.RIVAL_COST, y, x] == curve[1:-1][abs(np.arange(48) - winner) > 2].min()
        winners = volume[y].argmin(1)
        claims = [(volume[y, u].min(), winners[u]) for u in range(70) if u - winners[u] == x - winner]
        assert found[planes.RIGHT_WINNER, y, x] == min(claims)[1]
