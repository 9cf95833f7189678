from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from stereo_depth_ros import DriftMonitor, Rig
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.drift.pairs import check_frame
from stereo_depth_ros.drift.verdict import Verdict
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.world import Material, Texture, wall
from support.drifting import RECTIFIED, SIZE, angles, pair, raw_rig, still, watch


def compressed(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_UNCHANGED)


def noise(seed):
    return np.random.default_rng(seed).normal(10, 3, SIZE[::-1]).clip(0, 255).astype(np.uint8)


def checks(rig):
    sample = render([wall((0, 0, 2), Material(0.5, (Texture("checks", 0.1),)))], rig)
    return sample.left, sample.right


FAULTS = {
    "swapped": (Verdict.SWAPPED, lambda rig: pair(rig=rig)[::-1]),
    "identical": (Verdict.IDENTICAL, lambda rig: (pair(rig=rig)[0],) * 2),
    "compressed copy": (Verdict.IDENTICAL, lambda rig: (pair(rig=rig)[0], compressed(pair(rig=rig)[0]))),
    "late": (Verdict.DIFFERENT_MOMENTS, lambda rig: (pair(rig=rig)[0], pair(2, rig=rig)[1])),
    "unrelated": (Verdict.DIFFERENT_MOMENTS, lambda rig: (pair(rig=rig)[0], pair(rig=rig, seed=1)[1])),
    "dark": (Verdict.FEATURELESS, lambda rig: (noise(0), noise(1))),
    "covered": (Verdict.FEATURELESS, lambda rig: (pair(rig=rig)[0], noise(1))),
}
RIGS = {"rectified": RECTIFIED, "raw": raw_rig(), "vertical": raw_rig(direction=(0, 1))}


def frame_of(rig, left, right):
    return SimpleNamespace(rig=rig, left_rect=Rectifier(rig.left)(left), right_rect=Rectifier(rig.right)(right))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", RIGS)
def test_a_bad_pair_is_named_and_changes_nothing(kind, fault):
    rig, (verdict, make) = RIGS[kind], FAULTS[fault]
    first = DriftMonitor(rig).update(*make(rig))
    assert (first.verdict, first.state, first.pairs) == (verdict, "unknown", 0)
    assert verdict.message in first.summary
    *_, before, after = watch(DriftMonitor(rig), [*[pair(rig=rig)] * 3, make(rig)])
    assert (after.verdict, after.state) == (verdict, "ok")
    assert np.array_equal(angles(before), angles(after))
    assert check_frame(frame_of(rig, *make(rig)), make(rig)).bad == verdict.bad


@pytest.mark.parametrize("kind", RIGS)
def test_check_frame_passes_sound_pairs_only(kind):
    rig = RIGS[kind]
    assert check_frame(frame_of(rig, *pair(rig=rig))) is Verdict.GOOD
    assert check_frame(frame_of(rig, *pair(0, (0.4, -0.6, 0.25), rig))) is Verdict.MISALIGNED
    assert not check_frame(frame_of(rig, *checks(rig))).bad


def test_a_swap_is_seen_where_infinity_has_a_negative_disparity():
    rig = Rig.rectified(*SIZE, 240.0, 0.12, right_cx=167.0)
    left, right = pair(rig=rig)
    for images, verdict in ((left, right), Verdict.GOOD), ((right, left), Verdict.SWAPPED):
        assert DriftMonitor(rig).update(*images).verdict is verdict
        assert check_frame(frame_of(rig, *images)) is verdict


def test_two_black_images_are_dark_rather_than_identical():
    black = (np.zeros(SIZE[::-1], np.uint8),) * 2
    assert check_frame(frame_of(RECTIFIED, *black), black) is Verdict.FEATURELESS


def test_a_panning_camera_out_of_step_is_not_drift():
    monitor = DriftMonitor(RECTIFIED)
    before = watch(monitor, still(4))[-1]
    pans = (0, 0.5, 0), (0.3, -0.4, 0), (-0.2, 0.9, 0.1), (0, 0.3, 0), (0.2, -0.8, 0), (0, 0.5, 0)
    reports = watch(monitor, [pair(0, pan) for pan in pans])
    assert [report.verdict for report in reports] == [Verdict.UNCONFIRMED] + [Verdict.DIFFERENT_MOMENTS] * 5
    assert reports[-1].state == "unknown"
    assert np.array_equal(angles(reports[-1]), angles(before))


def test_a_stray_first_pair_is_dropped():
    reports = watch(DriftMonitor(RECTIFIED), [pair(0, (0, 0.5, 0)), *still(3)])
    assert [report.state for report in reports[1:]] == ["unknown", "unknown", "ok"]
    assert angles(reports[-1]) == pytest.approx((0, 0, 0), abs=0.02)
