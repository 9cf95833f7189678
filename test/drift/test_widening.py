from dataclasses import replace

import numpy as np
import pytest

from stereo_depth_ros import DriftMonitor, Rig, Settings, StereoDepth, StereoError
from stereo_depth_ros.drift.correction import corrected, correction_between, with_correction
from stereo_depth_ros.drift.widening import KnownDrift, widen
from support.drifting import RECTIFIED, pair, raw_rig, shot


def drifted(turn, rig=RECTIFIED, **settings):
    report = DriftMonitor(rig).update(*pair(0, turn, rig))
    settings = Settings(backend="cpu", disparity_range=48, **settings)
    return report, *(StereoDepth(r, settings).compute(*pair(0, turn, rig)) for r in (rig, report.corrected_rig))


@pytest.mark.parametrize(
    ("turn", "rig"),
    [((0, 0.25, 0), RECTIFIED), ((0.15, 0, 0.3), RECTIFIED), ((0.25, 0, 0), raw_rig(direction=(0, 1)))],
)
def test_sigma_covers_the_error_of_an_uncorrected_drift(turn, rig):
    report, frame, _ = drifted(turn, rig)
    widened = widen(frame, report.known, rig)
    error = abs(widened.disparity - shot(0, turn, rig).disparity)
    given = np.isfinite(error)
    before, after = ((error <= f.sigma_d)[given].mean() for f in (frame, widened))
    assert given.mean() > 0.3
    assert before < 0.55 < after < 0.97


def test_depth_that_yaw_has_made_wrong_is_withheld():
    report, frame, _ = drifted((0, 0.7, 0))
    assert np.isfinite(frame.depth).mean() > 0.5
    assert np.isfinite(widen(frame, report.known, RECTIFIED).depth).mean() < 0.001


@pytest.mark.parametrize("scale", [1.0, 0.5])
def test_only_an_uncorrected_frame_of_the_same_calibration_is_widened(scale):
    report, frame, fixed = drifted((0.3, 0.3, 0.3), scale=scale)
    assert widen(frame, report.known, RECTIFIED) is not frame
    assert widen(fixed, report.known, RECTIFIED) is fixed
    assert widen(frame, None, RECTIFIED) is frame
    assert widen(frame, report.known, Rig.rectified(320, 240, 241.0, 0.12)) is frame


@pytest.mark.parametrize("change", [{"yaw_deg": "nan"}, {"roll_deg": "a lot"}, {"version": "2"}])
def test_a_malformed_report_is_refused(change):
    values = DriftMonitor(RECTIFIED).update(*pair(0, (0.3, 0.3, 0.3))).values()
    assert KnownDrift.from_values(values).yaw_deg == pytest.approx(0.3, abs=0.02)
    assert KnownDrift.from_values(values | {"state": "ok"}) is None
    with pytest.raises(StereoError, match="drift report"):
        KnownDrift.from_values(values | change)


@pytest.mark.parametrize("rig", [RECTIFIED, raw_rig(), raw_rig(direction=(0, 1))])
def test_a_correction_can_be_read_back_and_belongs_to_its_calibration(rig):
    drift = np.array([0.01, -0.02, 0.03, 0.002, 0, 0])
    right = corrected(rig, drift).right
    assert correction_between(rig, right) == pytest.approx(drift, abs=1e-9)
    assert with_correction(rig, right) == corrected(rig, drift)
    assert with_correction(Rig(rig.left, replace(rig.right, d=rig.right.d + 0.01)), right) is None
