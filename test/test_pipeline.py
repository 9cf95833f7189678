"""The Python interface, from images to metres."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stereo_depth_ros import Camera, Rig, Settings, Status, StereoDepth, StereoError
from stereo_depth_ros.matching.sgm.plan import PRESETS
from support.layers import HEIGHT, WIDTH, X, box, depth_of, everywhere, photograph, texture

SLAB = box(220, 380, 60, 180)
INNER, WALL = np.s_[80:160, 240:360], np.s_[:40, 64:]


def make_rig(**options):
    return Rig.rectified(width=WIDTH, height=HEIGHT, focal_px=700.0, baseline_m=0.12, **options)


@pytest.fixture(scope="module")
def pair():
    """A wall at 4 m, and a slab at 2 m."""
    return photograph((texture(1, 1.3), everywhere, 21), (texture(2, 1.3), SLAB, 42))[:2]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_images_of_a_frame_agree(pair, preset):
    frame = depth_of(*pair, preset=preset)
    valid = frame.status == Status.VALID
    assert np.nanmedian(frame.depth[WALL]) == pytest.approx(4.0, rel=0.002)
    assert np.nanmedian(frame.depth[INNER]) == pytest.approx(2.0, rel=0.002)
    for image in frame.disparity, frame.sigma_d, frame.depth, frame.sigma_z, frame.points()[..., 0]:
        assert image.dtype == np.float32
        np.testing.assert_array_equal(np.isfinite(image), valid)
    assert frame.confidence[valid].min() >= np.float32(frame.settings.min_confidence)
    assert not frame.confidence[~valid].any()
    np.testing.assert_allclose(frame.points()[..., 0], (X - frame.rig.left.p[0, 2]) * frame.depth / 700, atol=1e-5)


def test_sigma_follows_the_z_squared_law(pair):
    frame = depth_of(*pair)
    frame = frame.with_uncertainty(frame.confidence, np.full_like(frame.sigma_d, 0.3))
    assert np.nanmedian(frame.sigma_z[WALL]) == pytest.approx(0.057, abs=0.0005)


@pytest.mark.parametrize("shift", [-30.5, 12.25])
def test_unequal_principal_points_count_once(shift):
    left, right, _ = photograph((texture(1), everywhere, 21 + shift))
    frame = depth_of(left, right, make_rig(cx=240, right_cx=240 - shift))
    assert frame.search.start == np.floor(shift)
    assert np.nanmedian(frame.disparity) == pytest.approx(21 + shift, abs=0.06)
    assert np.nanmedian(frame.depth) == np.nanmedian(frame.points()[..., 2]) == pytest.approx(4.0, rel=0.003)


@pytest.mark.parametrize("preset", PRESETS)
def test_depth_reaches_the_left_border_wherever_the_right_camera_sees(pair, preset):
    frame = depth_of(*pair, preset=preset)
    assert (abs(frame.disparity[:, 28:64] - 21) < 1).mean() > 0.97
    assert np.isfinite(frame.disparity[:, :19]).mean() < 0.01


def test_what_only_the_left_camera_sees_is_not_given_a_wrong_depth(pair):
    assert (abs(depth_of(*pair).disparity[64:176, 199:217] - 21) > 2).mean() < 0.05


def test_min_depth_sets_the_search(pair):
    assert depth_of(*pair, min_depth_m=1.9).search == range(48)
    with pytest.raises(StereoError, match="min_depth_m 0.1 needs 848 disparities"):
        depth_of(*pair, min_depth_m=0.1)


def test_only_a_confident_match_beyond_max_depth_is_infinite():
    blank = lambda x: np.full(x.shape, 90)  # noqa: E731
    left, right, _ = photograph((texture(1), everywhere, 21), (blank, SLAB, 42))
    frame = depth_of(left, right, max_depth_m=3.0)
    assert (frame.depth[WALL] == np.inf).mean() > 0.98
    np.testing.assert_array_equal(frame.depth == np.inf, frame.status == Status.TOO_FAR)
    assert np.isnan(frame.points()[WALL]).all()
    for min_confidence in 0.0, 0.7:
        assert not np.isposinf(depth_of(left, right, max_depth_m=3.0, min_confidence=min_confidence).depth[INNER]).any()


def test_max_sigma_makes_the_far_end_unknown(pair):
    sigma_z = depth_of(*pair).sigma_z
    limit = float(np.sqrt(np.nanmedian(sigma_z[WALL]) * np.nanmedian(sigma_z[INNER])))
    frame = depth_of(*pair, max_sigma_z_m=limit)
    assert (frame.status[WALL] == Status.IMPRECISE).mean() > 0.95
    assert np.isnan(frame.depth[frame.status == Status.IMPRECISE]).all()
    assert np.isfinite(frame.depth[INNER]).mean() > 0.95


def test_a_scale_shrinks_the_images_and_keeps_the_metres(pair):
    frame = depth_of(*pair, scale=0.5)
    assert frame.depth.shape == frame.left_rect.shape == (HEIGHT // 2, WIDTH // 2)
    assert np.nanmedian(frame.depth[:20]) == pytest.approx(4.0, rel=0.01)


def test_a_masked_body_is_neither_measured_nor_too_close():
    body = box(220, 420, 120, 240)
    left, right, _ = photograph((texture(1), everywhere, 21), (texture(2, 1.5), body, 150))
    frame = depth_of(left, right, mask=~body(X))
    np.testing.assert_array_equal(frame.status == Status.MASKED, body(X))
    assert not (frame.status == Status.TOO_CLOSE).any()
    with pytest.raises(StereoError, match="the mask is 5x4, but the left image is 480x240"):
        depth_of(left, right, mask=np.ones((4, 5)))


def test_a_vertical_rig_gives_the_same_depth_turned(pair):
    camera = Camera.from_intrinsics(HEIGHT, WIDTH, [[700, 0, HEIGHT / 2], [0, 700, WIDTH / 2], [0, 0, 1]])
    bottom_from_top = np.eye(4)
    bottom_from_top[1, 3] = -0.12
    frame = depth_of(*(image.T for image in pair), Rig.from_pose(camera, camera, bottom_from_top))
    assert np.nanmedian(frame.depth.T[WALL]) == pytest.approx(4.0, rel=0.005)
    assert np.nanmedian(frame.depth.T[INNER]) == pytest.approx(2.0, rel=0.005)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_result_does_not_depend_on_threads_or_on_earlier_pairs(pair, preset):
    expected = depth_of(*pair, preset=preset, threads=1)
    stereo = StereoDepth(make_rig(), Settings(preset=preset, disparity_range=64, threads=3, backend="cpu"))
    with ThreadPoolExecutor(3) as callers:
        frames = list(callers.map(lambda images: stereo.compute(*images), [pair, pair[::-1]] * 3))
    for frame in frames[::2]:
        for name in "disparity", "confidence", "sigma_z", "status":
            np.testing.assert_array_equal(getattr(frame, name), getattr(expected, name))


def test_a_frame_keeps_its_images_when_the_driver_reuses_its_buffers(pair):
    left, right = np.dstack([pair[0]] * 3), pair[1].copy()
    frame = depth_of(left, right)
    left[:], right[:] = 0, 0
    for kept, original in (frame.left_rect, pair[0]), (frame.left_color[..., 1], pair[0]), (frame.right_rect, pair[1]):
        np.testing.assert_array_equal(kept, original)


@pytest.mark.parametrize(
    "bad", [None, "left.png", np.zeros((10, 10), np.uint8), np.zeros((HEIGHT, WIDTH, 7), np.uint8)]
)
def test_what_is_no_image_of_this_rig_is_refused(pair, bad):
    for images in (bad, pair[1]), (pair[0], bad):
        with pytest.raises(StereoError):
            depth_of(*images)
