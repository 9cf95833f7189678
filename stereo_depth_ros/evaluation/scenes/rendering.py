"""Photograph shapes with any rig, and say exactly what the rectified left view shows."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from ...camera.rig import Camera, Rig
from ...recordings.datasets import Sample
from .patterns import pattern_bank
from .raycast import cast_distance, cast_image
from .records import to_records
from .sensor import Sensor
from .world import SKY_M, Form, Shape, Vector, rotation, sky

_Tables = tuple[np.ndarray, np.ndarray, np.ndarray]


def render(
    shapes: Sequence[Shape],
    rig: Rig,
    *,
    name: str = "generated",
    seed: int = 0,
    pose: np.ndarray | None = None,
    right_turn_deg: Vector = (0.0, 0.0, 0.0),
    sensor: Sensor | None = None,
    frame: int = 0,
) -> Sample:
    """The pair that `rig` takes of `shapes`, as its lenses give it, with the truth in the rectified left view.

    `pose` is the 4x4 world_from_camera of the rectified left camera. `right_turn_deg` is drift that the rig does not
    know of: pitch, yaw and roll as DriftMonitor reports them. `seed` places the textures; with `frame` it seeds noise.
    """
    shapes, sensor = _with_sky(shapes), sensor or Sensor()
    pose = np.eye(4) if pose is None else pose
    scene = *to_records(shapes, seed), pattern_bank()[1]
    turn, left_at = pose[:3, :3], pose[:3, 3]
    right_at = left_at + turn[:, int(rig.vertical)] * rig.baseline_m
    rng = np.random.default_rng([seed, frame])
    left = sensor.expose(_photograph(scene, rig.left, left_at, turn), 1.0, rng)
    right_light = _photograph(scene, rig.right, right_at, turn @ rotation(right_turn_deg).T)
    right = sensor.expose(right_light, sensor.right_gain, rng)

    rays = _rectified_rays(rig.left, turn)
    depth, which = cast_distance(*scene, _vector(left_at), rays)
    at_infinity = depth > SKY_M / 100
    disparity = np.where(at_infinity, 0, rig.focal_px * rig.baseline_m / depth) + rig.disparity_offset
    reach, met = cast_distance(*scene, _vector(right_at), rays * depth[..., None] + (left_at - right_at))
    visible = (met == which) & (reach > 1 - 1e-4) & _inside_right_view(disparity, rig)
    of_interest = np.array([shape.of_interest for shape in shapes])
    region = of_interest[which] if of_interest.any() else None
    return Sample(name, left, right, disparity.astype(np.float32), visible, rig, region)


def first_hits(shapes: Sequence[Shape], origin: np.ndarray, rays: np.ndarray, seed: int = 0) -> np.ndarray:
    """The multiple of each ray (N x 3, in the world) at which it first meets a shape, or inf."""
    scene = *to_records(shapes, seed), pattern_bank()[1]
    return cast_distance(*scene, _vector(origin), np.ascontiguousarray(rays, float)[None])[0][0]


def nearest_depth_m(shapes: Sequence[Shape], rig: Rig, seed: int, pose: np.ndarray) -> float:
    """The least depth in the rectified left view, for far less work than `render`."""
    scene = *to_records(_with_sky(shapes), seed), pattern_bank()[1]
    return float(cast_distance(*scene, _vector(pose[:3, 3]), _rectified_rays(rig.left, pose[:3, :3]))[0].min())


def _with_sky(shapes: Sequence[Shape]) -> list[Shape]:
    return list(shapes) if any(shape.form == Form.DOME for shape in shapes) else [*shapes, sky()]


def _vector(array: np.ndarray) -> Vector:
    return float(array[0]), float(array[1]), float(array[2])


def _pinhole_rays(matrix: np.ndarray, columns: np.ndarray, rows: np.ndarray, turn: np.ndarray) -> np.ndarray:
    x, y, z = (turn @ np.linalg.inv(matrix)).T
    return columns[:, None] * x + (rows[:, None] * y + z)[:, None]


def _rectified_rays(camera: Camera, turn: np.ndarray) -> np.ndarray:
    width, height = camera.rect_size
    return _pinhole_rays(camera.p[:, :3], np.arange(width), np.arange(height), turn)


def _lens_rays(camera: Camera, turn: np.ndarray) -> np.ndarray:
    """The direction that each pixel of the raw image sees, with a border of one pixel."""
    if camera.model != "equidistant" and not camera.d.any():
        return _pinhole_rays(
            camera.k, np.arange(-1, camera.width + 1), np.arange(-1, camera.height + 1), turn @ camera.r
        )
    return _bent_rays(camera) @ (turn @ camera.r).T


@lru_cache(maxsize=2)
def _bent_rays(camera: Camera) -> np.ndarray:
    """Inverting a lens is slow and its result is smooth, so every fourth pixel is inverted."""
    knots = np.dstack(np.meshgrid(*(np.arange(-2.5, side + 8, 4) for side in camera.size)))
    rays = camera.unproject(knots).reshape(*knots.shape[:2], 3)
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    return cv2.resize(rays, None, fx=4, fy=4)[3 : camera.height + 5, 3 : camera.width + 5]


def _photograph(scene: _Tables, camera: Camera, position: np.ndarray, turn: np.ndarray) -> np.ndarray:
    rays = _lens_rays(camera, turn)
    which = cast_distance(*scene, _vector(position), rays)[1].astype(np.float32)
    outline = cv2.morphologyEx(which, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return np.ascontiguousarray(cast_image(*scene, _vector(position), rays, outline))


def _inside_right_view(disparity: np.ndarray, rig: Rig) -> np.ndarray:
    axis = 0 if rig.vertical else 1
    there = np.indices(disparity.shape, sparse=True)[axis] - disparity
    return (there >= -0.5) & (there <= disparity.shape[axis] - 0.5)
