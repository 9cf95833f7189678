from types import SimpleNamespace

import numpy as np
import pytest

from stereo_depth_ros import Camera, StereoError
from support.cameras import FISHEYE, PLUMB_BOB, RATIONAL, camera_info, images_of

each_lens = pytest.mark.parametrize("camera", [PLUMB_BOB, RATIONAL, FISHEYE], ids=lambda camera: camera.model)
RAYS = np.random.default_rng(0).uniform((-0.8, -0.6, 1), (0.8, 0.6, 1), (200, 3))


@each_lens
def test_projection_is_opencvs_and_unproject_undoes_it(camera):
    pixels = camera.project(3 * RAYS)
    np.testing.assert_allclose(pixels, images_of(RAYS, [(camera, np.eye(4))])[0], atol=1e-9)
    np.testing.assert_allclose(camera.unproject(pixels), RAYS, atol=1e-9)


def test_the_model_ends_where_its_polynomial_folds_back():
    camera = Camera.from_intrinsics(640, 480, PLUMB_BOB.k, [-1 / 3])  # r - r³/3 peaks at r = 1
    assert np.degrees(camera.max_angle_rad) == pytest.approx(45, abs=0.1)
    assert camera.unproject([(5000, 248)])[0] == pytest.approx((1, 0, 1), abs=0.01)
    assert np.degrees(FISHEYE.max_angle_rad) == pytest.approx(75)


@each_lens
def test_the_roi_comes_off_before_binning_divides(camera):
    roi = SimpleNamespace(x_offset=40, y_offset=20, width=400, height=300)
    cropped = Camera.from_camera_info(camera_info(camera, roi=roi, binning_x=2, binning_y=4))
    assert cropped.size == cropped.rect_size == (200, 75)
    np.testing.assert_allclose(cropped.project(RAYS), (camera.project(RAYS) - (40, 20)) / (2, 4))
    np.testing.assert_allclose(cropped.p[:, :3], cropped.k)


@pytest.mark.parametrize(
    ("camera", "changes"),
    [
        (PLUMB_BOB, {"r": np.zeros(9)}),
        (PLUMB_BOB, {"d": PLUMB_BOB.d[:4], "binning_x": 1, "binning_y": 1}),
        (PLUMB_BOB, {"d": np.pad(PLUMB_BOB.d, (0, 9))}),
        (PLUMB_BOB.as_rectified(), {"d": [], "distortion_model": ""}),
        (RATIONAL, {"distortion_model": "plumb_bob"}),
        (FISHEYE, {"distortion_model": "fisheye", "d": np.pad(FISHEYE.d, (0, 1))}),
    ],
)
def test_drivers_habits_give_the_same_camera(camera, changes):
    read = Camera.from_camera_info(camera_info(camera, **changes))
    assert read == camera and hash(read) == hash(camera)


def test_ros_1_spells_the_matrices_in_capitals():
    fields = {name.upper() if len(name) == 1 else name: value for name, value in vars(camera_info(FISHEYE)).items()}
    assert Camera.from_camera_info(SimpleNamespace(**fields)) == FISHEYE


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k": np.zeros(9)}, "not calibrated .*0 and 0"),
        ({"k": PLUMB_BOB.k.T}, "Write K row by row"),
        ({"k": [[1, 2], [3]]}, "K must be 3 rows of 3"),
        ({"p": np.zeros(12)}, "P has the focal lengths 0 and 0"),
        ({"d": [np.nan] * 5}, "D is not finite"),
        ({"r": np.diag([1, 1, -1])}, "R is not a rotation"),
        ({"distortion_model": "equidistant", "d": np.ones(5)}, "at most 4 coefficients"),
        ({"distortion_model": "omni"}, "'omni' is not supported"),
        ({"width": 0}, "0x480 is not supported"),
        ({"width": 8193}, "8193x480 is not supported"),
        ({"width": 640.5}, "whole number"),
        ({"roi": SimpleNamespace(x_offset=400, y_offset=0, width=320, height=0)}, r"320x480 at \(400, 0\)"),
    ],
)
def test_a_bad_camera_info_is_refused_with_its_numbers(changes, message):
    with pytest.raises(StereoError, match=message):
        Camera.from_camera_info(camera_info(PLUMB_BOB, **changes))


def test_a_camera_is_apart_from_the_arrays_that_it_was_given():
    k = PLUMB_BOB.k.copy()
    camera = Camera.from_intrinsics(640, 480, k)
    k[0, 0] = 1
    assert camera.k[0, 0] == 460 and not camera.k.flags.writeable
