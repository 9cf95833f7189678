"""The frames that are timed: a generated drive through distorting lenses, since matching time depends on content."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ...camera.formats import save_ros_yaml
from ...camera.lens import intrinsics
from ...camera.rectification import Rectifier
from ...camera.rig import Camera, Rig
from ..scenes.drive import drive_pose, drive_shapes
from ..scenes.rendering import render
from ..scenes.world import rotation

Size = tuple[int, int]
Pair = tuple[np.ndarray, np.ndarray]

_RENDERED_SIZE = 752, 480
_FOCAL_PX = 460.0
_DISTORTION = -0.2, 0.05, 0.0, 0.0, 0.0
_BASELINE_M = 0.07  # keeps the nearest ground within 64 disparities at the rendered size
_MOMENTS = 0.0, 0.25, 0.5, 0.75


def raw_rig(size: Size) -> Rig:
    """A slightly verged rig with barrel distortion."""
    (width, height), focal_px = size, _FOCAL_PX * _zoom(size)
    k = intrinsics(focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)
    camera = Camera.from_intrinsics(width, height, k, _DISTORTION)
    return Rig.from_pose(camera, camera, np.column_stack([rotation((0.2, 0.5, 0.1)), [-_BASELINE_M, 0, 0]]))


def raw_pairs(size: Size) -> list[Pair]:
    """Different pairs as `raw_rig(size)` takes them."""
    return [(_fitted(left, size), _fitted(right, size)) for left, right in _rendered()]


def rectified_pairs(size: Size) -> list[Pair]:
    """The same pairs as `raw_rig(size).as_rectified()` takes them."""
    rig = raw_rig(size)
    for_left, for_right = Rectifier(rig.left), Rectifier(rig.right)
    return [(for_left(left), for_right(right)) for left, right in raw_pairs(size)]


def write_pair(size: Size, folder: Path) -> list[str]:
    """Save a raw pair, and return the paths of its two images and its two calibration files."""
    images = [str(folder / name) for name in ("left.png", "right.png")]
    for path, image in zip(images, raw_pairs(size)[0], strict=True):
        cv2.imwrite(path, image)
    return [*images, *map(str, save_ros_yaml(raw_rig(size), folder))]


@cache
def _rendered() -> list[Pair]:
    """Ray casting is slow, so every size is cut from one rendering."""
    rig, shapes = raw_rig(_RENDERED_SIZE), drive_shapes()
    samples = (render(shapes, rig, pose=drive_pose(moment), frame=index) for index, moment in enumerate(_MOMENTS))
    return [(sample.left, sample.right) for sample in samples]


def _zoom(size: Size) -> float:
    return max(size[0] / _RENDERED_SIZE[0], size[1] / _RENDERED_SIZE[1])


def _fitted(image: np.ndarray, size: Size) -> np.ndarray:
    """Zoomed about its centre until it fills `size`."""
    zoom = _zoom(size)
    shift = (np.array(size) - 1 - zoom * (np.array(_RENDERED_SIZE) - 1)) / 2
    matrix = np.column_stack([zoom * np.eye(2), shift])
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
