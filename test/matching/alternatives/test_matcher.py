import subprocess
import sys

import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth, StereoError
from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.depth.cells import without_margins
from stereo_depth_ros.depth.device import Device
from stereo_depth_ros.depth.status import Status
from stereo_depth_ros.evaluation.fitting.alternatives import fit_alternative
from stereo_depth_ros.evaluation.fitting.examples import Example
from stereo_depth_ros.evaluation.scenes.failures import failure_scene
from stereo_depth_ros.evaluation.scenes.variety import random_scene
from stereo_depth_ros.matching.alternatives.costs import COSTS
from stereo_depth_ros.matching.alternatives.matcher import Alternative
from stereo_depth_ros.matching.alternatives.methods import METHODS
from stereo_depth_ros.matching.alternatives.rating import rate_map, shipped
from stereo_depth_ros.matching.alternatives.sparse import interpolated
from stereo_depth_ros.matching.cpu.device import Cpu
from support.slabs import slab_pair, stereo_for


@pytest.fixture(params=[name for name in METHODS if name != "onnx"])
def matcher(request):
    if request.param == "graph_cut":
        pytest.importorskip("ortools")
    return request.param


def compute(left, right, **settings):
    return stereo_for(left, **{"cost": "zncc", **settings}).compute(left, right)


def shares(frame, truth):
    """Of the pixels that are right, and of those that are wrong."""
    error = abs(frame.disparity - truth)
    return (error < 0.5).mean(), (error > 2).mean()


def test_the_settings_offer_exactly_these_methods_and_costs():
    choices = {each.name: set(each.choices) for each in Settings.declarations()}
    assert (choices["matcher"], choices["cost"]) == (set(METHODS), set(COSTS))


def test_fitting_gives_a_model_of_the_shipped_form_that_tells_right_from_wrong():
    left, right, truth = slab_pair()
    examples = [Example(left, right, truth, 32), Example(left, right[::-1], truth * np.inf, 32)] * 8
    settings = Settings(matcher="block")
    weights = fit_alternative(settings, examples, 1000)
    assert weights.shape == shipped("block", "census").shape
    matcher = Alternative(Cpu(1), left.shape, range(32), settings, weights)
    related, unrelated = (np.median(matcher.match(left, other).confidence) for other in (right, right[::-1].copy()))
    assert related > 0.9 and unrelated < 0.1


@pytest.mark.parametrize("cost", COSTS)
def test_every_matcher_measures_with_every_cost(matcher, cost):
    left, right, truth = slab_pair()
    frame = compute(left, right, matcher=matcher, cost=cost)
    right_share, wrong_share = shares(frame, truth)
    assert right_share > 0.6 and wrong_share < 0.02
    assert (np.isfinite(frame.depth) == (frame.status == Status.VALID)).all()
    assert np.nanmedian(frame.depth) == pytest.approx(5, 0.02)


def test_negative_disparities(matcher):
    left, right, truth = slab_pair(-14, -6)
    assert shares(compute(left, right, matcher=matcher, right_cx_shift=20), truth)[0] > 0.6


@pytest.mark.parametrize("shape", [(1, 1), (2, 70), (70, 3), (33, 65)])
def test_any_size_with_the_largest_window(matcher, shape):
    left, right, _ = slab_pair(shape=shape)
    assert compute(left, right, matcher=matcher, window_size=21, disparity_range=48).depth.shape == shape


def test_threads_and_earlier_pairs_change_nothing(matcher):
    left, right, _ = slab_pair(shape=(128, 160))
    stereo = stereo_for(left, matcher=matcher, cost="ssd", threads=3)
    stereo.compute(right[::-1], left)
    again, fresh = stereo.compute(left, right), compute(left, right, matcher=matcher, cost="ssd", threads=1)
    np.testing.assert_array_equal([again.disparity, again.sigma_d], [fresh.disparity, fresh.sigma_d])


WEAKER = {("belief_propagation", "ssd"): 0.03, ("sparse", "census"): 0.04}  # as docs/matchers.md says


@pytest.mark.parametrize("cost", COSTS)
def test_nothing_is_made_of_blank_or_unrelated_images(matcher, cost):
    blank = np.full((64, 160), 90, np.uint8)
    assert not np.isfinite(compute(blank, blank, matcher=matcher, cost=cost).disparity).any()
    unrelated = compute(slab_pair()[0], slab_pair(seed=1)[1], matcher=matcher, cost=cost)
    assert np.isfinite(unrelated.disparity).mean() < WEAKER.get((matcher, cost), 0.02)


