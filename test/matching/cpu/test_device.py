"""Threads: results do not depend on them, kernels let others run, and errors come back."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth
from stereo_depth_ros.depth.filters import Smoothing, smooth
from stereo_depth_ros.matching.cpu.device import Cpu, over_rows
from stereo_depth_ros.matching.cpu.scratch import Scratch
from stereo_depth_ros.matching.cpu.search import search_band
from stereo_depth_ros.matching.sgm.plan import PRESETS, Plan
from support.kernels import blank_cells, textured_pair, use_every_stage


@pytest.mark.parametrize("preset", PRESETS)
def test_results_do_not_depend_on_threads(preset):
    shape = 613, 827  # enough cells for every preset to share them among three threads
    alone = use_every_stage(shape, preset, 1, near=36)
    assert np.isfinite(alone[0]).mean() > 0.3
    for threads in 2, 3, 7:
        for actual, expected in zip(use_every_stage(shape, preset, threads, near=36), alone, strict=True):
            np.testing.assert_array_equal(actual, expected)


def test_callers_can_share_a_pipeline():
    rig = Rig.rectified(width=301, height=203, focal_px=100.0, baseline_m=0.1)
    stereo = StereoDepth(rig, Settings(disparity_range=32, threads=2, backend="cpu"))
    pairs = [textured_pair((203, 301), seed, far=3 + seed) for seed in range(8)]
    expected = [stereo.compute(*pair).depth for pair in pairs]
    with ThreadPoolExecutor(4) as callers:
        np.testing.assert_array_equal(list(callers.map(lambda pair: stereo.compute(*pair).depth, pairs)), expected)


def releases_the_gil(work, patience_s=30):
    """With forced switches off, this thread runs again before the other's deadline only if `work` lets it."""
    work()
    interrupted, timed_out = [], []

    def repeat():
        deadline = time.monotonic() + patience_s
        while not interrupted and time.monotonic() < deadline:
            work()
        timed_out.append(not interrupted)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=repeat)
    sys.setswitchinterval(10 * patience_s)
    try:
        thread.start()
        interrupted.append(True)
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    return timed_out == [False]


def test_kernels_release_the_gil():
    cells, pair = blank_cells((64, 256), 2, range(64)), textured_pair((64, 256))
    plan, grid = Plan.of(PRESETS["balanced"], cells.grid), cells.grid
    assert not releases_the_gil(partial(sum, range(1000)), patience_s=0.1)
    assert releases_the_gil(partial(search_band, *pair, cells, plan, Scratch.allocate(grid, plan), 0))
    assert releases_the_gil(Cpu(1).despeckler(cells, 10, 1))
    assert releases_the_gil(
        partial(over_rows(smooth), Smoothing(cells, 0, 2, 1, np.float32(1)), 0, grid.rows, grid.columns)
    )


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_tasks_keep_their_order_and_the_limit_on_threads(threads):
    device, used = Cpu(threads), set()

    def task(number):
        used.add(threading.get_ident())
        time.sleep(0.001)
        return number

    groups = [partial(device.together, *(partial(task, 6 * i + j) for j in range(6))) for i in range(4)]
    assert device.together(*groups) == np.arange(24).reshape(4, 6).tolist()
    assert len(used) <= threads


def test_an_error_on_another_thread_reaches_the_caller():
    device, both_running, caller = Cpu(2), threading.Barrier(2), threading.get_ident()

    def task():
        both_running.wait(60)
        if threading.get_ident() != caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        device.together(task, task)
    assert device.together(int, str) == [0, ""]
