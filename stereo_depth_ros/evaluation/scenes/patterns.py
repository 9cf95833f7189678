"""The textures of generated scenes: square tiles that repeat without a seam."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

TILE = 512
_PERIOD = 32
_ROW, _COLUMN = np.ogrid[:TILE, :TILE]


def _noise(rng: np.random.Generator, slope: float) -> np.ndarray:
    """Noise whose amplitude falls with frequency to the power `slope`. Photographs have about 1."""
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE))
    return np.fft.irfft2(np.fft.rfft2(rng.normal(size=(TILE, TILE))) / np.maximum(frequency, 4 / TILE) ** slope)


def _patches(rng: np.random.Generator) -> np.ndarray:
    """Flat discs and oblongs of all sizes that hide each other, which gives the sharp edges of man-made things."""
    tile = np.full((TILE, TILE), 128, np.uint8)
    count = 2500
    radii = np.sort(np.minimum(3 / np.sqrt(rng.random(count)), 90).astype(int))[::-1]
    for radius, (x, y, grey) in zip(
        radii.tolist(), rng.integers(0, (TILE, TILE, 256), (count, 3)).tolist(), strict=True
    ):
        if grey % 2:
            cv2.circle(tile, (x, y), radius, (grey,), -1)
        else:
            cv2.rectangle(tile, (x - radius, y - radius // 2), (x + radius, y + radius // 2), (grey,), -1)
    return tile


def _bricks(rng: np.random.Generator) -> np.ndarray:
    course = _ROW // (_PERIOD // 2)
    return (_ROW % (_PERIOD // 2) < 2) | ((_COLUMN + course % 2 * _PERIOD // 2) % _PERIOD < 3)


# Each pattern's maker, and the texels in one of its features: a grain of noise, or a period.
_MAKERS: dict[str, tuple[Callable[[np.random.Generator], np.ndarray], int]] = {
    "white": (partial(_noise, slope=0.0), 1),
    "fine": (partial(_noise, slope=0.6), 1),
    "natural": (partial(_noise, slope=1.0), 1),
    "smooth": (partial(_noise, slope=1.7), 1),
    "patches": (_patches, 1),
    "dots": (lambda rng: rng.random((TILE, TILE)) < 0.07, 1),
    "leaves": (lambda rng: _noise(rng, 1.5) > 0, 1),
    "stripes": (lambda _: _COLUMN % _PERIOD < _PERIOD // 2, _PERIOD),
    "bars": (lambda _: _COLUMN % _PERIOD < _PERIOD // 4, _PERIOD),
    "waves": (lambda _: np.sin(2 * np.pi * _COLUMN / _PERIOD), _PERIOD),
    "grid": (lambda _: (_COLUMN % _PERIOD < 6) | (_ROW % _PERIOD < 6), _PERIOD),
    "checks": (lambda _: (_COLUMN % _PERIOD < _PERIOD // 2) ^ (_ROW % _PERIOD < _PERIOD // 2), _PERIOD),
    "bricks": (_bricks, _PERIOD),
}


@dataclass(frozen=True)
class Pattern:
    """Where a pattern is in the stack of tables, and what scales it."""

    index: int
    feature_texels: int
    mean: float
    deviation: float


@cache
def pattern_bank() -> tuple[dict[str, Pattern], np.ndarray]:
    """The patterns by name, and their summed-area tables, which give the mean over any pixel's footprint."""
    patterns, tables = {}, np.zeros((len(_MAKERS), TILE + 1, TILE + 1))
    for index, (name, (make, feature_texels)) in enumerate(_MAKERS.items()):
        tile = np.broadcast_to(make(np.random.default_rng(index)), (TILE, TILE)).astype(float)
        tables[index, 1:, 1:] = tile.cumsum(0).cumsum(1)
        patterns[name] = Pattern(index, feature_texels, tile.mean(), tile.std())
    return patterns, tables
