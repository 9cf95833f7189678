"""Making a frame's sigma and confidence own up to a drift that is known but not corrected."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from functools import lru_cache

import cv2
import numpy as np

from ..camera.rig import Rig
from ..depth.frame import DepthFrame
from ..errors import StereoError
from .correction import correction_between
from .model import LEAN_Y, PITCH, View, horizontal_slopes, vertical_slopes

REPORT_VERSION = "1"

_NEGLIGIBLE_PX = 0.15
_WRONG_PX = 2.0  # as in the definition of confidence
_TYPICAL_SIGMA_PX = 0.3
# An edge at an angle turns a vertical error into one of disparity. With this, sigma covers 70% on Middlebury.
_DISPARITY_PER_VERTICAL = 0.35
# With this factor, adding a bias to sigma in quadrature keeps about 68% of the errors inside.
_BIAS_FACTOR = 1.15
_GRID = 48, 32


@dataclass(frozen=True)
class KnownDrift:
    """What depth needs to know of a drifted rig. The fields are keys of `DriftReport.values()`."""

    calibration: str
    pitch_deg: float
    yaw_deg: float
    roll_deg: float
    focal_scale: float
    baseline_as_turn_deg: float
    baseline_vertical_px: float
    doubtful_yaw_deg: float

    @classmethod
    def from_values(cls, values: Mapping[str, str]) -> "KnownDrift | None":
        """Read the key and value pairs of a report. None unless its state is drifted."""
        if values.get("state") != "drifted":
            return None
        try:
            numbers = [float(values[item.name]) for item in fields(cls)[1:]]
            if values["version"] != REPORT_VERSION or not all(abs(number) < 90 for number in numbers):
                raise ValueError(f"version {values['version']}, figures {numbers}")
            return cls(values["calibration"], *numbers)
        except (KeyError, ValueError) as error:
            raise StereoError(
                f"the drift report cannot be read ({error!r}). Run the same release of both nodes"
            ) from None


@lru_cache(maxsize=4)
def fingerprint(rig: Rig) -> str:
    """A short name for a calibration, so that a report is never applied to another one."""
    numbers = [np.ravel(part) for camera in (rig.left, rig.right) for part in (camera.k, camera.d, camera.r, camera.p)]
    return hashlib.sha256((np.concatenate(numbers).round(9) + 0.0).tobytes()).hexdigest()[:12]


def widen(frame: DepthFrame, known: KnownDrift | None, given: Rig) -> DepthFrame:
    """The frame with the uncertainty of whatever part of a drift `frame.rig` leaves uncorrected."""
    if known is None or known.calibration != fingerprint(given):
        return frame
    maps = _penalties(known, given, frame.rig)
    if maps is None:
        return frame
    extra_px, chance = maps
    return frame.with_uncertainty(frame.confidence * chance, cv2.magnitude(frame.sigma_d, extra_px))


@lru_cache(maxsize=1)
def _penalties(known: KnownDrift, given: Rig, used: Rig) -> tuple[np.ndarray, np.ndarray] | None:
    """For each pixel: the sigma to add, and the chance that a match that would have been right still is."""
    view = View(used)
    turn = view.rotation(np.radians(astuple(known)[1:4]))
    left_over = np.array([*turn, known.focal_scale]) - correction_between(given, used.right)[:LEAN_Y]
    x, y = view.grid(*_GRID)
    bias = used.focal_px * horizontal_slopes(x, y) @ (left_over - np.radians([0, known.doubtful_yaw_deg, 0, 0]))
    left_over[PITCH] += math.radians(known.baseline_as_turn_deg)
    vertical = view.focal_px * vertical_slopes(x, y, 0 * x)[:, :LEAN_Y] @ left_over
    lean = known.baseline_vertical_px * used.focal_px / given.focal_px
    scatter = _DISPARITY_PER_VERTICAL * np.hypot(vertical, lean)
    extra = np.hypot(_BIAS_FACTOR * bias, scatter)
    if np.mean(extra**2) < _NEGLIGIBLE_PX**2:
        return None
    spread = 2**0.5 * np.hypot(scatter, _TYPICAL_SIGMA_PX)
    chance = np.vectorize(math.erf)((_WRONG_PX + np.array([bias, -bias])) / spread).mean(axis=0)
    extra, chance = (cv2.resize(m.reshape(_GRID[::-1]).astype(np.float32), view.size) for m in (extra, chance))
    return view.oriented(extra), view.oriented(chance)
