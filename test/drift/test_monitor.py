from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros import DriftMonitor, Rig, StereoError, load_rig
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.drift.monitor import BLIND_PAIRS
from stereo_depth_ros.drift.pacing import Pacer
from stereo_depth_ros.drift.picture import draw_residuals
from stereo_depth_ros.drift.settings import DriftSettings
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.world import rough, wall
from support.drifting import RECTIFIED, SIZE, angles, pair, raw_rig, still, watch

KNOCK = 0.3, 0.3, 0.3
DARK = (np.zeros(SIZE[::-1], np.uint8),) * 2
RIGS = {
    "rectified": RECTIFIED,
    "offset": Rig.rectified(*SIZE, 240.0, 0.12, cx=150, right_cx=185),
    "raw": raw_rig(),
    "vertical": raw_rig(direction=(0, 1)),
    "fisheye": raw_rig(model="equidistant"),
}


@pytest.mark.parametrize("kind", RIGS)
def test_a_turn_is_found_and_its_correction_is_sound(kind):
    rig, turn = RIGS[kind], (0.4, -0.6, 0.25)
    report = DriftMonitor(rig).update(*pair(0, turn, rig))
    assert report.state == "drifted"
    assert angles(report) == pytest.approx(turn, abs=0.03)
    assert report.corrected_rig.left == rig.left
    assert np.array_equal(report.corrected_rig.right.p, rig.right.p)
    after = DriftMonitor(report.corrected_rig).update(*pair(0, turn, rig))
    assert after.state == "ok"
    assert after.residual_rms_px < 0.15 < 1 < report.residual_rms_px


@pytest.mark.parametrize("turn", [(3, 0, 0), (0, 3, 0), (0, -3, 0), (0, 0, 3), (-3, 3, -3)])
def test_three_degrees_are_within_reach(turn):
    assert angles(DriftMonitor(RECTIFIED).update(*pair(0, turn))) == pytest.approx(turn, abs=0.03)


@pytest.mark.parametrize("kind", ["rectified", "raw"])
def test_a_change_of_focal_length_is_corrected(kind):
    rig = RIGS[kind]
    zoomed = Rig(rig.left, replace(rig.right, k=rig.right.k @ np.diag([1.008, 1.008, 1])))
    report = DriftMonitor(rig).update(*pair(rig=zoomed))
    assert report.state == "drifted"
    assert report.focal_scale == pytest.approx(0.008, rel=0.05 if kind == "rectified" else 0.25)
    assert report.corrected_rig.right.k == pytest.approx(zoomed.right.k, abs=0.15)


def test_a_knock_to_the_left_camera_shows_in_the_baseline():
    roll = cv2.Rodrigues(np.radians([0.0, 0.0, 2.5]))[0]
    report = DriftMonitor(RECTIFIED).update(*pair(rig=Rig(replace(RECTIFIED.left, r=roll), RECTIFIED.right)))
    assert (report.roll_deg, report.baseline_across_deg) == pytest.approx((2.5, -2.5), abs=0.1)
    assert report.uncorrectable
    assert "recalibrate" in report.summary


def test_one_flat_wall_leaves_the_baseline_open_but_not_the_yaw():
    sample = render([wall((0, 0, 2), rough(0.01))], RECTIFIED, right_turn_deg=(0, 0.3, 0))
    report = DriftMonitor(RECTIFIED).update(sample.left, sample.right)
    assert np.isnan(report.baseline_forward_deg)
    assert report.yaw_deg == pytest.approx(0.3, abs=0.02)


def test_the_depth_error_is_that_of_the_false_disparity():
    report = DriftMonitor(RECTIFIED).update(*pair(0, (0, 0.3, 0)))
    shift_px = 240 * np.radians(0.3) * (1 + (80 / 240) ** 2)  # at the median distance from the middle column
    assert report.depth_error_m == pytest.approx({z: 28.8 / (28.8 / z - shift_px) - z for z in (1, 2, 5, 10)}, rel=0.15)
    assert DriftMonitor(RECTIFIED).update(*pair(0, (0, 3, 0))).depth_error_m[10] == np.inf
    assert DriftMonitor(RECTIFIED).update(*pair(0, (0.3, 0, 0))).residual_median_px == pytest.approx(-1.33, abs=0.1)


def test_a_knock_is_confirmed_then_tried_then_corrected_then_withdrawn():
    monitor = DriftMonitor(RECTIFIED)
    assert [r.state for r in watch(monitor, still(4))] == ["ok"] * 4
    reports = watch(monitor, still(7, KNOCK))
    assert [str(r.verdict) for r in reports[:3]] == ["unconfirmed", "unconfirmed", "good"]
    assert [r.state for r in reports] == ["ok"] * 2 + ["drifted"] * 5
    assert [r.corrected for r in reports] == [False] * 5 + [True] * 2
    assert [r.uncorrected for r in reports[2:]] == [True] * 3 + [False] * 2
    assert reports[-1].active_rig is reports[-2].active_rig
    assert reports[-1].active_residual_rms_px < 0.1
    dark = watch(monitor, [DARK] * (BLIND_PAIRS + 1))[-1]
    assert (dark.state, dark.active_rig) == ("drifted", reports[-1].active_rig)
    back = watch(monitor, still(3))[-1]
    assert (back.state, back.active_rig) == ("ok", RECTIFIED)


