"""The whole pipeline on the GPU, against the CPU."""

import gc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth, load_rig
from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rig import Camera
from stereo_depth_ros.matching.backend import gpu_name

OUTPUTS = "disparity", "confidence", "sigma_d", "status", "depth", "sigma_z", "close_depth", "left_rect", "left_color"


def scene(width, height, seed=0):
    """A wall, and before it a box that is too close for a search of `width // 5`."""
    left = cv2.blur(np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8), (2, 2))
    right, near = np.roll(left, -max(width // 40, 2), 1), width // 4
    right[: height // 3, near : 2 * near] = left[: height // 3, 2 * near : 3 * near]
    return left, right


def rig_for(width, height, distortion=0.0, baseline=(-0.1, 0, 0)):
    k = intrinsics(width, width, (width - 1) / 2, (height - 1) / 2)
    camera = Camera.from_intrinsics(width, height, k, (distortion, 0, 0, 0, 0))
    return Rig.from_pose(camera, camera, np.column_stack([np.eye(3), baseline]))


@pytest.fixture
def on_both(device, caplog):
    def build(rig, mask=None, **settings):
        return [StereoDepth(rig, Settings(backend="cpu", **settings), mask, device=each) for each in (device, None)]

    yield build
    # After a failure the CPU would have been compared with itself.
    assert not [record.message for record in caplog.get_records("call") if record.levelname == "ERROR"]


def assert_same(frame, expected, share=0.998):
    """Rounding may tip a threshold at a few pixels."""
    assert np.isfinite(expected.depth).any()
    pairs = {name: (getattr(frame, name), getattr(expected, name)) for name in OUTPUTS}
    for name, (ours, theirs) in {**pairs, "points": (frame.points(), expected.points())}.items():
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), name
        assert np.isclose(ours, theirs, rtol=1e-3, atol=1e-3, equal_nan=True).mean() >= share, name


@pytest.mark.parametrize("device", ["simulator"], indirect=True)
def test_a_tiny_pair_in_the_simulator(on_both):
    mask = np.ones((8, 32))
    mask[:2, 20:] = 0
    pipelines = on_both(rig_for(32, 8), mask, preset="fast", disparity_range=16, min_confidence=0, speckle_size=16)
    assert [each.backend for each in pipelines] == ["cuda", "cpu"]
    assert_same(*(each.compute(*scene(32, 8)) for each in pipelines))


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preset": "fast"},
        {"preset": "accurate"},
        {"min_disparity": -7, "uniqueness_ratio": 15, "disp12_max_diff": -1, "speckle_size": 0, "max_depth_m": 3},
        {"detect_too_close": False, "min_confidence": 0, "max_sigma_z_m": 0.1, "speckle_size": 4000},
        {"scale": 0.5},
        {"disparity_range": 512},
        {"temporal_fusion": True},
    ],
)
def test_settings(on_both, settings):
    pipelines = on_both(rig_for(643, 401), **settings)
    for seed in 0, 0, 1:
        frames = [each.compute(*scene(643, 401, seed)) for each in pipelines]
        assert_same(*frames)
        assert pipelines[0].backend == "cuda"
    assert_same(*(each.with_uncertainty(each.confidence * 0.9, each.sigma_d * 2) for each in frames))


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_kinds_of_input(on_both):
    pair, pipelines = scene(640, 400), on_both(rig_for(640, 400, 0.1), np.tri(400, 640, 500))
    for convert in (lambda image: np.dstack([image] * 3), lambda image: image.astype(np.uint16) * 9, np.asfortranarray):
        assert_same(*(each.compute(*map(convert, pair)) for each in pipelines), share=0.98)
    vertical = on_both(rig_for(400, 640, baseline=(0, -0.1, 0)))
    assert_same(*(each.compute(pair[0].T, pair[1].T) for each in vertical))


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_frames_outlive_later_calls_from_any_thread(on_both):
    gpu, cpu = on_both(rig_for(320, 200), disparity_range=64)
    pairs = [scene(320, 200, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(gpu.compute, *zip(*pairs, strict=True)))
        del gpu
        gc.collect()
        list(pool.map(lambda frame: frame.depth, frames))
    for frame, pair in zip(frames, pairs, strict=True):
        assert_same(frame, cpu.compute(*pair))


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
@pytest.mark.parametrize("preset", ["fast", "balanced", "accurate"])
@pytest.mark.parametrize("raw", [False, True], ids=["kitti", "euroc"])
def test_real_images(on_both, data, preset, raw):
    """With `-s`, this prints how many pixels differ."""
    folders = ("cam0/data", "cam1/data") if raw else ("image_2", "image_3")
    root = data / ("euroc/V1_01_easy/mav0" if raw else "kitti2015")
    differences = []
    for files in list(zip(*(sorted((root / folder).iterdir()) for folder in folders), strict=True))[:4]:
        pair = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in files]
        cameras = root / "cam0/sensor.yaml", root / "cam1/sensor.yaml"
        rig = load_rig(*cameras) if raw else rig_for(*pair[0].shape[1::-1])
        gpu, cpu = (each.compute(*pair) for each in on_both(rig, preset=preset))
        apart = abs(gpu.disparity - cpu.disparity) > 0.01, abs(gpu.confidence - cpu.confidence) > 0.01
        differences.append([each.mean() for each in (gpu.left_rect != cpu.left_rect, gpu.status != cpu.status, *apart)])
    shares = np.mean(differences, 0)
    print("\npixels that differ: rectified {:.5%}, status {:.5%}, disparity {:.5%}, confidence {:.5%}".format(*shares))
    assert shares.max() < 0.01


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_a_real_gpu_passes_its_trial(device):
    assert gpu_name(Settings(backend="cuda")) == device.driver.gpu_name
    assert StereoDepth(rig_for(320, 200), Settings(backend="cuda")).backend == "cuda"
