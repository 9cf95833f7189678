"""Run every method over a set of scenes."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import StereoError
from ..recordings.datasets import Sample
from .methods import Method
from .metrics import Score, mean_score, score

log = logging.getLogger("stereo_depth_ros")

PICTURED_SCENES = 16
_PREVIEW_WIDTH_PX = 640


@dataclass(frozen=True, eq=False)
class Preview:
    """Small copies of a scene's left image, its truth and each method's disparity, for pictures."""

    left: np.ndarray
    truth: np.ndarray
    disparities: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class SceneResult:
    """Every method's score on one scene."""

    name: str
    disparity_range: int
    scores: dict[str, Score]
    preview: Preview | None


@dataclass(frozen=True, eq=False)
class SetResult:
    """The scenes of one set. Those of a set `by_region` each show a different failure, so their mean says little."""

    name: str
    scenes: list[SceneResult]
    by_region: bool

    @property
    def means(self) -> dict[str, Score]:
        """Each method's mean over the scenes."""
        return {name: mean_score([scene.scores[name] for scene in self.scenes]) for name in self.scenes[0].scores}


def score_set(
    name: str, samples: Iterable[Sample], methods: dict[str, Method], disparity_range: int | None = None
) -> SetResult:
    """Score `samples`, searching `disparity_range` or else the multiple of 64 that holds each one's truth."""
    scenes: list[SceneResult] = []
    by_region = False
    for sample in samples:
        if not sample.visible.any():
            log.warning("%s: %s has no true disparity, and is left out", name, sample.name)
            continue
        log.info("%s: %s", name, sample.name)
        disparities = disparity_range or 64 * int(np.ceil((sample.disparity[sample.visible].max() + 2) / 64))
        estimates = {label: method(sample, disparities) for label, method in methods.items()}
        scores = {label: score(estimate, sample) for label, estimate in estimates.items()}
        preview = None
        if len(scenes) < PICTURED_SCENES:
            small = {label: _shrunk(estimate.disparity) for label, estimate in estimates.items()}
            preview = Preview(_shrunk(sample.left, cv2.INTER_AREA), _shrunk(sample.disparity), small)
        scenes.append(SceneResult(sample.name, disparities, scores, preview))
        by_region |= sample.region is not None
    if not scenes:
        raise StereoError(f"no scene of {name} has any true disparity. Give the data set's training part")
    return SetResult(name, scenes, by_region)


def _shrunk(image: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
    factor = min(_PREVIEW_WIDTH_PX / image.shape[1], 1)
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)
