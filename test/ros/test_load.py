"""Small runs of the benchmark and the soak. They check what is counted, and no timing."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")


def figures_of(module, *arguments):
    command = [sys.executable, "-m", f"stereo_depth_ros.ros.{module}", "--size", "160", "96", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.stdout, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_benchmark_measures_both_nodes():
    figures = figures_of("benchmark", "--disparity-range", "32", "--seconds", "0.2")
    assert figures["rate_over_opencv"] == pytest.approx(figures["rate_hz"] / figures["opencv_rate_hz"], rel=0.02)
    assert figures["depth_latency_ms"] > 0
    assert {"latency_ms", "overload_latency_frames", "idle_cpu_share", "first_depth_s"} < set(figures)


def test_a_short_soak_accounts_for_every_image():
    figures = figures_of("soak", "--pairs", "300")
    assert figures["clean_exit"]
    assert figures["images_unaccounted_for"] == 0
    assert figures["pairs_published"] > 50
    assert "pairs_dropped_internal_error" not in figures
