"""The GPU's versions of what the CPU leaves to OpenCV."""

from typing import Any

from ...depth.lanes import F, floor, formula, get, put
from .instructions import load, store, within

_BINOMIAL = (1, 4, 6, 4, 1)
_TO_NEAREST = F(1 << 23)  # a float32 this large has no fraction, so adding it rounds, with ties to even
TIES_UP = F(1 / 2048)
"""The bias that rounds as OpenCV does in fixed point, where a level is a multiple of 1/1024."""


@formula
def transpose(data: tuple[Any, Any], y: int, x: int) -> None:
    """Write a pixel of the second image from the first."""
    put(data[1], (y, x), get(data[0], (x, y)))


@formula
def _reflected(index: int, length: int) -> int:
    return within(min(abs(index), 2 * length - 2 - abs(index)), length - 1)


@formula
def halve(data: tuple[Any, Any], y: int, x: int) -> None:
    """A pixel of `cv2.pyrDown`, exactly."""
    image, half = data
    height, width = image.shape
    total = 128
    for i in range(5):
        start = _reflected(2 * y + i - 2, height) * width
        for j in range(5):
            total += _BINOMIAL[i] * _BINOMIAL[j] * load(image, start + _reflected(2 * x + j - 2, width))
    store(half, y * half.shape[1] + x, total >> 8)


@formula
def _between(a: F, b: F, share: F) -> F:
    return a + share * (b - a)


@formula
def remap(data: tuple[Any, Any, Any, F, Any], y: int, x: int) -> None:
    """A pixel of a bilinear `cv2.remap` of bytes, with maps that stay inside the image. `bias` breaks ties."""
    image, map_x, map_y, bias, rectified = data
    u, v = get(map_x, (y, x)), get(map_y, (y, x))
    left, top = int(u), int(v)
    right, bottom = min(left + 1, image.shape[1] - 1), min(top + 1, image.shape[0] - 1)
    upper = _between(get(image, (top, left)), get(image, (top, right)), u - floor(u))
    lower = _between(get(image, (bottom, left)), get(image, (bottom, right)), u - floor(u))
    put(rectified, (y, x), _between(upper, lower, v - floor(v)) + bias + _TO_NEAREST - _TO_NEAREST)
