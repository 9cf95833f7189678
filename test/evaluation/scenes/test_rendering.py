from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.camera.rig import Camera, Rig
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.sensor import Sensor
from stereo_depth_ros.evaluation.scenes.world import Form, Material, Shape, camera_pose, ground, rotation, rough, wall

RIG = Rig.rectified(width=200, height=150, focal_px=200.0, baseline_m=0.1)
CLEAN = Sensor(noise=0)


def misfit_px(left, right, disparity):
    """The shift along x that best explains what is left between the views once the truth has been undone."""
    left, right = (cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1.5) for image in (left, right))
    x = np.indices(left.shape)[1]
    # OpenCV 4's remap rounds to 1/32 px, so interpolate here.
    warped = np.array([np.interp(row, x[0], values) for row, values in zip(x - disparity, right, strict=True)])
    slope, residual = (image[20:-20, 40:-20] for image in (np.gradient(left, axis=1), warped - left))
    assert residual.std() < 0.1 * left.std()
    return (slope * residual).sum() / (slope**2).sum()


@pytest.mark.parametrize("disparity", [10.0, 10.1, 10.27, 10.5, 10.83])
def test_images_hold_the_true_disparity_to_a_hundredth_of_a_pixel(disparity):
    sample = render([wall((0, 0, 20 / disparity), rough(0.01))], RIG, sensor=CLEAN)
    np.testing.assert_allclose(sample.disparity, disparity, atol=1e-4)
    assert abs(misfit_px(sample.left, sample.right, sample.disparity)) < 0.01
    assert misfit_px(sample.left, sample.right, sample.disparity - 0.1) == pytest.approx(0.1, abs=0.02)


def test_a_floor_seen_from_a_pose_has_the_disparity_of_its_plane():
    sample = render([ground(1, rough(0.01))], RIG, pose=camera_pose((3, 0.2, -1), 40, 70), sensor=CLEAN)
    down = (np.arange(150) - 74.5) * np.cos(np.radians(40)) + 200 * np.sin(np.radians(40))
    np.testing.assert_allclose(sample.disparity, np.tile(0.1 * down[:, None] / 0.8, 200), atol=1e-4)
    assert abs(misfit_px(sample.left, sample.right, sample.disparity)) < 0.01


@pytest.mark.parametrize(
    ("model", "d", "position"),
    [
        ("plumb_bob", (-0.25, 0.06, 0.002, -0.001), (-0.1, 0.004, 0.002)),
        ("equidistant", (0.03, -0.01, 0, 0), (-0.1, 0, 0)),
        ("plumb_bob", (), (0, -0.1, 0)),
    ],
)
def test_raw_images_rectify_onto_the_truth(model, d, position):
    camera = Camera.from_intrinsics(200, 150, intrinsics(190, 192, 101, 73), d, model)
    rig = Rig.from_pose(camera, camera, np.column_stack([rotation((1, -2, 0.5)), position]))
    sample = render([wall((0, 0, 2), rough(0.01), turn_deg=(5, 10, 0))], rig, sensor=CLEAN)
    views = Rectifier(rig.left)(sample.left), Rectifier(rig.right)(sample.right), sample.disparity
    assert abs(misfit_px(*(view.T if rig.vertical else view for view in views))) < 0.02


def test_a_turned_right_camera_sees_the_calibrated_view_warped():
    shapes, turn, k = [wall((0, 0, 2), rough(0.02))], (0.5, -0.8, 1.0), RIG.right.k
    straight, turned = (render(shapes, RIG, sensor=CLEAN, right_turn_deg=t).right for t in ((0, 0, 0), turn))
    expected = cv2.warpPerspective(straight, k @ rotation(turn) @ np.linalg.inv(k), (200, 150), flags=cv2.INTER_CUBIC)
    assert cv2.absdiff(expected, turned)[10:-10, 10:-10].mean() < 1


def test_occlusion_region_and_sky_with_an_offset_principal_point():
    rig = Rig.rectified(width=200, height=150, focal_px=200.0, baseline_m=0.1, right_cx=96.5)
    sample = render([wall((0, 0, 1), rough(0.01), (0.2, 0.2), of_interest=True)], rig)
    assert np.flatnonzero(sample.region[75]).tolist() == list(range(80, 120))
    assert sample.disparity[75, [0, 100]] == pytest.approx([3, 23], abs=1e-3)
    assert np.flatnonzero(~sample.visible[75]).tolist() == [0, 1, 2, *range(60, 80)]


@pytest.mark.parametrize("form", [Form.BOX, Form.CYLINDER, Form.BALL])
def test_depth_equals_that_of_stepping_along_each_ray(form):
    rig = Rig.rectified(width=40, height=36, focal_px=50.0, baseline_m=0.1)
    shape = Shape(form, (0.2, -0.1, 2), (0.6, 1.0, 0.4), Material(), (20, 30, -40))
    y, x = np.indices((36, 40))
    depths = np.arange(1, 3, 0.002)
    points = np.dstack([(x - 19.5) / 50, (y - 17.5) / 50, np.ones(x.shape)])[..., None, :] * depths[:, None]
    unit = (points - shape.centre_m) @ rotation(shape.turn_deg) / shape.size_m * 2
    round_axes = {Form.BOX: [], Form.CYLINDER: [0, 2], Form.BALL: [0, 1, 2]}[form]
    inside = (abs(unit).max(-1) <= 1) & ((unit[..., round_axes] ** 2).sum(-1) <= 1)
    expected = np.where(inside.any(-1), 5 / depths[inside.argmax(-1)], 0)
    assert inside.any(-1).sum() > 100
    assert (abs(render([shape], rig).disparity - expected) > 0.005).sum() <= 2  # a step can skip a grazed corner


def test_noise_has_the_stated_size_and_changes_with_the_frame_alone():
    shapes, sensor = [wall((0, 0, 2), Material(0.5))], Sensor(noise=3)
    first, again, later = (render(shapes, RIG, sensor=sensor, frame=frame) for frame in (0, 0, 1))
    assert first.left.std() == pytest.approx(3, rel=0.05)
    assert np.array_equal(first.left, again.left)
    for other in first.right, later.left:
        assert abs(np.corrcoef(first.left.ravel(), other.ravel())[0, 1]) < 0.03


def test_a_mirror_shows_the_depth_behind_it_but_its_truth_is_the_glass():
    mirror = wall((0, 0, 1), replace(Material(), reflection=1.0))
    sample = render([mirror, wall((0, 0, -0.5), rough(0.01))], RIG, sensor=CLEAN)
    np.testing.assert_allclose(sample.disparity, 20, atol=1e-3)
    assert abs(misfit_px(sample.left, sample.right, np.float32(20 / 2.5))) < 0.01
