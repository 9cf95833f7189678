from dataclasses import replace

import numpy as np
import pytest

from stereo_depth_ros.camera.rig import Rig
from stereo_depth_ros.evaluation.methods import Estimate
from stereo_depth_ros.evaluation.metrics import REMOVED_SHARES, mean_score, score, sparsification
from stereo_depth_ros.recordings.datasets import Sample

NAN = np.nan
TRUTH = np.array([[10, 10, 10, 10, 100, 10, 10, NAN]], np.float32)
FOUND = np.array([[10, 10.75, 11.5, 14, 104, NAN, 30, 10]], np.float32)
VISIBLE = np.array([[1, 1, 1, 1, 1, 1, 0, 0]], bool)
IMAGE = np.zeros(TRUTH.shape, np.uint8)
RIG = Rig.rectified(width=8, height=1, focal_px=100.0, baseline_m=0.2, cx=0, right_cx=10)
SAMPLE = Sample("by hand", IMAGE, IMAGE, TRUTH, VISIBLE, RIG)


def test_figures_equal_those_worked_out_by_hand():
    confidence = np.array([[0.9, 0.8, 0.7, 0.1, 0.2, 0, 0, 0]])
    figures = score(Estimate(FOUND, 0.002, confidence, np.ones(TRUTH.shape)), SAMPLE).figures
    depth, true_depth = 20 / (FOUND[0, :5] + 10), np.array([1, 1, 1, 1, 20 / 110])
    assert figures == pytest.approx(
        {
            "density": 500 / 6,
            "recall": 50,
            "bad_0.5": 80,
            "bad_1": 60,
            "bad_2": 40,
            "bad_3": 40,
            "d1": 20,
            "epe_px": 10.25 / 5,
            "published_of_all": 600 / 7,
            "wrong_of_all": 300 / 7,
            "time_ms": 2,
            "abs_rel": np.mean(abs(depth / true_depth - 1)),
            "rmse_m": np.linalg.norm(depth - true_depth) / 5**0.5,
            "log_rmse": np.linalg.norm(np.log(depth / true_depth)) / 5**0.5,
            "confidence_error": (10 + 20 + 30 + 10 + 20) / 5,
            "ause": 0,
            "in_1_sigma": 40,
            "in_3_sigma": 60,
        },
        rel=1e-5,
    )


def test_only_the_region_is_scored():
    figures = score(Estimate(FOUND, 0), replace(SAMPLE, region=np.arange(8)[None] < 2)).figures
    assert (figures["recall"], figures["epe_px"], figures["wrong_of_all"]) == (100, 0.375, 0)


def test_an_empty_estimate_lowers_the_mean_density_and_leaves_the_errors_alone():
    ones = np.ones(TRUTH.shape)
    mean = mean_score([score(Estimate(found, 0, ones, ones), SAMPLE) for found in (FOUND * NAN, FOUND)])
    assert (mean.figures["density"], mean.figures["bad_2"]) == pytest.approx((250 / 6, 40))
    assert mean.curves["coverage"][-1] == 100


def test_sparsification_equals_sorting_and_cutting():
    losses, doubt = np.random.default_rng(0).random((2, 1000))
    expected = [losses[np.argsort(doubt)][: round(1000 * (1 - share))].mean() for share in REMOVED_SHARES]
    np.testing.assert_allclose(sparsification(losses, doubt), expected)


def test_a_constant_confidence_earns_nothing_from_the_order_of_pixels():
    np.testing.assert_allclose(sparsification(np.arange(100.0), np.ones(100)), 49.5)
