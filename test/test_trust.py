"""What a robot relies on with the default settings: no guess where stereo cannot know, and precision where it can."""

import numpy as np
import pytest

from stereo_depth_ros import Rig, Status
from stereo_depth_ros.evaluation.scenes.failures import failure_scene
from stereo_depth_ros.matching.sgm.plan import PRESETS
from support.layers import HEIGHT, WIDTH, X, Y, box, depth_of, everywhere, photograph, texture


def wrong_share(frame, truth, region):
    return (abs(frame.disparity - truth) > 2)[region].mean()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("noise", [0, 0.7, 2, 6])
def test_a_blank_wall_is_unknown(preset, noise):
    left, right, _ = photograph((lambda x: 150 + 0.02 * Y, everywhere, 20), noise=noise)
    frame = depth_of(left, right, preset=preset)
    assert np.isnan(frame.depth).mean() >= 0.99


@pytest.mark.parametrize("name", ["blank_wall", "sky", "fence", "railing", "bricks", "too_close"])
def test_few_wrong_pixels_where_stereo_fails(name):
    scene = failure_scene(name, seed=7)
    assert wrong_share(depth_of(scene.left, scene.right, scene.rig), scene.disparity, scene.region) <= 0.01


@pytest.mark.parametrize("outline", [everywhere, box(-999, 999, 60, 180), box(130, 400, 40, 200)])
@pytest.mark.parametrize(("period", "disparity"), [(8, 21), (12, 30), (16, 20.5), (23.3, 37.7), (32, 45)])
@pytest.mark.parametrize("sharpness", [1, 20])
def test_a_fence_is_right_or_unknown(outline, period, disparity, sharpness):
    bars = lambda x: 128 + 70 * np.tanh(sharpness * np.sin(2 * np.pi * (x + 0.3) / period))  # noqa: E731
    left, right, truth = photograph((texture(1), everywhere, 5), (bars, outline, disparity))
    frame = depth_of(left, right)
    assert wrong_share(frame, truth, outline(X)) <= 0.01
    assert (frame.status == Status.TOO_CLOSE).mean() <= 0.01


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("times_range", [1.2, 1.7, 2.3, 3])
def test_an_object_nearer_than_the_search_is_too_close(preset, times_range):
    outline, disparity = box(220, 420, 40, 200), 63 * times_range
    left, right, truth = photograph((texture(1), everywhere, 10), (texture(2, 1.5), outline, disparity))
    frame = depth_of(left, right, preset=preset)
    assert wrong_share(frame, truth, outline(X)) <= 0.01
    close = frame.status == Status.TOO_CLOSE
    assert close[outline(X)].mean() >= 0.8
    assert (frame.depth[close] == -np.inf).all()
    assert np.median(frame.close_depth[close]) == pytest.approx(84 / disparity, rel=0.03)


@pytest.mark.parametrize("grain_px", [0.5, 1.5, 3])
@pytest.mark.parametrize("disparity", [78, 90, 117, 142, 160, 186])
def test_a_smaller_object_is_too_close_at_any_fraction_of_a_coarse_pixel(disparity, grain_px):
    outline = box(300, 400, 60, 160)
    left, right, _ = photograph((texture(1, grain_px), everywhere, 10), (texture(2, grain_px), outline, disparity))
    assert (depth_of(left, right).status[outline(X)] == Status.TOO_CLOSE).mean() >= 0.8


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("grain_px", [0.3, 1, 3])
def test_unrelated_images_give_next_to_nothing(preset, grain_px):
    left, right = (photograph((texture(seed, grain_px), everywhere, 0), seed=seed)[0] for seed in (1, 2))
    assert np.isnan(depth_of(left, right, preset=preset).depth).mean() > 0.99


@pytest.mark.parametrize("start", [200, 201])
@pytest.mark.parametrize(("grain_px", "disparity"), [(0.3, 30), (0.8, 17), (1.2, 45)])
def test_a_pole_six_pixels_wide_is_found(start, grain_px, disparity):
    pole = box(start, start + 6)
    left, right, _ = photograph((texture(1, grain_px), everywhere, 8), (texture(2, grain_px), pole, disparity))
    found = (abs(depth_of(left, right).disparity - disparity) <= 2) & pole(X)
    assert found.any(1).mean() >= 0.8


@pytest.mark.parametrize(("across", "down"), [(0.02, 0), (0, 0.05), (-0.03, 0.04)])
def test_a_slanted_plane_is_precise_and_does_not_lock_to_whole_pixels(across, down):
    surface, truth = texture(3), 25 + across * X + down * Y
    left = photograph((surface, everywhere, 0))[0]
    right = photograph((lambda x: surface((x + 25 + down * Y) / (1 - across)), everywhere, 0), seed=1)[0]
    disparity = depth_of(left, right).disparity[:, 64:]
    assert np.isfinite(disparity).mean() > 0.98
    assert np.nanmean(abs(disparity - truth[:, 64:])) <= 0.07
    tenths = np.bincount((disparity[np.isfinite(disparity)] % 1 * 10).astype(int)) / np.isfinite(disparity).sum()
    assert ((tenths >= 0.07) & (tenths <= 0.13)).all()


def test_a_box_stands_200_mm_before_its_wall():
    face = box(200, 360, 60, 180)
    left, right, _ = photograph((texture(1), everywhere, 36 / 1.013), (texture(2), face, 36 / 0.813))
    depth = depth_of(left, right, Rig.rectified(width=WIDTH, height=HEIGHT, focal_px=600, baseline_m=0.06)).depth
    assert np.nanmedian(depth[~face(X)]) - np.nanmedian(depth[face(X)]) == pytest.approx(0.2, abs=0.001)