@pytest.fixture(scope="module", params=["fence", "blank_wall"])
def hazard(request):
    return failure_scene(request.param, rig=Rig.rectified(width=240, height=40, focal_px=500, baseline_m=0.1))


@pytest.mark.parametrize("cost", COSTS)
def test_little_wrong_depth_is_published_of_a_fence_or_a_noisy_wall(matcher, cost, hazard):
    frame = compute(hazard.left, hazard.right, matcher=matcher, cost=cost, disparity_range=64)
    assert (abs(frame.disparity - hazard.disparity)[hazard.region] > 2).mean() < WEAKER.get((matcher, cost), 0.02)


@pytest.mark.parametrize(
    ("setting", "status"),
    [
        ({"uniqueness_ratio": 100}, Status.AMBIGUOUS),
        ({"disp12_max_diff": 1}, Status.OCCLUDED),
        ({"speckle_size": 2000}, Status.SPECKLE),
    ],
)
def test_each_check_rejects_only_when_it_is_on(matcher, setting, status):
    left, right, _ = slab_pair()
    off = {"matcher": matcher, "min_confidence": 0, "disp12_max_diff": -1, "speckle_size": 0, "speckle_range": 0}
    lax, strict = compute(left, right, **off), compute(left, right, **off | setting)
    assert not (lax.status == status).any()
    assert (strict.status == status).sum() > 30


def test_census_and_zncc_survive_an_exposure_change_that_breaks_sad():
    left, right, truth = slab_pair()
    darker = (0.4 * right + 5).astype(np.uint8)
    found = {cost: shares(compute(left, darker, matcher="block", cost=cost, min_confidence=0), truth) for cost in COSTS}
    assert min(found["census"][0], found["zncc"][0]) > 0.85
    assert found["sad"][0] < 0.4


def test_confidence_and_sigma_hold_on_new_scenes(matcher):
    gaps, covered = [], []
    for seed in range(4):
        scene = random_scene(seed, size=(200, 96), disparity_range=32)
        frame = compute(scene.left, scene.right, matcher=matcher, min_confidence=0)
        error = abs(frame.disparity - scene.disparity)
        gaps.append((frame.confidence - (error <= 2))[np.isfinite(error)])
        covered.append((error <= frame.sigma_d)[(error <= 2) & (frame.confidence > 0.8)])
    assert abs(np.concatenate(gaps).mean()) < 0.1
    assert 0.58 < np.concatenate(covered).mean() < 0.88


def test_the_rating_kernel_equals_the_formula_that_was_fitted():
    left, right, _ = slab_pair()
    matcher = Alternative(Cpu(1), left.shape, range(32), Settings(matcher="scanline"))
    matcher.match(left, right)
    cells = matcher.rating.cells
    rated = without_margins(cells.grid, cells.values)[planes.CONFIDENCE : planes.SIGMA + 1]
    fast = rated.copy()
    rated[:] = 0
    Device().each(left.shape, (rate_map, matcher.rating))
    np.testing.assert_allclose(fast, rated, atol=2e-3)


def test_triangles_reproduce_a_plane_and_leave_the_outside_unknown():
    y, x = np.indices((30, 40), np.float32)
    plane = 3 + 0.2 * x - 0.1 * y
    surface = interpolated(np.array([[5, 5], [35, 5], [5, 25], [35, 25], [17, 12]], np.float32), plane)
    np.testing.assert_allclose(surface[5:26, 5:36], plane[5:26, 5:36], atol=1e-5)
    assert np.isfinite(surface).sum() == 21 * 31


def test_a_volume_past_the_limit_is_refused_beforehand():
    rig = Rig.rectified(width=1920, height=1080, focal_px=1000, baseline_m=0.1)
    with pytest.raises(StereoError, match="needs 2.7 GB .* limit is 2 GB. Lower scale"):
        StereoDepth(rig, Settings(matcher="belief_propagation"))


@pytest.mark.parametrize(
    ("name", "module", "library"), [("graph_cut", "graph_cut", "ortools"), ("onnx", "learned", "onnxruntime")]
)
def test_a_missing_library_is_named(monkeypatch, name, module, library):
    monkeypatch.setitem(sys.modules, f"stereo_depth_ros.matching.alternatives.{module}", None)
    with pytest.raises(StereoError, match=f"pip install {library}"):
        stereo_for(slab_pair()[0], matcher=name)


def test_the_default_path_imports_none_of_this():
    script = (
        "import sys; from stereo_depth_ros import Rig, StereoDepth;"
        "StereoDepth(Rig.rectified(width=64, height=48, focal_px=50, baseline_m=0.1));"
        "print([name for name in sys.modules if 'alternatives' in name or name.endswith('depth.temporal')])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
