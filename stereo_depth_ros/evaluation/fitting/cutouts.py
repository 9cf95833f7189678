"""Flat cut-outs before a wall: quick to make in numbers, for the cases that must never go wrong."""

from collections.abc import Callable

import cv2
import numpy as np

_Rng = np.random.Generator
_SHAPE = 160, 352
_WIDE = _SHAPE[0], _SHAPE[1] + 256
_Y, _X = np.indices(_SHAPE, np.float32)

_Outline = Callable[[np.ndarray], np.ndarray]
"""Which pixels a cut-out covers, from their x in the left image."""
Pair = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Left, right and the true disparity."""


def _between(rng: _Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _grain(rng: _Rng) -> np.ndarray:
    grain = cv2.GaussianBlur(rng.standard_normal(_WIDE, np.float32), (0, 0), _between(rng, 0.3, 3.5))
    return np.asarray(rng.uniform(100, 150) + grain * _between(rng, 12, 70) / grain.std(), np.float32)


def _blank(rng: _Rng) -> np.ndarray:
    y, x = np.indices(_WIDE)
    return np.asarray(rng.uniform(30, 270) + x * rng.normal(0, 0.02) + y * rng.normal(0, 0.08), np.float32)


def _stripes(rng: _Rng, period: float) -> np.ndarray:
    phase = 2 * np.pi * (np.arange(_WIDE[1]) + rng.random()) / period
    wave = np.tanh(rng.choice([1, 4, 300]) * (np.sin(phase) + rng.uniform(-0.8, 0.8) * rng.integers(2)))
    return np.tile(128 + rng.uniform(15, 110) * wave, (_WIDE[0], 1)).astype(np.float32)


def _panel(rng: _Rng) -> _Outline:
    centre, half_width, half_height = rng.uniform(140, 240), rng.uniform(30, 130), rng.uniform(30, 90)
    return lambda x: (abs(x - centre) < half_width) & (abs(_Y - 80) < half_height)


def _photograph(
    rng: _Rng, wall: np.ndarray, front: np.ndarray, outline: _Outline, disparity: float, behind: float | None = None
) -> Pair:
    behind = rng.uniform(0, min(0.7 * disparity, 30)) if behind is None else behind
    if rng.random() < 0.5:
        disparity, behind = round(disparity), round(behind)
    noise = _between(rng, 0.4, 5) * (rng.random() < 0.75)

    def view(shift: float, wall_shift: float) -> np.ndarray:
        near, far = (
            cv2.remap(layer, _X + by, _Y, cv2.INTER_CUBIC) for layer, by in ((front, shift), (wall, wall_shift))
        )
        image = np.where(outline(_X + shift), near, far) + noise * rng.standard_normal(_SHAPE, np.float32)
        return np.asarray(image.round().clip(0, 255), np.uint8)

    return view(0, 0), view(disparity, behind), np.where(outline(_X), disparity, behind).astype(np.float32)


def fence(rng: _Rng) -> Pair:
    """Stripes that repeat exactly: across the view, as a band, or as a panel, for a search of 64 disparities."""
    half_height = rng.choice([rng.uniform(30, 70), 1e3])
    outline = _panel(rng) if rng.random() < 0.45 else lambda x: abs(_Y - 80) < half_height
    period, disparity = _between(rng, 3, 56), rng.uniform(10, 61)
    period = round(period) if rng.random() < 0.6 else period
    # A wall near one of the bars' aliases lends it support.
    behind = abs(disparity % period + rng.normal(0, 3)) if period < disparity and rng.random() < 0.5 else None
    left, right, truth = _photograph(rng, _grain(rng), _stripes(rng, period), outline, disparity, behind)
    # Where an alias is in range, a right match is luck, and must not teach trust.
    truth = np.where(outline(_X) & (period < max(disparity, 63 - disparity)), np.inf, truth)
    if rng.random() < 0.3:  # learn from the hardest part alone: the left border, where the true match is out of view
        truth[:, 64:] = np.nan
    return left, right, truth


def skyline(rng: _Rng) -> Pair:
    """Textured panels before a blank sky or wall."""
    first, second = _panel(rng), _panel(rng)
    return _photograph(rng, _blank(rng), _grain(rng), lambda x: first(x + 80) | second(x - 110), rng.uniform(6, 61))


def poles(rng: _Rng) -> Pair:
    """Poles 5 to 9 px wide."""
    width, spacing = rng.integers(5, 10), rng.integers(85, 130)
    wall = _grain(rng)
    front = wall[::-1, ::-1].copy() if rng.random() < 0.5 else _grain(rng)
    return _photograph(rng, wall, front, lambda x: (x + 20) % spacing < width, rng.uniform(8, 61))


def too_close(rng: _Rng) -> Pair:
    """A panel nearer than a search of 64 disparities reaches."""
    return _photograph(rng, _grain(rng), _grain(rng), _panel(rng), rng.uniform(66, 200))


def unrelated(rng: _Rng) -> Pair:
    """Two views with nothing in common."""
    left, right = (np.asarray(_grain(rng)[:, : _SHAPE[1]].clip(0, 255), np.uint8) for _ in range(2))
    return left, right, np.full(_SHAPE, np.inf, np.float32)
