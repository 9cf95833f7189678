import cv2
import numpy as np
import pytest
from scipy.optimize import least_squares

from stereo_depth_ros import Rig, StereoError, triangulate
from stereo_depth_ros.camera.triangulation import METHODS
from support.cameras import FISHEYE, PLUMB_BOB, RATIONAL, images_of, pose_at

VIEWS = [
    (PLUMB_BOB, pose_at((0, 0, 0), (0, 0, 0))),
    (FISHEYE, pose_at((0.5, 0.1, 0.3), (0.02, 0.2, -0.1))),
    (RATIONAL, pose_at((-0.3, -0.4, -1.5), (-0.1, -0.1, 1.0))),
]
POINTS = np.random.default_rng(0).uniform((-0.7, -0.5, 2), (0.7, 0.5, 4), (12, 3))
RIG = Rig.rectified(640, 480, 700.0, 0.12)
each_method = pytest.mark.parametrize("method", METHODS)


def noisy(pixels, sigma_px):
    return pixels + np.random.default_rng(1).normal(size=pixels.shape) * np.asarray(sigma_px)[..., None]


@each_method
@pytest.mark.parametrize("count", [2, 3])
def test_exact_pixels_give_the_exact_points(method, count):
    result = triangulate(VIEWS[:count], images_of(POINTS, VIEWS[:count]), method)
    np.testing.assert_allclose(result.points, POINTS, atol=1e-7)
    assert result.error_px.max() < 1e-5


@each_method
@pytest.mark.parametrize("count", [2, 3])
def test_the_covariance_agrees_with_monte_carlo(method, count):
    views, trials = VIEWS[:count], 4000
    sigma_px = np.array([[0.3], [0.6], [0.2]])[:count]
    for point in POINTS[:2]:
        exact = images_of(point[None], views)
        predicted = triangulate(views, exact, method, sigma_px).covariance[0]
        sigmas = sigma_px.repeat(trials, axis=1)
        errors = triangulate(views, noisy(exact.repeat(trials, axis=1), sigmas), method, sigmas).points - point
        whitened = np.linalg.solve(np.linalg.cholesky(predicted), errors.T)
        np.testing.assert_allclose(whitened @ whitened.T / trials, np.eye(3), atol=0.08)


def test_reprojection_finds_the_minimum_that_a_general_optimiser_finds():
    sigmas = np.random.default_rng(2).uniform(0.5, 3, (3, len(POINTS)))
    pixels = noisy(images_of(POINTS, VIEWS), sigmas)
    result = triangulate(VIEWS, pixels, sigma_px=sigmas)
    for i, point in enumerate(POINTS):

        def misses(guess, i=i):
            return (images_of(guess[None], VIEWS)[:, 0] - pixels[:, i]) / sigmas[:, i, None]

        best = least_squares(lambda guess: misses(guess).ravel(), point, xtol=1e-12, ftol=1e-12).x
        np.testing.assert_allclose(result.points[i], best, atol=1e-5)
        distances = np.linalg.norm(misses(best), axis=1) * sigmas[:, i]
        assert result.error_px[i] == pytest.approx(np.sqrt(np.mean(distances**2)), rel=1e-3)


def test_the_midpoint_lies_half_way_between_two_skew_rays():
    pixels = np.array([[[319.5, 239.5]], [[250.0, 260.0]]])
    first, second = (RIG.left.unproject(pixel)[0] for pixel in pixels)
    along = np.linalg.lstsq(np.column_stack([first, -second]), [0.12, 0, 0], rcond=None)[0]
    expected = (along[0] * first + along[1] * second + (0.12, 0, 0)) / 2
    np.testing.assert_allclose(triangulate(RIG, pixels, "midpoint").points[0], expected, atol=1e-9)


def test_linear_agrees_with_opencv():
    pixels = noisy(images_of(POINTS, [(RIG.left, pose_at((x, 0, 0), (0, 0, 0))) for x in (0, 0.12)]), 0.2)
    theirs = cv2.triangulatePoints(RIG.left.p, RIG.right.p, pixels[0].T, pixels[1].T)
    np.testing.assert_allclose(triangulate(RIG, pixels, "linear").points, (theirs[:3] / theirs[3]).T, atol=2e-3)


@each_method
def test_a_rectified_rig_follows_the_z_squared_law(method):
    result = triangulate(RIG, [[[330, 239.5]], [[309, 239.5]]], method, sigma_px=0.3 / np.sqrt(2))
    assert result.points[0, 2] == pytest.approx(4.0)
    assert np.sqrt(result.covariance[0, 2, 2]) == pytest.approx(0.0571, abs=1e-4)


@pytest.mark.parametrize("position", [(0.1, 0.004, -0.003), (0.002, 0.1, 0.004)])
def test_a_raw_rig_gives_points_in_the_rectified_left_frame(position):
    views = [VIEWS[0], (RATIONAL, pose_at(position, (0.01, 0.03, -0.02)))]
    rig = Rig.from_pose(PLUMB_BOB, RATIONAL, views[1][1])
    np.testing.assert_allclose(triangulate(rig, images_of(POINTS, views)).points, POINTS @ rig.left.r.T, atol=1e-6)


@each_method
def test_a_view_that_lacks_a_point_is_left_out(method):
    pixels = noisy(images_of(POINTS, VIEWS), 0.5)
    two = triangulate(VIEWS[:2], pixels[:2], method)
    for absent in (np.nan, np.inf):
        pixels[2] = absent
        three = triangulate(VIEWS, pixels, method)
        np.testing.assert_allclose(three.points, two.points)
        np.testing.assert_allclose(three.covariance, two.covariance)
        np.testing.assert_allclose(three.error_px, two.error_px)


@each_method
@pytest.mark.parametrize("right", [(np.nan, np.nan), (330, 200), (340, 200)], ids=["one view", "parallel", "behind"])
def test_a_point_that_cannot_be_located_is_nan_and_spares_the_others(method, right):
    result = triangulate(RIG, [[(330, 200), (330, 200)], [right, (309, 200)]], method)
    assert all(np.isnan(values[0]).all() for values in (result.points, result.covariance, result.error_px))
    assert result.points[1, 2] == pytest.approx(4.0)


def test_a_pixel_outside_the_lens_model_is_not_used():
    pixels = images_of(POINTS[:1], VIEWS)
    pixels[1] = (5000, 240)
    np.testing.assert_allclose(triangulate(VIEWS, pixels).points, POINTS[:1], atol=1e-7)


@each_method
def test_a_frame_without_detections_gives_no_points(method):
    assert triangulate(VIEWS, np.empty((3, 0, 2)), method).covariance.shape == (0, 3, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "dlt"}, "method must be one of"),
        ({"views": VIEWS[:1]}, "two views or more"),
        ({"views": [VIEWS[0], (FISHEYE, VIEWS[1][1].T)]}, "last row of the pose of view 1"),
        ({"pixels": np.zeros((5, 2, 2))}, "2 views x N points x 2"),
        ({"pixels": [[(1, 2)], []]}, "Put NaN"),
        ({"sigma_px": 0}, "positive"),
        ({"sigma_px": [1, 2]}, "one number or of shape"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(StereoError, match=message):
        triangulate(**{"views": VIEWS[:2], "pixels": np.zeros((2, 5, 2)), **changes})
