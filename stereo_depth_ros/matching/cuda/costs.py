"""Census and gradient bytes of both images, and the smoothed cost volume."""

from typing import Any, NamedTuple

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
    multiply_add,
    pick_bytes,
    store,
    summed_distances,
    within,
)
from .volumes import BORDER, NO_CLAIM, Volumes, place, record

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
def _brightness(image: Any, y: int, x: int, taps: Any) -> int:
    levels = 0
    for tap in range(4):
        levels += _pixel(image, y + load(taps, 2 * tap), x + load(taps, 2 * tap + 1))
    return levels >> 2


@formula
def describe_left(data: tuple[Volumes, Any], row: int, column: int) -> None:
    """Write a cell's bytes, brightness, texture and penalties."""
    volumes, image = data
    cells, grid, taps = volumes.cells, volumes.cells.grid, volumes.plan.taps
    y, x, cell = row * grid.step, column * grid.step, row * grid.columns + column
    both, brightness = _described(image, y, x, taps), _brightness(image, y, x, taps)
    down = load(volumes.plan.large_penalties, abs(brightness - _brightness(image, y - grid.step, x, taps)))
    across = load(volumes.plan.large_penalties, 256 + abs(brightness - _brightness(image, y, x - grid.step, taps)))
    store(volumes.left, row * volumes.left.shape[1] + BORDER + column, both)
    store(volumes.jumps, cell, down)
    store(volumes.jumps, cell + volumes.winners.size, across)
    record(cells, planes.BRIGHTNESS, row, column, brightness)
    record(cells, planes.TEXTURE, row, column, least(summed_distances(both >> 32, 128 * EACH_BYTE, 0), 255))


@formula
def _right_index(volumes: Volumes, row: int, quarter: int, offset: int) -> int:
    """Where place `4 * quarter + offset` is."""
    return (4 * row + (offset & 3)) * volumes.right.shape[2] + quarter + (BORDER + (offset >> 2))


@formula
def describe_right(data: tuple[Volumes, Any], row: int, at: int) -> None:
    """Write the bytes of the right cell that starts at a place, and withdraw the last pair's claims on it."""
    volumes, image = data
    grid = volumes.cells.grid
    both = _described(image, row * grid.step, at - place(grid, 0, -grid.first), volumes.plan.taps)
    store(volumes.right, _right_index(volumes, row, 0, at), both)
    store(volumes.claims, row * volumes.claims.shape[1] + at, NO_CLAIM)


class _Tile(NamedTuple):
    """One thread's share of each row."""

    column: int
    word: int
    step: int


@formula
def _doubled_cost(left: int, right: int) -> int:
    """`2 * min(a, cap)` is `a + cap - |a - cap|`, and the GPU sums four distances in one instruction."""
    total = summed_distances(left >> 32, right >> 32, multiply_add(count_bits(left ^ right), 4, 4 * GRADIENT_CAP))
    return total - summed_distances(byte_distances(left >> 32, right >> 32), GRADIENT_CAP * EACH_BYTE, 0)


@formula
def _raw(volumes: Volumes, tile: _Tile, row: int, offset: int) -> int:
    """A word of the costs of the cell `offset` columns into a tile."""
    grid = volumes.cells.grid
    left = load(volumes.left, row * volumes.left.shape[1] + tile.column + (BORDER + offset))
    quarter, doubled, seen = (tile.column * tile.step >> 2) + volumes.words - tile.word, 0, 0
    for byte in range(3, -1, -1):
        right = load(volumes.right, _right_index(volumes, row, quarter, offset * tile.step - 1 - byte))
        doubled = multiply_add(doubled, 256, _doubled_cost(left, right))
        right_x = (tile.column + offset) * tile.step - 4 * tile.word - byte - grid.first
        seen = pick_bytes(mask_below(right_x, grid.width), seen, 0x6540)
    return doubled >> 1 & seen | UNSEEN_COST * EACH_BYTE & ~seen


@formula
def _mean(a: int, b: int) -> int:
    """Byte by byte, rounded up. Costs are below 128, so their sums do not carry."""
    return (a + b + EACH_BYTE & 0xFEFEFEFE) >> 1


@formula
def _means(a: Four, b: Four) -> Four:
    return _mean(a[0], b[0]), _mean(a[1], b[1]), _mean(a[2], b[2]), _mean(a[3], b[3])


@formula
def _raw_or(volumes: Volumes, tile: _Tile, row: int, offset: int, nearest: int) -> int:
    """Beyond the image's edge, the costs of the nearest cell."""
    raw, inside = _raw(volumes, tile, row, offset), mask_below(tile.column + offset, volumes.cells.grid.columns)
    return raw & inside | nearest & ~inside


@formula
def _smoothed_row(volumes: Volumes, tile: _Tile, row: int) -> Four:
    """A word for each of a tile's columns, smoothed along the row."""
    row = within(row, volumes.cells.grid.rows - 1)
    b = _raw(volumes, tile, row, 0)
    a, c = _raw_or(volumes, tile, row, -1, b), _raw_or(volumes, tile, row, 1, b)
    d = _raw_or(volumes, tile, row, 2, c)
    e = _raw_or(volumes, tile, row, 3, d)
    f = _raw_or(volumes, tile, row, 4, e)
    return _means(_means((a, b, c, d), (b, c, d, e)), _means((b, c, d, e), (c, d, e, f)))


@formula
def _fill_tile(volumes: Volumes, tile: _Tile, top: int) -> None:
    grid = volumes.cells.grid
    above = upper_means = (top, top, top, top)  # the two rows above the tile push these out
    for row in range(top - 2, min(top + TILE_ROWS, grid.rows)):
        below = _smoothed_row(volumes, tile, row + 1)
        lower_means = _means(above, below)
        smoothed, cell = _means(upper_means, lower_means), multiply_add(row, grid.columns, tile.column)
        for i in range(TILE_COLUMNS):
            if mask_below(i, grid.columns - tile.column if row >= top else 0):
                store(volumes.costs, multiply_add(cell + i, volumes.words, tile.word), smoothed[i])
        above, upper_means = below, lower_means


@formula
def fill_costs(volumes: Volumes, y: int, x: int) -> None:
    """Write a word of costs for each cell of a tile. `x` counts the words of the tiles in a row."""
    number, word = divmod(x, volumes.words)
    column, top = number * TILE_COLUMNS, y * TILE_ROWS
    # With the step as a constant, the compiler sees which right cells the tile's columns share.
    if volumes.cells.grid.step == 1:
        _fill_tile(volumes, _Tile(column, word, 1), top)
    elif volumes.cells.grid.step == 2:
        _fill_tile(volumes, _Tile(column, word, 2), top)
    else:
        _fill_tile(volumes, _Tile(column, word, 4), top)