def test_auto_correct_can_be_off_from_the_start_or_turned_off():
    off = DriftSettings(auto_correct=False)
    assert not any(r.corrected for r in watch(DriftMonitor(RECTIFIED, off), still(6, KNOCK)))
    monitor = DriftMonitor(RECTIFIED)
    assert watch(monitor, still(6, KNOCK))[-1].corrected
    monitor.settings = off
    report = monitor.update(*DARK)
    assert (report.corrected, report.uncorrected) == (False, True)


def test_the_state_has_hysteresis():
    monitor = DriftMonitor(RECTIFIED)
    states = [watch(monitor, still(12, (0, yaw, 0)))[-1].state for yaw in (0.085, 0.3, 0.085, -0.05)]
    assert states == ["ok", "drifted", "drifted", "ok"]


def test_a_small_step_is_not_taken_for_a_ramp():
    reports = watch(DriftMonitor(RECTIFIED), still(6) + still(14, (0, 0.095, 0)))
    assert max(report.yaw_deg for report in reports) < 0.11
    assert reports[-1].yaw_deg == pytest.approx(0.095, abs=0.01)


def test_repeating_a_pair_adds_no_certainty():
    reports = watch(DriftMonitor(RECTIFIED), [pair()] * 20)
    assert reports[-1].yaw_error_deg == pytest.approx(reports[0].yaw_error_deg, rel=0.05)


def test_darkness_makes_a_sound_rig_unknown_and_reset_forgets():
    monitor = DriftMonitor(RECTIFIED)
    reports = watch(monitor, [*still(3), *[DARK] * BLIND_PAIRS, pair()])
    assert [r.state for r in reports] == ["ok"] * (2 + BLIND_PAIRS) + ["unknown", "ok"]
    monitor.reset()
    assert (monitor.report.state, monitor.report.pairs) == ("unknown", 0)


def test_texture_in_one_corner_is_too_little():
    images = [image.copy() for image in pair(0, KNOCK)]
    for image in images:
        image[70:], image[:, 110:] = 128, 128
    report = watch(DriftMonitor(RECTIFIED), [images] * 6)[-1]
    assert (report.state, report.corrected_rig) == ("unknown", RECTIFIED)


def test_a_narrow_view_corrects_pitch_but_not_the_yaw_that_it_cannot_see():
    rig = Rig.rectified(*SIZE, 4000.0, 0.01)
    sample = render([wall((0, 0, 3), rough(0.001))], rig, right_turn_deg=(0.03, 0.02, 0))
    report = DriftMonitor(rig).update(sample.left, sample.right)
    turn = np.degrees(cv2.Rodrigues(report.corrected_rig.right.r.T)[0].ravel())
    assert turn == pytest.approx((0.03, 0, 0), abs=0.002)


def test_the_yaw_of_a_poor_calibration_is_left_alone_but_a_later_turn_is_corrected():
    flawed = Rig(RECTIFIED.left, replace(RECTIFIED.right, d=np.array([0.008, 0, 0, 0, 0])))
    monitor = DriftMonitor(RECTIFIED)
    first = watch(monitor, still(12, (0, 0.4, 0), flawed))[-1]
    assert first.doubtful_yaw_deg == pytest.approx(first.yaw_deg, abs=0.01)
    assert abs(first.corrected_rig.right.r[0, 2]) < 1e-5
    assert "not corrected" in first.summary
    later = watch(monitor, still(7, (0, 0.9, 0), flawed))[-1]
    assert np.degrees(-later.active_rig.right.r[0, 2]) == pytest.approx(0.5, abs=0.03)


def test_a_correction_restores_the_yaw_that_a_sound_rig_began_with():
    monitor = DriftMonitor(RECTIFIED)
    first = watch(monitor, still(4, (0, 0.07, 0)))[-1]
    assert (first.state, first.corrected_rig.right.r[0, 2]) == ("ok", pytest.approx(0, abs=1e-5))
    later = watch(monitor, still(7, (0.3, 0.37, 0)))[-1]
    assert later.yaw_deg == pytest.approx(0.37, abs=0.01)
    assert np.degrees(-later.active_rig.right.r[0, 2]) == pytest.approx(0.3, abs=0.01)


