"""Yaw that may be a flaw of the calibration, and no turn at all.

A calibration can trade an error in cx against one in yaw. Its depth is then right, yet its vertical residuals look like
yaw, and correcting them would falsify depth. KITTI's odometry rig seems turned by 0.6 degrees, or 7 px of disparity.
Such a calibration also leaves smooth residuals that no turn explains. So where those are large, the yaw that the first
pairs show is held in doubt, and only what changes after them is corrected.
"""

from collections.abc import Sequence

import numpy as np

from .estimate import Estimate
from .model import YAW, View
from .residuals import Residuals

FIRST_PAIRS = 10

# From a misfit that good calibrations have to one that only poor ones do, and how many times it their yaw can be.
_MISFIT_RAD = np.radians([0.025, 0.05])
_YAW_PER_MISFIT = 4.0, 15.0


def doubtful_yaw(view: View, pairs: Sequence[Residuals], estimate: Estimate) -> float:
    """The estimate's yaw if the calibration's own flaws could account for it, else 0."""
    yaw = float(estimate.drift[YAW])
    misfit = _misfit_px(view, pairs, estimate.drift) / view.turn_form[YAW, YAW] ** 0.5
    return yaw if estimate.error[YAW] < abs(yaw) < misfit * np.interp(misfit, _MISFIT_RAD, _YAW_PER_MISFIT) else 0.0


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
