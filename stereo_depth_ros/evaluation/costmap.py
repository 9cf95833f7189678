"""How well `obstacles` and `clearing` map a generated drive, in the cells of a costmap."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..drift.pairs import check_frame
from ..navigation.clearing import clearing
from ..navigation.mounting import pixel_rays
from ..navigation.obstacles import obstacles
from ..navigation.settings import NavigationSettings
from ..navigation.survey import Survey
from ..pipeline import StereoDepth
from ..recordings.datasets import Sample
from ..settings import Settings
from .scenes.drive import CAMERA_HEIGHT_M, CAMERA_PITCH_DEG, drive_pose, drive_shapes
from .scenes.failures import default_rig
from .scenes.rendering import first_hits, render
from .scenes.world import Form, Shape, rotation

CELL_M, RANGE_M = 0.05, 3.0
MOUNTING = NavigationSettings(camera_height_m=CAMERA_HEIGHT_M, camera_pitch_deg=CAMERA_PITCH_DEG)
# A cell that shows less than a small matching window, such as a box's top seen edge-on, is only glimpsed.
VISIBLE_PX = 25
_CELLS = 640
_ONE_CELL_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class DriveScore:
    """Counts over all frames. Marks have one cell's tolerance; rays have none, and the fence is solid to them."""

    frames: int
    obstacle_cells: int
    marked_cells: int
    glimpsed_cells: int
    marked_glimpsed_cells: int
    frames_with_false_marks: int
    floor_cells: int
    cleared_cells: int
    rays: int
    rays_through_obstacles: int


@dataclass(frozen=True, eq=False)
class FrameTruth:
    """The camera's pose, all that stands on the floor, and masks of cells."""

    pose: np.ndarray
    solids: list[Shape]
    occupied: np.ndarray
    visible: np.ndarray
    glimpsed: np.ndarray
    floor: np.ndarray


def score_drive(variants: dict[str, Settings], frames: int, seed: int = 0) -> dict[str, DriveScore]:
    """Drive the whole hall in `frames` steps, judging each frame on its own under each variant of the settings."""
    rig, shapes = default_rig(), drive_shapes(seed)
    pipelines = {name: StereoDepth(rig, settings) for name, settings in variants.items()}
    counts: dict[str, list[tuple[int, ...]]] = {name: [] for name in variants}
    for index, progress in enumerate(np.linspace(0, 1, frames)):
        pose = drive_pose(progress)
        sample = render(shapes, rig, seed=seed, pose=pose, frame=index)
        truth = frame_truth(sample, shapes[1:], pose)
        for name, stereo in pipelines.items():
            frame = stereo.compute(sample.left, sample.right)
            survey = Survey(frame, MOUNTING, trusted=not check_frame(frame).bad)
            counts[name].append(score_frame(survey, truth))
    return {name: DriveScore(frames, *np.sum(rows, axis=0).tolist()) for name, rows in counts.items()}


def frame_truth(sample: Sample, standing: list[Shape], pose: np.ndarray) -> FrameTruth:
    """What there is to mark and to clear in one frame."""
    solids = [replace(shape, material=replace(shape.material, cutout=None)) for shape in standing]
    occupied = _counts(np.concatenate([_footprint(shape) for shape in standing])) > 0
    obstacle_px, floor_px = _pixels_in_cells(sample, pose)
    visible = obstacle_px >= VISIBLE_PX
    return FrameTruth(pose, solids, occupied, visible, (obstacle_px > 0) & ~visible, (floor_px > 0) & ~occupied)


def score_frame(survey: Survey, truth: FrameTruth) -> tuple[int, ...]:
    """One frame's part of each count of a DriveScore."""
    turn, origin = truth.pose[:3, :3], truth.pose[:3, 3]
    marked = _counts(obstacles(survey) @ turn.T + origin) > 0
    rays = clearing(survey) @ turn.T
    steps = np.linspace(0, 1, round(2 * MOUNTING.costmap_range_m / CELL_M))
    crossed = _counts(origin + steps[:, None, None] * rays) > 0
    found = _widened(marked)
    marks = [np.sum(cells) for cells in (truth.visible, truth.visible & found, truth.glimpsed, truth.glimpsed & found)]
    false = (marked & ~_widened(truth.occupied)).any()
    through = (first_hits(truth.solids, origin, rays) < 1).sum()
    return *marks, false, truth.floor.sum(), (truth.floor & crossed).sum(), len(rays), through


def _pixels_in_cells(sample: Sample, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell in range, how many pixels that both cameras see show a textured obstacle, and the floor."""
    rig = sample.rig or default_rig()
    rows, columns = np.nonzero(sample.visible & (sample.disparity > 0))
    depth = rig.focal_px * rig.baseline_m / sample.disparity[rows, columns]
    offsets = pixel_rays(rig, columns, rows) * depth[:, None] @ pose[:3, :3].T
    points, near = offsets + pose[:3, 3], np.hypot(offsets[:, 0], offsets[:, 2]) <= RANGE_M
    textured = np.asarray(sample.region)[rows, columns] & (-points[:, 1] >= MOUNTING.obstacle_min_height_m)
    return _counts(points[near & textured]), _counts(points[near & (np.abs(points[:, 1]) < 1e-4)])


def _footprint(shape: Shape) -> np.ndarray:
    """Points 5 mm apart all over the floor beneath an upright shape."""
    width, _, length = shape.size_m
    x, z = np.meshgrid(*(np.linspace(-0.5, 0.5, int(side / 0.005) + 2) for side in (width, length)))
    inside = np.hypot(x, z) <= (0.5 if shape.form == Form.CYLINDER else 1)
    return np.dstack([x * width, 0 * x, z * length])[inside] @ rotation(shape.turn_deg).T + shape.centre_m


def _counts(points: np.ndarray) -> np.ndarray:
    x, z = (np.floor(points[..., axis] / CELL_M).astype(int).ravel() + _CELLS // 2 for axis in (0, 2))
    return np.bincount(z * _CELLS + x, minlength=_CELLS**2).reshape(_CELLS, _CELLS)


def _widened(cells: np.ndarray) -> np.ndarray:
    return cv2.dilate(cells.astype(np.uint8), _ONE_CELL_AROUND) > 0
