"""Inputs and drivers that the tests of the kernels share."""

import inspect
import pkgutil
from importlib import import_module

import cv2
import numpy as np

from stereo_depth_ros import Rig, Settings, StereoDepth, depth
from stereo_depth_ros.depth.cells import Cells, Grid
from stereo_depth_ros.matching.cpu.device import over_rows
from stereo_depth_ros.matching.cpu.search import search_band


def textured_pair(shape, seed=0, far=5, near=12):
    """A noisy pair with a near block, a blank patch, and pixels at both ends of the range of brightness."""
    rng, (height, width) = np.random.default_rng(seed), shape
    texture = cv2.GaussianBlur(rng.normal(128, 170, shape), (0, 0), 0.8)
    texture[: height // 4, : width // 3] = 90
    shifts = np.full(shape, far)
    shifts[height // 3 : 5 * height // 6, width // 2 : 9 * width // 10] = near
    left = np.take_along_axis(texture, (np.arange(width) - shifts) % width, 1)
    return tuple((image + rng.normal(0, 1.5, shape)).clip(0, 255).astype(np.uint8) for image in (left, texture))


def blank_cells(shape, step, search):
    return Cells.blank(Grid.covering(shape, step, search))


def use_every_stage(shape, preset, threads=1, **pair_options):
    """Run the pipeline with a mask, fusion and every limit set, and return all its outputs."""
    rig = Rig.rectified(width=shape[1], height=shape[0], focal_px=100.0, baseline_m=0.1)
    limits = {"max_depth_m": 1.9, "max_sigma_z_m": 0.05, "uniqueness_ratio": 5.0}
    settings = Settings(
        preset=preset, disparity_range=16, threads=threads, backend="cpu", temporal_fusion=True, **limits
    )
    mask = np.ones(shape, np.uint8)
    mask[-3:, :5] = 0
    stereo, pair = StereoDepth(rig, settings, mask), textured_pair(shape, **pair_options)
    stereo.compute(*(image // 2 * 2 for image in pair))
    frame = stereo.compute(*pair)
    return frame.disparity, frame.confidence, frame.sigma_d, frame.status, frame.depth, frame.sigma_z, frame.points()


def declared_stages():
    """Every public formula of `(data, row, column)` in the depth package, so that a new one cannot go untested."""
    modules = [import_module(f"{depth.__name__}.{each.name}") for each in pkgutil.iter_modules(depth.__path__)]
    return {
        function
        for module in modules
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if not name.startswith("_")
        and list(inspect.signature(function).parameters) in (["data", "row", "column"], ["data", "y", "x"])
    }


def arrays_in(data):
    """The arrays in nested tuples."""
    if isinstance(data, tuple):
        return [array for part in data for array in arrays_in(part)]
    return [data] if isinstance(data, np.ndarray) else []


def vector_kernels():
    return {"search": search_band, **{stage.__name__: over_rows(stage) for stage in declared_stages()}}
