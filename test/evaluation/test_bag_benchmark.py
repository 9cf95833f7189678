import pytest

from stereo_depth_ros import Settings
from stereo_depth_ros.evaluation.bag_benchmark import measure_bag


def test_the_benchmark_runs_and_its_figures_agree_with_each_other():
    figures = measure_bag(Settings(disparity_range=16, threads=1), size=(128, 80), short=2, long=5)
    assert (figures["short_pairs"], figures["pairs"]) == (2, 5)
    assert figures["share_of_pipeline"] == pytest.approx(figures["bag_hz"] / figures["pipeline_hz"])
    assert figures["peak_mb"] == pytest.approx(figures["short_peak_mb"] * (1 + figures["memory_growth"]))
    assert 20 < figures["peak_mb"] < 20_000
