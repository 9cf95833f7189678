import cv2
import numpy as np
import pytest

from stereo_depth_ros import Settings, StereoDepth, load_rig
from stereo_depth_ros.depth.device import Device
from stereo_depth_ros.depth.pixels import Match
from stereo_depth_ros.depth.temporal import Fusion
from stereo_depth_ros.evaluation.scenes.variety import random_scene
from stereo_depth_ros.matching.cpu.device import Cpu
from support.slabs import slab_pair, stereo_for

SHAPE = 20, 45


def fused(disparities, sigmas, brightness=None, device=None):
    """The match that is given out for each of a sequence, whose items are numbers or images."""
    device = device or Cpu(1)
    fusion, results = Fusion(device, SHAPE), []
    for disparity, sigma, grey in zip(disparities, sigmas, brightness or [100] * len(sigmas), strict=True):
        match = Match(*(np.full(SHAPE, value, np.float32) for value in (disparity, 0.9, sigma)), np.zeros(SHAPE, "u1"))
        device.each(SHAPE, fusion.job(np.full(SHAPE, grey, np.uint8), match))
        results.append(match)
    return results


def both_ways(pairs, **settings):
    """The frames without fusion, and with it."""
    stereos = (stereo_for(pairs[0][0], temporal_fusion=on, **settings) for on in (False, True))
    return [[stereo.compute(left, right) for left, right, *_ in pairs] for stereo in stereos]


def test_the_kernel_equals_the_formula():
    rng = np.random.default_rng(0)
    disparities = np.where(rng.random((6, *SHAPE)) < 0.2, np.nan, rng.normal(9, 0.3, (6, *SHAPE)))
    sequence = disparities, rng.uniform(0.1, 0.5, (6, *SHAPE)), list(rng.integers(90, 110, (6, *SHAPE)))
    fast, slow = (np.array(fused(*sequence, device)) for device in (Cpu(1), Device()))
    np.testing.assert_allclose(fast, slow, 1e-4)


def test_disparities_are_weighted_by_their_sigmas():
    weights = 0.93 / 0.2**2, 1 / 0.4**2
    assert fused([2, 2.6], [0.2, 0.4])[1].disparity == pytest.approx(np.average([2, 2.6], weights=weights))


def test_repeating_one_match_does_not_shrink_its_sigma():
    assert fused([5] * 30, [0.3] * 30)[-1].sigma_d == pytest.approx(0.3)


@pytest.mark.parametrize(("disparity", "grey"), [(7, 100), (5.2, 140)])
def test_a_jump_or_a_change_of_brightness_starts_afresh(disparity, grey):
    last = fused([5] * 5 + [disparity], [0.3] * 6, [100] * 5 + [grey])[-1]
    assert last.disparity[2:-2, 2:-2] == pytest.approx(disparity)
    assert last.sigma_d == pytest.approx(0.3)


def test_a_gap_is_not_filled_and_loses_no_history():
    gap, after = fused([5, 5, 5, np.nan, 5.3], [0.3] * 5)[-2:]
    assert np.isnan(gap.disparity).all()
    assert (after.disparity < 5.1).all()


@pytest.mark.parametrize("px_a_frame", [0.01, 0.03, 0.1, 0.3])
def test_a_slow_approach_lags_by_about_sigma_at_most(px_a_frame):
    truths = 5 + px_a_frame * np.arange(60)
    for match, truth in zip(fused(truths, [0.1] * 60), truths, strict=True):
        assert (truth - match.disparity < 1.5 * match.sigma_d).all()


@pytest.mark.parametrize("matcher", ["sgm", "block"])
def test_a_moving_object_leaves_no_trail(matcher):
    pairs = [slab_pair(slab_x=x) for x in [40] * 6 + list(range(46, 90, 6))]
    for plain, frame in zip(*both_ways(pairs, matcher=matcher, min_confidence=0), strict=True):
        assert np.nanmax(abs(frame.disparity - plain.disparity) / plain.sigma_d) < 4
    behind = frame.disparity[20:44, 40:70]
    assert np.nanmax(abs(behind - 4)) < 0.5 and np.isfinite(behind).mean() > 0.95


def test_noise_averages_out_and_sigma_stays_honest():
    rng, scene = np.random.default_rng(0), random_scene(5, size=(240, 160), disparity_range=32)
    noisy = np.array([scene.left, scene.right]) + rng.normal(0, 4, (12, 2, 160, 240))
    frames = [sequence[-1] for sequence in both_ways(noisy.round().clip(0, 255).astype(np.uint8))]
    both = np.isfinite(frames[0].disparity + frames[1].disparity + scene.disparity)
    errors = [abs(frame.disparity - scene.disparity)[both] for frame in frames]
    before, after = ((error <= frame.sigma_d[both]).mean() for error, frame in zip(errors, frames, strict=True))
    clean = both_ways([(scene.left, scene.right)])[0][0].disparity
    noise = [np.nanmedian(abs(frame.disparity - clean)[both]) for frame in frames]
    assert noise[1] < 0.85 * noise[0]
    assert np.median(errors[1]) < np.median(errors[0])
    assert after == pytest.approx(before, abs=0.05)


def test_flicker_on_a_still_camera_is_at_least_halved(data):
    cameras = [data / "euroc/V1_01_easy/mav0" / name for name in ("cam0", "cam1")]
    rig = load_rig(*(camera / "sensor.yaml" for camera in cameras))
    images = [[cv2.imread(str(path), 0) for path in sorted(camera.glob("data/*.png"))] for camera in cameras]
    flicker = []
    for on in False, True:
        stereo = StereoDepth(rig, Settings(temporal_fusion=on))
        disparity = np.array([frame.disparity for frame in map(stereo.compute, *images)])
        change, toggles = np.nanmean(abs(np.diff(disparity, axis=0))), np.diff(np.isnan(disparity), axis=0).mean()
        flicker.append([change, np.nanmean(disparity.std(0))])
        print(f"fusion {on}: change {change:.3f} px, deviation {flicker[-1][1]:.3f} px, come and go {toggles:.2%}")
    assert (np.divide(flicker[1], flicker[0]) < 0.5).all()
