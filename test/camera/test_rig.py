from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros import Rig, StereoError
from support.cameras import FISHEYE, PLUMB_BOB, RATIONAL, camera_info, pose_at

RIG = Rig.rectified(640, 480, 500.0, 0.1, cx=300, right_cx=312.5)


def with_shifts(left, right, **options):
    """RIG from CameraInfo whose P have these (Tx, Ty)."""
    sides = zip((RIG.left, RIG.right), (left, right), strict=True)
    infos = [camera_info(camera, p=np.column_stack([camera.k, [*shift, 0]])) for camera, shift in sides]
    return Rig.from_camera_info(*infos, **options)


def test_a_rectified_rig_states_its_geometry():
    assert (RIG.focal_px, RIG.baseline_m, RIG.disparity_offset, RIG.vertical) == (500, 0.1, -12.5, False)
    assert RIG.right.p.tolist() == [[500, 0, 312.5, -50], [0, 500, 239.5, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_any_pose_is_rectified_so_that_rows_line_up_and_depth_is_true(seed):
    rng = np.random.default_rng(seed)
    along = seed % 2
    position = 0.15 * np.eye(3)[along] + rng.uniform(-0.02, 0.02, 3)
    pose = pose_at(position, rng.uniform(-0.1, 0.1, 3))
    rig = Rig.from_pose(*[(PLUMB_BOB, RATIONAL), (FISHEYE, FISHEYE), (RATIONAL, FISHEYE)][seed % 3], pose)
    rig = rig.scaled(rng.choice([1, 0.5, 0.3]))
    assert rig.vertical == along and rig.baseline_m == pytest.approx(np.linalg.norm(position))

    points = rng.uniform((-1, -1, 2), (1, 1, 9), (50, 3))
    left = points @ (rig.left.p[:, :3] @ rig.left.r).T
    right = (points @ pose[:3, :3].T + pose[:3, 3]) @ (rig.right.p[:, :3] @ rig.right.r).T
    shift = left[:, :2] / left[:, 2:] - right[:, :2] / right[:, 2:]
    np.testing.assert_allclose(shift[:, 1 - along], 0, atol=1e-8)
    np.testing.assert_allclose(rig.focal_px * rig.baseline_m / (shift[:, along] - rig.disparity_offset), left[:, 2])


def test_the_rotations_are_those_of_stereo_rectify():
    pose = pose_at((0.1, 0.01, -0.005), (0.02, -0.05, 0.03))
    rig = Rig.from_pose(PLUMB_BOB, RATIONAL, pose[:3])
    lenses = PLUMB_BOB.k, PLUMB_BOB.d, RATIONAL.k, RATIONAL.d
    theirs = cv2.stereoRectify(*lenses, (640, 480), pose[:3, :3].copy(), pose[:3, 3:].copy())
    np.testing.assert_allclose([rig.left.r, rig.right.r], theirs[:2], atol=1e-9)


def test_a_fisheyes_rectified_view_is_bounded():
    rig = Rig.from_pose(FISHEYE, FISHEYE, pose_at((0.1, 0, 0), (0, 0, 0)))
    assert 2 * np.degrees(np.arctan(319.5 / rig.focal_px)) == pytest.approx(110)


def test_scaling_keeps_the_centre_and_the_baseline():
    half = Rig.rectified(640, 480, 500.0, 0.1).scaled(0.5)
    assert half.left.size == (640, 480)
    assert half.as_rectified() == Rig.rectified(320, 240, 250.0, 0.1)


@pytest.mark.parametrize(("left", "right"), [((0, 0), (-50, 0)), ((50, 0), (0, 0)), ((30, 0.1), (-20, 0.3))])
def test_either_p_may_hold_the_baseline(left, right):
    assert with_shifts(left, right) == RIG


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ((0, 0), (0, 0), "Tx and Ty are both zero"),
        ((-50, 0), (-50, 0), "equal on both sides .left Tx -50, Ty 0; right Tx -50"),
        ((0, 0), (50, 0), "wrong sign, -0.1 m .*right Tx 50.*swap_cameras"),
        ((0, 0), (0, 50), "wrong sign"),
        ((0, 0), (-50, -20), "neither horizontal nor vertical"),
        ((0, 0), (-50_000, 0), r"100 m looks like millimetres.*\(0.1 if"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_numbers(left, right, message):
    with pytest.raises(StereoError, match=message):
        with_shifts(left, right)


@pytest.mark.parametrize("tx", [0, -50_000])
def test_baseline_m_settles_a_missing_baseline_or_its_unit(tx):
    assert with_shifts((0, 0), (tx, 0), baseline_m=0.1) == RIG


def test_baseline_m_does_not_make_a_pair_of_two_lenses_calibrated_apart():
    with pytest.raises(StereoError, match="calibrate the two as a stereo pair"):
        Rig.from_cameras(PLUMB_BOB, PLUMB_BOB, baseline_m=0.1)


def test_swap_cameras_puts_the_calibration_in_the_true_order():
    assert with_shifts((0, 0), (50, 0), swap_cameras=True) == Rig.rectified(640, 480, 500, 0.1, cx=312.5, right_cx=300)
    assert with_shifts((0, 0), (-50, 0), swap_cameras=True) == RIG


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Rig.rectified(640, 480, 500, 0), "positive number of metres, not 0"),
        (lambda: Rig.rectified(640, 480, 500, np.nan), "positive number of metres, not nan"),
        (lambda: Rig(RIG.left, replace(RIG.right, rect_size=(320, 240))), "640x480 and 320x240"),
        (lambda: Rig(RIG.left, Rig.rectified(640, 480, 500, 0.1, cy=250).right), "not from one stereo calibration"),
        (lambda: Rig.from_pose(FISHEYE, FISHEYE, np.eye(4)), "in the same place"),
        (lambda: Rig.from_pose(FISHEYE, FISHEYE, pose_at((0.1, 0, 0), (0, 0, 0)).T), "row by row"),
        (lambda: Rig.from_pose(FISHEYE, FISHEYE, pose_at((0, 0, 0.1), (0, 0, 0))), "turn a camera by 90 degrees"),
        (lambda: Rig.from_camera_info(camera_info(RIG.left), camera_info(RIG.right, k=[0] * 9)), "^right camera_info"),
    ],
)
def test_an_impossible_rig_is_refused(build, message):
    with pytest.raises(StereoError, match=message):
        build()