def test_a_real_rig_gets_its_depth_back_after_a_knock(data):
    rig = load_rig(*sorted(data.glob("euroc/V1_01_easy/mav0/cam?/sensor.yaml")))
    files = zip(*(sorted(data.glob(f"euroc/V1_01_easy_jpg/*_{side}.jpg")) for side in (0, 1)), strict=True)
    pairs = [[cv2.imread(str(path), 0) for path in paths] for paths in files]
    turn = cv2.Rodrigues(np.radians(KNOCK))[0]
    for_left, for_right, knocked = map(Rectifier, (rig.left, rig.right, replace(rig.right, r=turn @ rig.right.r)))
    monitor = DriftMonitor(rig.as_rectified())
    assert {monitor.update(for_left(left), for_right(right)).state for left, right in pairs} == {"ok"}
    report = watch(monitor, ((for_left(left), knocked(right)) for left, right in pairs[:30]))[-1]
    left_over_deg = np.degrees(cv2.Rodrigues(report.active_rig.right.r @ turn)[0].ravel())
    print(f"\nturn left after the correction: {left_over_deg}")
    assert left_over_deg == pytest.approx((0, 0, 0), abs=0.02)


def test_a_correction_lines_up_the_rows_as_far_as_a_turn_can_where_the_baseline_leans():
    roll = cv2.Rodrigues(np.radians([0.0, 0.0, 1.5]))[0]
    images = pair(rig=Rig(replace(RECTIFIED.left, r=roll), RECTIFIED.right))
    report = DriftMonitor(RECTIFIED).update(*images)
    after = DriftMonitor(report.corrected_rig).update(*images)
    assert abs(np.radians(report.baseline_as_turn_deg)) * RECTIFIED.focal_px > 0.2
    assert abs(after.residual_median_px) < 0.1
    assert after.vertical_px == pytest.approx(report.baseline_vertical_px, abs=0.02)


def test_kitti_keeps_its_depth(data):
    folder = data / "kitti_odometry/sequence_1"
    pairs = [[cv2.imread(str(folder / side / path.name), 0) for side in ("image_0", "image_1")]
             for path in sorted(folder.glob("image_0/*.png"))]  # fmt: skip
    for start in 0, 6:
        for report in watch(DriftMonitor(Rig.rectified(1226, 370, 707.1, 0.537, 601.9, 183.1)), pairs[start:]):
            assert report.yaw_deg > 0.4
            assert abs(report.corrected_rig.right.r[0, 2]) < 1e-5


@pytest.mark.parametrize(
    "convert",
    [lambda i: np.dstack([i] * 3), lambda i: i.astype(np.uint16) * 16, lambda i: i / 255.0, np.asfortranarray],
)
def test_every_kind_of_image_is_read(convert):
    report = DriftMonitor(RECTIFIED).update(*map(convert, pair(0, KNOCK)))
    assert angles(report) == pytest.approx(KNOCK, abs=0.02)


def test_a_large_image_gives_the_same_angles():
    rig = Rig.rectified(1600, 1200, 1200.0, 0.12)
    images = (cv2.resize(image, (1600, 1200), interpolation=cv2.INTER_CUBIC) for image in pair(0, KNOCK))
    assert angles(DriftMonitor(rig).update(*images)) == pytest.approx(KNOCK, abs=0.03)


@pytest.mark.parametrize("size", [(1, 1), (16, 16), (40, 30), (600, 20), (64, 48), (30, 2000)])
def test_tiny_images_are_unknown(size):
    left, right = np.random.default_rng(0).integers(0, 256, (2, *size[::-1]), np.uint8)
    monitor = DriftMonitor(Rig.rectified(*size, 100.0, 0.1))
    assert monitor.update(left, right).state == "unknown"


def test_a_wrong_size_is_refused_and_harms_nothing():
    monitor = DriftMonitor(RECTIFIED)
    with pytest.raises(StereoError, match="calibration is for 320x240"):
        monitor.update(pair()[0], pair()[1][1:])
    assert monitor.update(*pair()).state == "ok"


@pytest.mark.parametrize(("camera_hz", "expected"), [(30, 20), (7, 20), (2, 20), (1, 10)])
def test_pacing_keeps_the_rate_also_after_a_jump_back(camera_hz, expected):
    pacer, jitter = Pacer(), np.random.default_rng(0).integers(-(10**6), 10**6, 10 * camera_hz)
    stamps = (np.arange(10 * camera_hz) * 10**9 // camera_hz + jitter).tolist()
    for _ in range(2):
        assert expected <= sum(pacer.due(stamp, 2.0) for stamp in stamps) <= expected + 1


@pytest.mark.parametrize("kind", ["rectified", "vertical"])
def test_the_picture_shows_the_residuals_by_their_sign(kind):
    def coloured(turn):
        monitor = DriftMonitor(RIGS[kind])
        report = monitor.update(*pair(0, turn, RIGS[kind]))
        picture = draw_residuals(monitor.view, monitor.finding, report).astype(int)
        warmth = picture[..., 2] - picture[..., 0]
        return (warmth > 100).sum(), (warmth < -100).sum()

    orange, blue = coloured((-0.4, 0.4, 0))
    assert orange > 5 * sum(coloured((0, 0, 0))) / 2
    assert blue == 0
