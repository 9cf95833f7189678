"""The methods that are compared: this package under some settings, and OpenCV's two matchers."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..camera.rig import Rig
from ..depth.status import Status
from ..errors import StereoError
from ..pipeline import StereoDepth
from ..recordings.datasets import Sample
from ..settings import MAX_DISPARITY_RANGE, Settings
from .opencv_chain import opencv_sgbm, padded_disparity

_REPEAT_BELOW_S = 0.2
_SWITCHES = {"true": True, "false": False}


@dataclass(frozen=True, eq=False)
class Estimate:
    """A method's answer, at the size of the truth. OpenCV's have a disparity and a time only."""

    disparity: np.ndarray
    seconds: float
    confidence: np.ndarray | None = None
    sigma_d: np.ndarray | None = None
    too_close: np.ndarray | None = None


Method = Callable[[Sample, int], Estimate]
"""Takes a rectified sample and the number of disparities, from 0, that it needs."""


def opencv_bm(disparities: int) -> Any:
    """OpenCV's block matcher with the settings of stereo_image_proc."""
    matcher = cv2.StereoBM_create(disparities, 15)
    matcher.setSpeckleWindowSize(100)
    matcher.setSpeckleRange(4)
    return matcher


def compared_methods(variants: dict[str, Settings], threads: int) -> dict[str, Method]:
    """This package under each variant, then OpenCV's matchers on `threads`."""
    return {
        **{name: partial(_run_ours, settings) for name, settings in variants.items()},
        "OpenCV SGBM": partial(_run_opencv, opencv_sgbm, threads),
        "OpenCV BM": partial(_run_opencv, opencv_bm, threads),
    }


def variants_of(base: Settings, variants: list[str], fixed: Collection[str] = ()) -> dict[str, Settings]:
    """`base` changed by each variant, which may not touch the `fixed` settings. With no variant, `base` itself."""
    method = f"{base.matcher},{base.cost}"
    names = variants or [base.preset if method == "sgm,census" else method]
    return {name: _varied(base, name, fixed) for name in names}


def _varied(base: Settings, variant: str, fixed: Collection[str]) -> Settings:
    """Apply a list such as "block,sad,window_size=9". A bare word sets the one setting that has it as a choice."""
    declared = {each.name: each for each in Settings.declarations()}
    owners = {choice: each.name for each in declared.values() for choice in each.choices}
    changes: dict[str, Any] = {}
    for part in variant.split(","):
        name, _, text = (word.strip() for word in part.rpartition("="))
        name = name.replace("-", "_") or owners.get(text, "")
        if name in fixed:
            raise StereoError(f"cannot compare {part!r}: every method gets the same {name}. Leave it out")
        if name not in declared:
            raise StereoError(f"cannot compare {part!r}. Write SETTING=VALUE, or one of {', '.join(owners)}")
        try:
            changes[name] = _SWITCHES[text.lower()] if declared[name].kind is bool else declared[name].kind(text)
        except (KeyError, ValueError):
            changes[name] = text  # Settings says what it expects instead
    return replace(base, **changes)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The first result, and the best time of three if the work is quick."""
    results = []
    times: list[float] = []
    while len(times) < 3 and sum(times) < _REPEAT_BELOW_S:
        start = time.perf_counter()
        results.append(work())
        times.append(time.perf_counter() - start)
    return results[0], min(times)


def _run_opencv(create: Callable[[int], Any], threads: int, sample: Sample, disparities: int) -> Estimate:
    """Scored on padded images, but timed on plain ones."""
    matcher, before = create(disparities), cv2.getNumThreads()
    cv2.setNumThreads(threads or before)
    try:
        disparity = padded_disparity(matcher, sample.left, sample.right)
        seconds = _timed(lambda: matcher.compute(sample.left, sample.right))[1]
    except cv2.error as error:
        raise StereoError(f"OpenCV cannot search {disparities} disparities in {sample.name}: {error.err}") from error
    finally:
        cv2.setNumThreads(before)
    return Estimate(disparity, seconds)


def _run_ours(settings: Settings, sample: Sample, disparities: int) -> Estimate:
    height, width = sample.left.shape
    needed = 16 * math.ceil(disparities * settings.scale / 16)
    if needed > MAX_DISPARITY_RANGE:
        raise StereoError(
            f"{sample.name} needs {needed} disparities, and at most {MAX_DISPARITY_RANGE} are searched. "
            f"Add --scale {math.floor(100 * MAX_DISPARITY_RANGE / disparities) / 100}"
        )
    # Matching needs no calibration, and without one no depth is scored.
    rig = sample.rig or Rig.rectified(width=width, height=height, focal_px=width, baseline_m=0.1)
    stereo = StereoDepth(rig, replace(settings, disparity_range=needed, min_disparity=0))
    stereo.warm_up()

    def compute() -> tuple[np.ndarray, ...]:
        frame = stereo.compute(sample.left, sample.right)
        return frame.disparity, frame.confidence, frame.sigma_d, frame.status

    maps, seconds = _timed(compute)
    disparity, confidence, sigma_d, status = (
        cv2.resize(values, (width, height), interpolation=cv2.INTER_NEAREST_EXACT) for values in maps
    )
    too_close = status == int(Status.TOO_CLOSE)
    return Estimate(disparity / settings.scale, seconds, confidence, sigma_d / settings.scale, too_close)
