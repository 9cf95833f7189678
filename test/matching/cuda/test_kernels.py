"""The kernels that are not shared formulas, against the reference, the CPU and OpenCV."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.camera.rig import Camera
from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.depth.cells import Cells, without_margins
from stereo_depth_ros.matching.cpu.device import Cpu
from stereo_depth_ros.matching.sgm.plan import PRESETS, Plan
from support import reference
from support.kernels import blank_cells


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def uploaded(device, cells):
    return Cells(cells.grid, device.upload(cells.found.copy()), device.upload(cells.values.copy()))


SEARCHES = [
    ("simulator", "balanced", (9, 11), range(-3, 13), 2),
    ("simulator", "accurate", (2, 3), range(-127, 17), 2),  # the winners lie where two chunks meet
    ("simulator", "fast", (3, 7), range(-255, 17), 2),
    *(("gpu", preset, (1, 1), range(16), 2) for preset in PRESETS),
    *(("gpu", preset, (131, 203), range(-5, 43), 20) for preset in PRESETS),
    *(("gpu", "balanced", (50, 601), range(count), 7) for count in (128, 144, 256, 272, 400, 512)),
    ("gpu", "accurate", (37, 150), range(-124, 20), 9),
    ("gpu", "fast", (70, 90), range(200, 232), 9),
]


@pytest.mark.parametrize(("device", "preset", "shape", "search", "band_rows"), SEARCHES, indirect=["device"])
def test_the_search_equals_the_reference(device, preset, shape, search, band_rows):
    left = noise(shape)
    right = np.roll(left, -1, 1) // 2 + noise(shape, 1) // 8
    left[: shape[0] // 3, : shape[1] // 2] = 90  # ties
    blank = blank_cells(shape, PRESETS[preset].step, search)
    grid, expected = blank.grid, blank.found
    plan = Plan.of(replace(PRESETS[preset], band_rows=band_rows, warm_up_rows=band_rows // 2), grid)
    cells = uploaded(device, blank)
    device.searcher(cells, plan)(device.upload(left), device.upload(right))
    without_margins(grid, expected)[:] = reference.search(left, right, grid, plan)
    np.testing.assert_array_equal(*(each.reshape(-1, grid.size) for each in (device.download(cells.found), expected)))


@pytest.mark.parametrize(
    ("device", "shape", "levels", "most_cells"),
    [("simulator", (8, 37), 4, 6), ("gpu", (500, 700), 4, 10), ("gpu", (500, 700), 3, 300), ("gpu", (900, 900), 1, 9)],
    indirect=["device"],
)
def test_speckles_are_the_cpus(device, shape, levels, most_cells):
    cells = blank_cells(shape, 1, range(16))
    values = without_margins(cells.grid, cells.values)
    values[planes.FILTERED], values[planes.REJECTION] = 2 + noise(shape) % levels, noise(shape, 1) < 60
    results = []
    for each in device, Cpu(1):
        copy = uploaded(each, cells)
        each.despeckler(copy, most_cells, 1)()
        results.append(each.download(copy.values))
    assert (results[1] != cells.values).any()
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("device", ["simulator", "gpu"], indirect=True)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (7, 34)])
def test_halving_and_transposing_are_opencvs(device, shape):
    image, numbers = noise(shape), np.where(noise(shape) < 50, np.nan, noise(shape) / 7).astype(np.float32)
    np.testing.assert_array_equal(device.download(device.halved(device.upload(image))), cv2.pyrDown(image))
    for each in image, numbers:
        np.testing.assert_array_equal(device.download(device.transposed(device.upload(each))), each.T)


@pytest.mark.parametrize(("device", "size"), [("simulator", (64, 32)), ("gpu", (1280, 720))], indirect=["device"])
def test_rectifying_is_opencvs(device, size):
    """One grey level tips census bits, and so moves the disparities around it."""
    k = intrinsics(size[0], size[0], size[0] / 2, size[1] / 2)
    rectifier = Rectifier(Camera.from_intrinsics(*size, k, (0.3, 0.1, 0.01, 0, 0)))
    image = noise(size[::-1])
    rectified = device.download(device.rectifier(rectifier)(image))
    difference = abs(rectified.astype(int) - rectifier(image))
    assert difference.max() <= 1
    assert difference.mean() < 1e-4
