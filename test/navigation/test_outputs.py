from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest

from stereo_depth_ros.camera.rig import Rig
from stereo_depth_ros.depth.status import Status
from stereo_depth_ros.errors import StereoError
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.world import Form, Material, Shape, camera_pose, ground, rotation, wall
from stereo_depth_ros.navigation import kernels
from stereo_depth_ros.navigation.clearing import clearing
from stereo_depth_ros.navigation.mounting import level_from_rectified
from stereo_depth_ros.navigation.obstacles import obstacles
from stereo_depth_ros.navigation.scan import scan
from stereo_depth_ros.navigation.settings import NavigationSettings
from stereo_depth_ros.navigation.survey import Survey

RIG = Rig.rectified(width=320, height=240, focal_px=250.0, baseline_m=0.2, right_cx=164.5)
MOUNTED = NavigationSettings(camera_height_m=0.5, camera_pitch_deg=15)
POSE = camera_pose((0, -0.5, 0), 15)
# Its face is 2 m ahead, from 0.3 to 0.7 m to the left.
BOX = Shape(Form.BOX, (-0.5, -0.2, 2.2), (0.4, 0.4, 0.4), Material(), of_interest=True)
SHELF = Shape(Form.BOX, (0.6, -1.25, 3.6), (0.4, 0.2, 0.1), Material())
surveyed = partial(Survey, trusted=True)


@cache
def truth():
    return render([ground(0, Material()), wall((0, 0, 9), Material()), BOX, SHELF], RIG, pose=POSE)


def exact_frame(box=Status.VALID):
    """The arrays of a DepthFrame that holds the truth, with the box under another status."""
    sample = truth()
    status = np.where(sample.region, box, Status.VALID).astype(np.uint8)
    known = np.where(np.isin(status, (Status.VALID, Status.AT_INFINITY)), 1, np.nan).astype(np.float32)
    close = np.where(status == Status.TOO_CLOSE, 50 / (sample.disparity + 5), np.nan)
    maps = {"disparity": known * sample.disparity, "confidence": np.nan_to_num(known), "sigma_d": known * 0.05}
    return SimpleNamespace(rig=RIG, status=status, close_depth=close, **maps)


def in_world(points):
    return points @ POSE[:3, :3].T + POSE[:3, 3]


def on_box(points):
    return (abs(in_world(points) - BOX.centre_m) < 0.23).all(axis=1)


def range_towards(found, x_m, z_m):
    return found.ranges[round((np.arctan2(-x_m, z_m) - found.angle_min) / found.angle_increment)]


def towards_box(ends):
    """The rays that would meet the box's face."""
    offsets = in_world(ends) - POSE[:3, 3]
    x, y, _ = (offsets * 2 / offsets[:, 2:] + POSE[:3, 3]).T
    return offsets[(abs(x + 0.5) < 0.2) & (abs(y + 0.2) < 0.2)]


@pytest.mark.parametrize("box", [Status.VALID, Status.TOO_CLOSE])
def test_obstacles_and_scan_hold_the_box_and_not_the_floor(box):
    survey = surveyed(exact_frame(box), MOUNTED)
    points, found = obstacles(survey), scan(survey)
    assert points.dtype == np.float32
    assert 56 <= on_box(points).sum() <= 220
    assert (-in_world(points[~on_box(points)])[:, 1] > 1.1).all()
    assert range_towards(found, -0.5, 2) == pytest.approx(np.hypot(0.5, 2), abs=0.02)
    assert range_towards(found, 0.2, 2) == np.inf
    assert np.nanmin(found.ranges) > 2
    assert len(found.ranges) == round((found.angle_max - found.angle_min) / found.angle_increment) + 1


def test_scan_leaves_out_what_is_overhead():
    assert not np.isfinite(range_towards(scan(surveyed(exact_frame(), MOUNTED)), 0.6, 3.55))
    tall = replace(MOUNTED, scan_max_height_m=1.5)
    assert range_towards(scan(surveyed(exact_frame(), tall)), 0.6, 3.55) == pytest.approx(3.6, abs=0.05)


@pytest.mark.parametrize("settings", [NavigationSettings(), NavigationSettings(camera_height_m=0.5)])
def test_without_a_mounting_the_floor_stays_and_scan_is_withheld(settings):
    survey = surveyed(exact_frame(), settings)
    assert scan(survey) is None
    assert (abs(in_world(obstacles(survey))[:, 1]) < 0.02).sum() > 500


@pytest.mark.parametrize(("name", "value"), [("confidence", 0.85), ("sigma_d", 2.0)])
def test_doubtful_points_do_not_mark(name, value):
    frame = exact_frame()
    getattr(frame, name)[truth().region] = value
    assert not on_box(obstacles(surveyed(frame, MOUNTED))).any()


@pytest.mark.parametrize("side", [2, 5, 10])
def test_a_small_cluster_of_mismatches_does_not_mark(side):
    frame = exact_frame()
    frame.disparity[100 : 100 + side, 200 : 200 + side] = 40
    np.testing.assert_array_equal(obstacles(surveyed(frame, MOUNTED)), obstacles(surveyed(exact_frame(), MOUNTED)))


@pytest.mark.parametrize("sigma_d", [0.05, 1.0])
def test_clearing_stops_three_sigma_short(sigma_d):
    frame = exact_frame()
    frame.sigma_d[:] = sigma_d
    ends = clearing(surveyed(frame, MOUNTED))
    assert np.linalg.norm(ends, axis=1).max() == pytest.approx(MOUNTED.costmap_range_m)
    assert (in_world(ends)[:, 1] < 0).all()
    assert towards_box(ends)[:, 2].max() == pytest.approx(50 / (25 + 3 * sigma_d), abs=0.025)
    assert towards_box(ends)[:, 2].max() < 2


