"""What the diagnostics say about the depth that is being published."""

import time
from collections import deque
from statistics import median
from typing import Any

import numpy as np

from ..depth.frame import DepthFrame
from ..depth.status import Status
from ..drift.verdict import Verdict
from ..messages.outputs import Result

_WINDOW_S = 3.0
_USABLE_SIGMA_SHARE = 0.1
_LEAST_VALID_SHARE = 0.05

_REMEDIES = {
    Status.NO_TEXTURE: "check the light, the exposure and the lens caps",
    Status.TOO_CLOSE: "raise disparity_range or set min_depth_m",
    Status.MASKED: "check mask_file, whose black pixels are left out",
    Status.TOO_FAR: "raise max_depth_m",
    Status.IMPRECISE: "raise max_sigma_z_m",
    Status.AT_INFINITY: "the scene is too far for this baseline",
}
_USUAL_REMEDY = "check the focus, the calibration, and that the cameras are in order and synchronised"


class Quality:
    """The worker records each published pair, and the diagnostics read the summary."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=512)
        self._latest: Result | None = None

    def record(self, result: Result, arrival_s: float) -> None:
        """Note a pair whose last message has just been published."""
        now = time.monotonic()
        self._latest = result
        self._recent.append((now, now - arrival_s))

    def report(self) -> tuple[dict[str, Any], list[str]]:
        """Figures and warnings for the last few seconds."""
        start = time.monotonic() - _WINDOW_S
        recent, result = [entry for entry in self._recent.copy() if entry[0] > start], self._latest
        if not recent or result is None:
            return {"output rate (Hz)": 0.0}, []
        frame = result.frame
        shares = np.bincount(frame.status[::3, ::3].ravel(), minlength=len(Status)) / frame.status[::3, ::3].size
        near_m, far_m = _usable_range_m(frame)
        values = {
            "output rate (Hz)": (len(recent) - 1) / (recent[-1][0] - recent[0][0]) if recent[1:] else 1 / _WINDOW_S,
            "latency (ms)": median(latency_s for _, latency_s in recent) * 1e3,
            "valid share": float(shares[Status.VALID]),
            "usable range from (m)": near_m,
            "usable range to (m)": far_m,
        }
        return values, _warnings(result, shares)


def _usable_range_m(frame: DepthFrame) -> tuple[float, float]:
    """From the end of the search to where the typical sigma reaches a tenth of the depth."""
    rig = frame.rig
    sigma_d = frame.sigma_d[::7, ::7][frame.status[::7, ::7] == Status.VALID]
    largest = frame.search[-1] - rig.disparity_offset
    smallest = float(np.median(sigma_d)) / _USABLE_SIGMA_SHARE if sigma_d.size else np.nan
    smallest = max(smallest, frame.search[0] - rig.disparity_offset)
    near_m, far_m = (rig.focal_px * rig.baseline_m / d if d > 0 else np.nan for d in (largest, smallest))
    return near_m, far_m


def _warnings(result: Result, shares: np.ndarray) -> list[str]:
    warnings = []
    if result.verdict.bad and result.verdict != Verdict.IDENTICAL:  # The only identical pairs that get here are blank.
        warnings.append(result.verdict.message)
    elif shares[Status.VALID] < _LEAST_VALID_SHARE:
        cause = Status(int(shares.argmax()))
        warnings.append(
            f"only {shares[Status.VALID]:.1%} of the pixels have depth, and {shares[cause]:.0%} are marked "
            f"'{cause.label}': {_REMEDIES.get(cause, _USUAL_REMEDY)}"
        )
    if not result.frame_id:
        warnings.append("the images have no frame_id, so no consumer can place the depth: set it in the driver")
    if not result.stamp_ns:
        warnings.append("the images' stamps are zero, and so are the outputs': make the driver set header.stamp")
    return warnings
