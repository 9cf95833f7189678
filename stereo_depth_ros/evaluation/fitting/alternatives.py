"""Fitting the one network that rates another matcher's disparities, for one cost and any window."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from ...depth import cells as planes
from ...depth.cells import value, without_margins
from ...matching.alternatives.matcher import Alternative
from ...matching.alternatives.methods import estimated
from ...matching.alternatives.rating import features
from ...matching.cpu.device import Cpu
from ...matching.sgm.matcher import Sgm
from ...settings import Settings
from .examples import Example
from .sgm import observe
from .training import Observations, train

_UNITS = 16
_STRIP_ROWS = 72  # whole images would take an hour
_WINDOWS = 3, 5, 7, 7, 7, 7, 9, 11, 15, 21


def _strip(example: Example, rng: np.random.Generator) -> Example:
    top = rng.integers(max(len(example.left) - _STRIP_ROWS, 0) + 1)
    left, right, disparity = (i[top : top + _STRIP_ROWS] for i in (example.left, example.right, example.disparity))
    return replace(example, left=np.ascontiguousarray(left), right=np.ascontiguousarray(right), disparity=disparity)


def _like_a_network(device: Cpu, count: int, shrink: int, blur_px: float, *pair: np.ndarray) -> np.ndarray:
    """A dense, smooth map. It stands in for networks, since users bring their own."""
    left, right = (cv2.resize(image, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA) for image in pair)
    sgm = Sgm(device, left.shape, range(-(-count // shrink // 16) * 16), Settings(preset="accurate"))
    cells = sgm.rate_cells(left, right)
    disparity = (without_margins(cells.grid, cells.values)[planes.FILTERED] - planes.LIFT) * shrink
    return cv2.GaussianBlur(cv2.resize(disparity, pair[0].shape[::-1]), (0, 0), blur_px)


def _seen(device: Cpu, settings: Settings, example: Example, rng: np.random.Generator) -> Observations:
    settings, method = replace(settings, window_size=rng.choice(_WINDOWS)), None
    if settings.matcher == "onnx":
        shrink, blur_px = int(rng.integers(1, 4)), rng.uniform(0.2, 1.5)
        network = partial(_like_a_network, device, example.disparities, shrink, blur_px)
        method = partial(estimated, network)
    indifferent = np.zeros(2, np.float32)
    matcher = Alternative(device, example.left.shape, range(example.disparities), settings, indifferent, method)
    matcher.match(example.left, example.right)
    rating = matcher.rating
    return observe(
        example,
        rating.cells,
        lambda cells, at, x: (value(cells, planes.FILTERED, at), features(rating, at, x)),
        passed_checks=True,
    )


def fit_alternative(settings: Settings, examples: Sequence[Example], steps: int) -> np.ndarray:
    """Match strips of the examples, a third of them for the slow graph cut, and train on the errors."""
    device, rng = Cpu(1), np.random.default_rng(0)
    strips = [_strip(example, rng) for example in (examples[::3] if settings.matcher == "graph_cut" else examples)]
    seen = [_seen(device, settings, strip, rng) for strip in strips if not np.isnan(strip.disparity).all()]
    return train(seen, _UNITS, steps // 4)  # a small network settles sooner
