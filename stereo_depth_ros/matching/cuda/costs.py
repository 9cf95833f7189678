"""Census and gradient bytes of both images, and the smoothed cost volume."""

from typing import Any

from ...depth import cells as planes
from ...depth.lanes import formula
from ..sgm.plan import CENSUS, GRADIENT_CAP, UNSEEN_COST
from .instructions import (
    EACH_BYTE,
    byte_distances,
    count_bits,
    least,
    load,
    mask_below,
    store,
    summed_distances,
    within,
)
from .volumes import Volumes, mean, place, record

TILE_ROWS, TILE_COLUMNS = 8, 4
"""The cells for which a thread works out one word of costs. Smoothing needs a border, which a larger tile shares."""

_CENSUS = tuple(tuple((int(dy), int(dx)) for dy, dx in tap) for tap in CENSUS)
Four = tuple[int, int, int, int]


@formula
def _pixel(image: Any, y: int, x: int) -> int:
    height, width = image.shape
    return load(image, within(y, height - 1) * width + within(x, width - 1))


@formula
def _tap(image: Any, y: int, x: int, neighbours: Any) -> int:
    """The census byte, and 32 bits above it the gradient's."""
    centre, census = _pixel(image, y, x), 0
    for dy, dx in neighbours:
        census = 2 * census + (_pixel(image, y + dy, x + dx) < centre)
    sobel = 0
    for dy, weight in ((-1, 1), (0, 2), (1, 1)):
        sobel += weight * (_pixel(image, y + dy, x + 1) - _pixel(image, y + dy, x - 1))
    return census | within((sobel >> 1) + 128, 255) << 32


@formula
def _described(image: Any, y: int, x: int, taps: Any) -> int:
    both = 0
    for tap in range(4):
        both |= _tap(image, y + load(taps, 2 * tap), x + load(taps, 2 * tap + 1), _CENSUS[tap]) << 8 * tap
    return both


@formula
def describe_left(data: tuple[Volumes, Any], row: int, column: int) -> None:
    """Write a cell's bytes, brightness and texture."""
    volumes, image = data
    grid, taps = volumes.cells.grid, volumes.plan.taps
    y, x, cell = row * grid.step, column * grid.step, row * grid.columns + column
    both, levels = _described(image, y, x, taps), 0
    for tap in range(4):
        levels += _pixel(image, y + load(taps, 2 * tap), x + load(taps, 2 * tap + 1))
    store(volumes.left, cell, both)
    store(volumes.brightness, cell, levels >> 2)
    record(volumes.cells, planes.BRIGHTNESS, row, column, levels >> 2)
    record(volumes.cells, planes.TEXTURE, row, column, least(summed_distances(both >> 32, 128 * EACH_BYTE, 0), 255))


@formula
def _right_index(volumes: Volumes, row: int, at: int) -> int:
    return (4 * row + (at & 3)) * volumes.right.shape[2] + (at >> 2)


@formula
def describe_right(data: tuple[Volumes, Any], row: int, at: int) -> None:
    """Write the bytes of the right cell that starts at a place."""
    volumes, image = data
    grid = volumes.cells.grid
    both = _described(image, row * grid.step, at - place(grid, 0, -grid.first), volumes.plan.taps)
    store(volumes.right, _right_index(volumes, row, at), both)


@formula
def _cost(left: int, right: int) -> int:
    """`min(a, cap)` is `(a + cap - |a - cap|) / 2`, and the GPU sums four distances in one instruction."""
    distances = byte_distances(left >> 32, right >> 32)
    doubled = summed_distances(distances, 0, 4 * GRADIENT_CAP)
    doubled -= summed_distances(distances, GRADIENT_CAP * EACH_BYTE, 0)
    return 2 * count_bits(left ^ right) + (doubled >> 1)


@formula
def _raw(volumes: Volumes, row: int, column: int, word: int) -> int:
    """One word of the costs of a cell, or of the nearest one in its row."""
    grid = volumes.cells.grid
    column = within(column, grid.columns - 1)
    left, costs, seen = load(volumes.left, row * grid.columns + column), 0, 0
    for byte in range(4):
        disparity = 4 * word + byte
        right = load(volumes.right, _right_index(volumes, row, place(grid, column, byte)) - word)
        costs += _cost(left, right) << 8 * byte
        seen |= mask_below(column * grid.step - disparity - grid.first, grid.width) & 255 << 8 * byte
    return costs & seen | UNSEEN_COST * EACH_BYTE & ~seen


@formula
def _means(a: Four, b: Four) -> Four:
    return mean(a[0], b[0]), mean(a[1], b[1]), mean(a[2], b[2]), mean(a[3], b[3])


@formula
def _smoothed_row(volumes: Volumes, row: int, column: int, word: int) -> Four:
    """A word for each of a tile's columns, smoothed along the row."""
    row = within(row, volumes.cells.grid.rows - 1)
    a, b, c = (
        _raw(volumes, row, column - 1, word),
        _raw(volumes, row, column, word),
        _raw(volumes, row, column + 1, word),
    )
    d, e = _raw(volumes, row, column + 2, word), _raw(volumes, row, column + 3, word)
    f = _raw(volumes, row, column + 4, word)
    return _means(_means((a, b, c, d), (b, c, d, e)), _means((b, c, d, e), (c, d, e, f)))


@formula
def fill_costs(volumes: Volumes, y: int, x: int) -> None:
    """Write a word of costs for each cell of a tile. `x` counts the words of the tiles in a row."""
    grid = volumes.cells.grid
    tile, word = divmod(x, volumes.words)
    top, column = y * TILE_ROWS, tile * TILE_COLUMNS
    above = upper_means = (word, word, word, word)  # the two rows above the tile push these out
    for row in range(top - 2, min(top + TILE_ROWS, grid.rows)):
        below = _smoothed_row(volumes, row + 1, column, word)
        lower_means = _means(above, below)
        if row >= top:
            smoothed = _means(upper_means, lower_means)
            for i in range(TILE_COLUMNS):
                if column + i < grid.columns:
                    store(volumes.costs, (row * grid.columns + column + i) * volumes.words + word, smoothed[i])
        above, upper_means = below, lower_means
