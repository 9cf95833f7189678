"""What a rig can measure, from Z = f B / d and its derivative."""

import math

from .rig import Rig


def depth_at(rig: Rig, disparity_px: float) -> float:
    """The depth in metres of a disparity; infinite at or below that of infinity."""
    shift_px = disparity_px - rig.disparity_offset
    return rig.focal_px * rig.baseline_m / shift_px if shift_px > 0 else math.inf


def sigma_z_m(rig: Rig, depth_m: float, sigma_d_px: float) -> float:
    """The depth error that a disparity error causes."""
    return depth_m**2 * sigma_d_px / (rig.focal_px * rig.baseline_m)


def baseline_for(rig: Rig, accuracy_m: float, depth_m: float, sigma_d_px: float) -> float:
    """The baseline in metres at which this rig's lenses would have a sigma of `accuracy_m` at `depth_m`."""
    return rig.baseline_m * sigma_z_m(rig, depth_m, sigma_d_px) / accuracy_m