@pytest.mark.parametrize("box", [Status.NO_TEXTURE, Status.TOO_CLOSE, Status.AT_INFINITY, Status.MASKED])
def test_what_was_not_measured_is_never_free(box):
    survey = surveyed(exact_frame(box), MOUNTED)
    assert len(clearing(survey)) > 1000
    assert not len(towards_box(clearing(survey)))
    assert range_towards(scan(survey), -0.5, 2) != np.inf


@pytest.mark.parametrize("gap", [np.s_[150:166], np.s_[-16:]])
def test_no_ray_clears_between_the_unmeasured_slats_of_a_fence(gap):
    frame, slats = exact_frame(), np.arange(320) >= 120
    slats[gap] = False
    frame.status[:, slats], frame.disparity[:, slats] = Status.NO_TEXTURE, np.nan
    ends = clearing(surveyed(frame, MOUNTED))
    assert len(ends) > 1000
    assert (250 * ends[:, 0] / ends[:, 2] + 159.5).max() < 120


def test_a_match_beyond_max_depth_clears():
    frame = exact_frame()
    frame.status[frame.disparity < 10] = Status.TOO_FAR
    np.testing.assert_array_equal(clearing(surveyed(frame, MOUNTED)), clearing(surveyed(exact_frame(), MOUNTED)))


def test_an_untrusted_pair_clears_nothing_but_still_reports_what_is_too_close():
    survey = Survey(exact_frame(Status.TOO_CLOSE), replace(MOUNTED, scan_max_height_m=2), trusted=False)
    ranges = scan(survey).ranges
    assert clearing(survey).shape == (0, 3)
    assert 2 < np.nanmin(ranges) <= np.nanmax(ranges) < 2.5


def test_an_empty_frame_gives_empty_outputs():
    frame = exact_frame()
    frame.status[:], frame.disparity[:] = Status.NO_TEXTURE, np.nan
    survey = surveyed(frame, MOUNTED)
    assert obstacles(survey).shape == clearing(survey).shape == (0, 3)
    assert np.isnan(scan(survey).ranges).all()


def test_the_pitch_is_that_of_the_raw_camera():
    turn = rotation((3, -2, 1))
    rig = Rig(replace(RIG.left, r=turn), RIG.right)
    axis = level_from_rectified(rig, MOUNTED) @ turn @ (0, 0, 1)
    np.testing.assert_allclose(axis, (np.cos(np.radians(15)), 0, -np.sin(np.radians(15))), atol=1e-12)


def test_an_empty_band_is_refused():
    with pytest.raises(StereoError, match="must be below scan_max_height_m"):
        NavigationSettings(obstacle_min_height_m=1.5)


def test_tile_bounds_equal_numpy():
    rng = np.random.default_rng(0)
    disparity, sigma, confidence = rng.random((3, 23, 31), np.float32)
    status = rng.choice([0, 0, 0, 0, 0, 0, 3, 6, 9, 11], (23, 31)).astype(np.uint8)
    disparity[status == 3] = np.nan
    measured, nearest = kernels.tile_bounds(disparity, sigma, confidence, status, 0.2, 3)

    def tiles(values):
        return values[:21, :30].reshape(7, 3, 10, 3)

    np.testing.assert_allclose(measured, tiles(np.isin(status, (0, 9)) & (confidence >= 0.2)).mean((1, 3)), rtol=1e-6)
    bounds = np.where(status == Status.TOO_CLOSE, np.inf, disparity + kernels.CLEARING_SIGMAS * sigma)
    np.testing.assert_allclose(nearest, np.nanmax(tiles(bounds), (1, 3)), rtol=1e-6)


def test_support_counts_a_pole_by_its_width_and_a_ramp_in_full():
    rows, columns = np.indices((40, 40))
    ramp, middle = (10 + 0.4 * rows).astype(np.float32), np.array([20])
    pole = np.where(abs(columns - 20) <= 2, 30, np.nan).astype(np.float32)
    assert np.ravel(kernels.neighbourhood_support(ramp, middle, middle)) == pytest.approx([1, 18])
    assert np.ravel(kernels.neighbourhood_support(pole, middle, middle)) == pytest.approx([3 / 7, 30])


def test_support_equals_its_plain_twin():
    rng = np.random.default_rng(0)
    disparity = (rng.integers(0, 12, (15, 17)) / 4).astype(np.float32)
    disparity[rng.random(disparity.shape) < 0.2] = np.nan
    reach, step, agreement = kernels.SUPPORT_REACH_PX, kernels.SUPPORT_STEP_PX, kernels.AGREEMENT_PX
    padded, rows_away = np.pad(disparity, reach, constant_values=np.nan), abs(np.arange(-reach, reach + 1, step))
    rows, columns = np.nonzero(np.isfinite(disparity))
    found = kernels.neighbourhood_support(disparity, rows, columns)
    for row, column, share, smoothed in zip(rows, columns, *found, strict=True):
        own = disparity[row, column]
        steps = padded[row:, column:][: 2 * reach + 1 : step, : 2 * reach + 1 : step] - own
        bend, slope = abs(steps + steps[::-1, ::-1]) / 2, abs(steps - steps[::-1, ::-1]) / 2
        paired = (bend <= agreement) & (slope <= agreement + kernels.STEEPEST_SLOPE * rows_away[:, None])
        assert share == pytest.approx(np.mean(paired | (abs(steps) <= agreement)))
        assert smoothed == pytest.approx(own + steps[paired].mean(), abs=1e-5)
