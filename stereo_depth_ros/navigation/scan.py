"""A laser scan of a band of heights above the floor."""

from dataclasses import dataclass

import numpy as np

from .survey import Survey

NO_SCAN = "scan is withheld, since the floor would look like a wall. Set camera_height_m and camera_pitch_deg"

_LEAST_MEASURED_IN_BEAM = 0.9


@dataclass(frozen=True, eq=False)
class Scan:
    """The fields of a LaserScan in a level frame at the left camera. A range is NaN if unknown and +inf if free."""

    angle_min: float
    angle_max: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: np.ndarray


def scan(survey: Survey) -> Scan | None:
    """The nearest obstacle on each bearing, or None while it is not known where the floor is."""
    settings = survey.settings
    if not settings.mounted:
        return None
    rays = survey.rays @ survey.level_from_rectified.T
    bearings = np.arctan2(rays[:, 1], rays[:, 0])
    step = survey.tile_px / survey.frame.rig.focal_px
    each_side = min(int(np.abs(bearings).max() / step) + 1, int(np.pi / step))

    def beam(angles: np.ndarray) -> np.ndarray:
        return np.clip(np.rint(angles / step), -each_side, each_side).astype(int) + each_side

    # A finite range also clears the way up to it, so a bad pair reports only what is too close.
    points = np.concatenate([survey.surface_points, survey.close_points]) if survey.believable else survey.close_points
    x, y, _ = survey.level_from_rectified @ points[survey.height_m(points) <= settings.scan_max_height_m].T
    ranges = np.where(_free_beams(survey, beam(bearings), 2 * each_side + 1), np.inf, np.nan)
    np.fmin.at(ranges, beam(np.arctan2(y, x)), np.hypot(x, y))
    edge = each_side * step
    return Scan(-edge, edge, step, 0.0, settings.costmap_range_m, ranges.astype(np.float32))


def _free_beams(survey: Survey, beams: np.ndarray, count: int) -> np.ndarray:
    """Bearings whose band was measured nearly all over, held nothing but floor, and was seen out to full range."""
    settings, free_m = survey.settings, survey.free_m
    in_band = survey.height_m(survey.rays * settings.costmap_range_m) <= settings.scan_max_height_m
    full_range = free_m >= settings.costmap_range_m
    # Rays end short of what they met, so those on the floor end a little above it.
    on_floor = survey.height_m(survey.rays * free_m[:, None]) < 2 * settings.obstacle_min_height_m

    def counted(rays: np.ndarray) -> np.ndarray:
        return np.bincount(beams[in_band & rays], minlength=count)

    measured, clear = counted(np.isfinite(free_m)), counted(full_range | on_floor)
    return (counted(full_range) > 0) & (clear == measured) & (measured >= _LEAST_MEASURED_IN_BEAM * counted(in_band))
