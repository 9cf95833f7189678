"""The benchmark measures what it says. No test here asserts a speed."""

import argparse
import time
from dataclasses import replace

import numpy as np
import pytest

from stereo_depth_ros import Settings, StereoDepth, StereoError
from stereo_depth_ros.cli.options import add_settings, read_settings
from stereo_depth_ros.evaluation.benchmark import processes, workload
from stereo_depth_ros.evaluation.benchmark.memory import in_fresh_process, status_mb
from stereo_depth_ros.evaluation.benchmark.stages import CLOSE_SEARCH, TimedCpu
from stereo_depth_ros.evaluation.benchmark.timing import in_turns
from stereo_depth_ros.evaluation.opencv_chain import OpenCvChain


@pytest.mark.parametrize("size", [(320, 240), (621, 188)])
def test_both_contenders_find_the_same_cloud_in_frames_that_change(size):
    rig, pairs = workload.raw_rig(size), workload.raw_pairs(size)
    assert len({left.tobytes() for left, _ in pairs}) == len(pairs) > 1
    for pair in pairs:
        ours = StereoDepth(rig, Settings(disparity_range=48)).compute(*pair).points()
        theirs = OpenCvChain(rig, 48).points(*pair)
        both = np.isfinite(ours[..., 2]) & np.isfinite(theirs[..., 2]) & (theirs[..., 2] > 0)
        assert both.mean() > 0.3
        assert np.median(np.linalg.norm(ours[both] - theirs[both], axis=1) / ours[both][:, 2]) < 0.05


def test_contenders_take_turns_on_the_same_changing_inputs():
    calls = []

    def contender(name):
        return lambda frame: (calls.append(f"{name}{frame}"), time.sleep(0.021))

    milliseconds = in_turns([contender("a"), contender("b")], [(0,), (1,), (2,)], turns=2)
    assert calls == ["a2", "b2", "a0", "b0", "a1", "b1"]
    assert min(milliseconds) >= 21


@pytest.mark.parametrize("preset", ["fast", "balanced"])
@pytest.mark.parametrize("close", [False, True])
def test_timing_the_stages_changes_no_result(preset, close):
    rig, pair = workload.raw_rig((160, 120)), workload.raw_pairs((160, 120))[0]
    settings, device = Settings(preset=preset, disparity_range=32, detect_too_close=close, backend="cpu"), TimedCpu(2)
    timed, plain = StereoDepth(rig, settings, device=device).compute(*pair), StereoDepth(rig, settings).compute(*pair)
    np.testing.assert_array_equal(timed.depth, plain.depth)
    assert {"search", "rate", "judge", "depth"} <= set(device.seconds)
    assert (CLOSE_SEARCH in device.seconds) == close


def test_a_fresh_process_does_not_inherit_the_peak():
    ballast = np.ones(400_000_000, np.uint8)
    assert in_fresh_process(status_mb, "VmHWM") < ballast.nbytes / 1e6 < status_mb("VmHWM")


def test_settings_survive_the_command_line():
    parser = argparse.ArgumentParser()
    add_settings(parser, Settings)
    settings = replace(Settings(), preset="fast", min_disparity=-16, detect_too_close=False, temporal_fusion=True)
    assert read_settings(parser.parse_args(processes.flags(settings)), Settings) == settings


def test_a_process_that_fails_is_not_timed():
    with pytest.raises(StereoError, match="(?s)status 2.*--out"):
        processes.run_module("stereo_depth_ros", "run")
