"""The pairs that models are fitted on: Middlebury and generated scenes, spoiled as a robot's cameras spoil them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ...errors import StereoError
from ...recordings.datasets import Sample, read_dataset
from ..scenes.failures import DISPARITY_RANGE, failure_scene
from ..scenes.variety import random_scene
from . import cutouts

_FIRST_SEED = 1000  # tests and the docs' tables use lower ones
_SPOILED_COPIES = 14
_RANDOM_SCENES = 110
_FAILURES = ("blank_wall", "sky", "bricks", "fence", "railing", "sky", "too_close") * 3
_FENCES = 400
_HAZARDS = {cutouts.skyline: 70, cutouts.too_close: 30, cutouts.unrelated: 12}
_POLES = 50
_DOTTED = 4
_UNRELATED = 10

# What a wrong pixel costs if it is too near, and if too far. A missed obstacle is worse than a thickened one;
# in the scenes where stereo must say that it does not know, every wrong pixel counts heavily.
_EVERYDAY, _HAZARD = (0.3, 2.6), (5.0, 5.0)

_Rng = np.random.Generator


@dataclass(frozen=True, eq=False)
class Example:
    """A rectified pair, to be searched from 0."""

    left: np.ndarray
    right: np.ndarray
    disparity: np.ndarray  # NaN where unknown, inf where no answer can be right
    disparities: int
    weight: float = 1.0  # how many of its pixels to use, relative to other examples
    exact: bool = True
    costs: tuple[float, float] = _EVERYDAY


def _example(sample: Sample) -> Example:
    count = int(-(-(np.nanmax(sample.disparity) + 2) // 64) * 64)
    whole_pixels = bool((np.nan_to_num(sample.disparity) % 1 == 0).all())
    return Example(sample.left, sample.right, sample.disparity, count, exact=not whole_pixels)


def _resized(example: Example, scale: float) -> Example:
    left, right = (cv2.resize(i, None, None, scale, scale, cv2.INTER_AREA) for i in (example.left, example.right))
    disparity = cv2.resize(example.disparity, left.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) * scale
    return replace(example, left=left, right=right, disparity=disparity)


def _misaligned(example: Example, rng: _Rng) -> Example:
    """Move the right image a little up or down, and shear it so that every surface slants as a road does."""
    height, width = example.left.shape
    slant = rng.uniform(0.05, 0.3) * (rng.random() < 0.35)
    warp = np.array([[1, -slant, 0], [rng.normal(0, 0.3) / width, 1, rng.normal(0, 0.3)]])
    right = cv2.warpAffine(example.right, warp, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    disparity = example.disparity + slant * np.arange(height, dtype=np.float32)[:, None]
    return replace(
        example, right=right, disparity=disparity, disparities=example.disparities + int(slant * height) // 32 * 32 + 32
    )


def _reflecting(example: Example, other: Example, rng: _Rng) -> Example:
    """Let patches of the scene mirror another one, as paint and windows do."""
    size = example.left.shape[::-1]
    gloss = cv2.resize(rng.normal(-0.3, 0.6, (5, 7)), size, interpolation=cv2.INTER_CUBIC).clip(0, 0.7)
    shift = np.nan_to_num(example.disparity, nan=float(np.nanmedian(example.disparity)))
    y, x = np.indices(shift.shape, np.float32)
    mirrored = cv2.GaussianBlur(cv2.resize(other.left, size), (0, 0), rng.uniform(0.5, 2))
    shift = cv2.blur(shift, (61, 61))
    right_gloss, right_mirrored = (
        cv2.remap(image, x + shift * np.float32(share), y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        for image, share in ((gloss, 1), (mirrored, rng.uniform(0.3, 0.95)))
    )
    left = example.left + gloss * (mirrored - example.left.astype(float))
    right = example.right + right_gloss * (right_mirrored - example.right.astype(float))
    return replace(example, left=left.astype(np.float32), right=right.astype(np.float32))


def _exposed(example: Example, rng: _Rng) -> Example:
    """Blur, exposure that may clip and that differs between the cameras, and noise."""
    blur_px, gain = rng.uniform(0.4, 1.2) * (rng.random() < 0.4), np.exp(rng.uniform(-1.3, 0.6))
    noise, gamma = np.exp(rng.uniform(-1.2, 1.3)), rng.uniform(0.8, 1.5)

    def capture(image: np.ndarray) -> np.ndarray:
        light = (image.astype(np.float32).clip(0) / 255) ** np.float32(gamma * rng.normal(1, 0.03))
        light = cv2.GaussianBlur(light, (0, 0), blur_px * rng.uniform(0.8, 1.2)) if blur_px else light
        levels = 255 * gain * rng.normal(1, 0.07) * light + noise * rng.standard_normal(image.shape, np.float32)
        return levels.round().clip(0, 255).astype(np.uint8)

    return replace(example, left=capture(example.left), right=capture(example.right))


def _spoiled(example: Example, other: Example, rng: _Rng) -> Example:
    if rng.random() < 0.25:
        example = _resized(example, rng.uniform(0.35, 0.8))
    if rng.random() < 0.3:
        example = _reflecting(example, other, rng)
    example = _exposed(_misaligned(example, rng), rng)
    if rng.random() < 0.1:  # the nearer part of the scene is too close
        example = replace(example, disparities=int(np.nanmedian(example.disparity)) // 16 * 16 + 16)
    return example


def examples(data: Path) -> Iterator[Example]:
    """Every example, always the same ones. `data` holds folders whose names begin with "middlebury"."""
    real = [_example(sample) for folder in sorted(data.glob("middlebury*")) for sample in read_dataset(folder)]
    if not real:
        raise StereoError(f"{data} has no folder whose name begins with middlebury. Download the scenes into one")
    rng = np.random.default_rng(0)

    def any_real() -> Example:
        return real[rng.integers(len(real))]

    for example in real:
        yield replace(example, weight=2)
        yield from (replace(_spoiled(example, any_real(), rng), weight=0.7) for _ in range(_SPOILED_COPIES))
    for number in range(_RANDOM_SCENES):
        example = replace(_example(random_scene(_FIRST_SEED + number)), exact=True)
        yield _spoiled(example, any_real(), rng) if number % 3 == 0 else example
    for number, name in enumerate(_FAILURES):
        sample = failure_scene(name, _FIRST_SEED + number)
        yield Example(sample.left, sample.right, sample.disparity, DISPARITY_RANGE, 1.5, costs=_HAZARD)
    yield from (replace(_example(failure_scene("ir_dots", _FIRST_SEED + seed)), weight=2) for seed in range(_DOTTED))
    yield from (Example(*cutouts.fence(rng), 64, 0.2, costs=(2.0, 2.0)) for _ in range(_FENCES))
    for make, count in _HAZARDS.items():
        yield from (Example(*make(rng), 64, 0.3, costs=_HAZARD) for _ in range(count))
    yield from (Example(*cutouts.poles(rng), 64, 1.5, costs=(0.3, 1.0)) for _ in range(_POLES))
    for _ in range(_UNRELATED):
        left = any_real().left
        right, no_answer = cv2.resize(any_real().right[::-1], left.shape[::-1]), np.full(left.shape, np.inf, np.float32)
        yield Example(left, right, no_answer, 64, 0.7, costs=_HAZARD)
