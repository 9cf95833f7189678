from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros import Camera, Rig, StereoError
from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rectification import Rectifier
from support.cameras import FISHEYE, PLUMB_BOB, RATIONAL, pose_at

POSE = pose_at((0.1, 0.003, -0.002), (0.02, -0.04, 0.03))
IDEAL = PLUMB_BOB.as_rectified()
COORDINATES = np.dstack(np.meshgrid(np.arange(640), np.arange(480))).astype(np.float32)


def rectified_rays(camera):
    """The ray of each rectified pixel, in the raw camera's frame."""
    u, v = np.meshgrid(*map(np.arange, camera.rect_size))
    return np.dstack([u, v, np.ones_like(u)]) @ np.linalg.inv(camera.p[:, :3] @ camera.r).T


@pytest.mark.parametrize("lens", [PLUMB_BOB, RATIONAL, FISHEYE, IDEAL], ids=["plumb_bob", "rational", "fish", "no D"])
@pytest.mark.parametrize("scale", [1, 0.5])
def test_each_rectified_pixel_shows_what_its_ray_sees(lens, scale):
    camera = Rig.from_pose(lens, lens, POSE).scaled(scale).right
    inner = np.s_[4:-4:7, 4:-4:7]
    expected = camera.project(rectified_rays(camera)[inner])
    np.testing.assert_allclose(Rectifier(camera)(COORDINATES)[inner].reshape(-1, 2), expected, atol=0.03)


def test_the_public_maps_are_those_applied():
    rectifier = Rectifier(Rig.from_pose(PLUMB_BOB, RATIONAL, POSE).right)
    np.testing.assert_allclose([rectifier(ramp) for ramp in cv2.split(COORDINATES)], rectifier.maps, atol=1e-3)


def test_rectified_input_is_not_touched():
    assert Rectifier(IDEAL)(COORDINATES) is COORDINATES


def test_a_fisheye_without_coefficients_is_still_undistorted():
    assert Rectifier(replace(IDEAL, model="equidistant")).maps is not None


@pytest.mark.parametrize("lens", [Camera.from_intrinsics(640, 480, PLUMB_BOB.k, [-1 / 3]), FISHEYE, IDEAL])
def test_pixels_outside_the_image_or_past_the_lens_model_are_unseen(lens):
    camera = replace(lens, p=intrinsics(60, 60, 320, 240) @ np.eye(3, 4))
    rays = rectified_rays(camera)[::4, ::4].reshape(-1, 3)
    in_image = (abs(camera.project(rays) - (319.5, 239.5)) <= (320, 240)).all(axis=1)
    in_model = np.arctan(np.hypot(rays[:, 0], rays[:, 1])) <= camera.max_angle_rad
    seen = Rectifier(camera).seen[::4, ::4].ravel()
    assert (seen != in_image & in_model).sum() <= 4 < seen.sum() < 0.9 * seen.size


def test_downscaling_does_not_alias():
    stripes = (127 + 100 * np.sin(COORDINATES[..., 0] * 2.0)).astype(np.uint8)
    assert Rectifier(IDEAL.scaled(0.25))(stripes)[:, 4:-4].std() < 3


def test_an_image_of_another_size_is_refused():
    with pytest.raises(StereoError, match="is 320x240, but the calibration is for 640x480"):
        Rectifier(IDEAL)(np.zeros((240, 320), np.uint8))
