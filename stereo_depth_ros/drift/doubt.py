"""Yaw that may be a flaw of the calibration, and no turn at all.

A calibration can trade an error in cx against one in yaw. Its depth is then right, yet its vertical residuals look like
yaw, and correcting them would falsify depth. KITTI's odometry rig seems turned by 0.6 degrees, or 7 px of disparity.
Such a calibration also leaves smooth residuals that no turn explains. So where those are large, the yaw that the first
pairs show is held in doubt, and only what changes after them is corrected.

So is whatever yaw a rig shows that starts out `ok`: after a knock, its depth is to return to what it was.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from .estimate import Estimate
from .model import YAW, View
from .residuals import Residuals
from .tracking import Track

_FIRST_PAIRS = 10

# From a misfit that good calibrations have to one that only poor ones do, and how many times it their yaw can be.
_MISFIT_RAD = np.radians([0.025, 0.05])
_YAW_PER_MISFIT = 4.0, 15.0


class Doubt:
    """Learns from a rig's first pairs, until they know the yaw well enough or the rig is seen to move."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._first_yaw = 0.0
        self._votes: deque[bool] = deque(maxlen=_FIRST_PAIRS)  # One view can hide a flaw, or fake one.
        self._began_ok = self._settled = False

    def yaw(self, track: Track, estimate: Estimate, ok: bool, tolerance: float) -> float:
        """The part of the track's yaw that is not to be corrected, in radians. Ask after every pair."""
        if not (self._settled or track.jumped):
            self._first_yaw = float(estimate.drift[YAW] - estimate.rate[YAW] * (max(track.pairs) - min(track.pairs)))
            self._began_ok = ok
            self._votes.append(_could_be_flaw(self._view, list(track.pairs.values())[-_FIRST_PAIRS:], estimate))
            self._settled = track.history >= _FIRST_PAIRS and estimate.error[YAW] < tolerance
        # A larger yaw passed as ok only for its wide interval. If the rig has not moved since, it was drift all along.
        accepted = self._began_ok and (ok or track.jumped or abs(self._first_yaw) < tolerance)
        return self._first_yaw if accepted or 2 * sum(self._votes) >= len(self._votes) else 0.0


def _could_be_flaw(view: View, pairs: Sequence[Residuals], estimate: Estimate) -> bool:
    misfit = _misfit_px(view, pairs, estimate.drift) / view.turn_form[YAW, YAW] ** 0.5
    most = misfit * np.interp(misfit, _MISFIT_RAD, _YAW_PER_MISFIT)
    return bool(estimate.error[YAW] < abs(estimate.drift[YAW]) < most)


def _misfit_px(view: View, pairs: Sequence[Residuals], drift: np.ndarray) -> float:
    """The RMS of what a cubic over the image explains and no drift does, less the share of chance."""
    pixels, weights = np.concatenate([p.pixels for p in pairs]), np.concatenate([p.weights for p in pairs])
    errors, slopes = view.residuals(pixels, drift)
    x, y = (pixels[:, :2] / view.size - 0.5).T
    terms = np.column_stack([slopes / view.focal_px, x * x, y * y, x * x * x, x * x * y, x * y * y, y * y * y])
    weighted = terms.T * (weights / weights.sum())
    normal, target = weighted @ terms + 1e-12 * np.eye(12), weighted @ errors
    by_drift, by_all = (target[:n] @ np.linalg.solve(normal[:n, :n], target[:n]) for n in (6, 12))
    # Six more terms explain this much of pure noise. A still scene has only one pair's worth of it.
    chance = 6 * (np.average(errors**2, weights=weights) - by_all) * len(pairs) / len(errors)
    return float(max(by_all - by_drift - 1.5 * chance, 0)) ** 0.5
