"""A GPU that fails in mid-run costs no frame."""

import gc

import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth, StereoError
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.depth.cells import Cells, Grid
from stereo_depth_ros.depth.device import DeviceError
from stereo_depth_ros.matching import backend
from stereo_depth_ros.matching.sgm.plan import PRESETS, Plan
from support.kernels import textured_pair

RIG = Rig.rectified(width=96, height=48, focal_px=100.0, baseline_m=0.1)
PAIR = textured_pair((48, 96))
OUTPUTS = "disparity confidence sigma_d status depth sigma_z close_depth left_rect right_rect left_color"
READERS = {
    **{name: lambda frame, name=name: getattr(frame, name) for name in OUTPUTS.split()},
    "points": lambda frame: frame.points(rotation=-np.eye(3)),
    "widened": lambda frame: frame.with_uncertainty(np.ones((48, 96)), np.ones((48, 96))).sigma_z,
}


@pytest.fixture
def driver(gpus, monkeypatch):
    return gpus.listed_gpu(monkeypatch)


@pytest.fixture(scope="module")
def expected():
    return StereoDepth(RIG, Settings(backend="cpu")).compute(*PAIR)


def test_the_cpu_takes_over_and_says_so_once(driver, expected, caplog):
    stereo = StereoDepth(RIG, Settings(backend="cuda"))
    stereo.warm_up()
    assert (stereo.backend, stereo.gpu_failure) == ("cuda", None)
    driver.broken = True
    for _ in range(2):
        np.testing.assert_array_equal(stereo.compute(*PAIR).depth, expected.depth)
    assert stereo.backend == "cpu"
    assert "CUDA_ERROR_LAUNCH_FAILED" in stereo.gpu_failure
    assert [record.levelname for record in caplog.records if "GPU failed" in record.message] == ["ERROR"]
    rebuilt = StereoDepth(RIG, Settings(backend="cuda"))  # as a node does for a new calibration
    assert (rebuilt.backend, rebuilt.gpu_failure) == ("cpu", stereo.gpu_failure)
    assert StereoDepth(RIG, Settings(backend="cpu")).gpu_failure is None


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_an_output_that_has_not_come_down_is_computed_again(driver, expected, read):
    reused = [image.copy() for image in PAIR]
    frame = StereoDepth(RIG).compute(*reused)
    for image in reused:
        image[:] = 0
    driver.broken = True
    np.testing.assert_array_equal(read(frame), read(expected))


def test_a_widened_frame_stays_widened(driver, expected):
    confidence, sigma = np.tri(48, 96, 30), np.full((48, 96), 2.0)
    frame = StereoDepth(RIG).compute(*PAIR).with_uncertainty(confidence, sigma)
    driver.broken = True
    np.testing.assert_array_equal(frame.sigma_z, expected.with_uncertainty(confidence, sigma).sigma_z)


def test_a_search_that_does_not_fit(driver):
    driver.broken = True
    assert StereoDepth(RIG).backend == "cpu"
    with pytest.raises(StereoError, match="backend is cuda, but the GPU cannot take a search of this size"):
        StereoDepth(RIG, Settings(backend="cuda"))


@pytest.mark.parametrize("image", [None, PAIR[0][1:], PAIR[0].astype(int)])
def test_a_bad_image_is_no_failure_of_the_gpu(driver, image):
    stereo = StereoDepth(RIG)
    with pytest.raises(StereoError, match="image"):
        stereo.compute(image, PAIR[1])
    assert stereo.backend == "cuda"


def test_memory_is_reused_and_then_freed_without_the_collector(driver):
    gc.disable()
    try:
        stereo, blocks = StereoDepth(RIG), []
        for _ in range(3):
            stereo.warm_up()
            driver.launches.clear()
            blocks.append(len(driver.memory))
        assert blocks[1] == blocks[2]
        del stereo
        assert not driver.memory
    finally:
        gc.enable()


def test_pinned_memory_is_limited(driver, monkeypatch):
    monkeypatch.setattr("stereo_depth_ros.matching.cuda.device._PINNED_BYTES", 2 * PAIR[0].size)
    device = driver.device()
    kept = [device.keep(PAIR[0]) for _ in range(5)]
    assert len(driver.memory) == 2
    np.testing.assert_array_equal(kept, [PAIR[0]] * 5)


def test_a_buffer_is_not_reused_while_it_is_going_up(driver):
    device = driver.device()
    image = device.keep(PAIR[0])
    address, on_gpu = image.ctypes.data, device.rectifier(Rectifier(RIG.left))(image)
    del image
    assert device.keep(PAIR[1]).ctypes.data != address
    downloaded = device.download(on_gpu)
    assert device.keep(PAIR[1]).ctypes.data == address
    np.testing.assert_array_equal(downloaded, PAIR[0])


def test_a_search_beyond_32_bit_indices_is_refused(driver):
    grid = Grid.covering((3000, 3000), 1, range(512))
    with pytest.raises(DeviceError, match="16 GiB"):
        driver.device().searcher(Cells(grid, None, None), Plan.of(PRESETS["accurate"], grid))


def test_a_numba_cuda_that_does_not_load_leaves_the_cpu(gpus, monkeypatch):
    monkeypatch.setattr(backend, "_DRIVER", None)  # the program itself, which always loads
    monkeypatch.setattr("stereo_depth_ros.matching.cuda.device.Driver", lambda: np.no_such_function)
    with pytest.raises(DeviceError, match="numba-cuda does not load.*no_such_function"):
        backend.open_gpu()
