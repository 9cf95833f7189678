"""Choose the rotations and the shared pinhole that line up two cameras' rows."""

import cv2
import numpy as np

from ..errors import StereoError
from .lens import Camera, intrinsics

MAX_FIELD_OF_VIEW_DEG = 110.0
MAX_TURN_DEG = 45.0

# Cropping to what both cameras see must not blow up a sliver of a strongly verged rig.
_MAX_ZOOM = 1.1


def rectifying_rotations(rotation: np.ndarray, translation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each camera's R, for the pose `right_from_left`: both turn half way, then the nearest axis meets the baseline."""
    half = cv2.Rodrigues(cv2.Rodrigues(rotation)[0] / 2)[0]
    direction = half.T @ translation / np.linalg.norm(translation)
    axis = int(abs(direction[1]) > abs(direction[0]))
    target = np.copysign(np.eye(3)[axis], direction[axis])
    normal = np.cross(direction, target)
    angle = np.arctan2(np.linalg.norm(normal), direction @ target)
    level = cv2.Rodrigues(normal / np.sinc(angle / np.pi))[0]
    turns = level @ half, level @ half.T
    turn_deg = np.degrees(np.arccos(np.clip(min(turn[2, 2] for turn in turns), -1, 1)))
    if turn_deg > MAX_TURN_DEG:
        raise StereoError(
            f"rectifying would turn a camera by {turn_deg:.0f} degrees (the limit is {MAX_TURN_DEG:g}). "
            "Choose two cameras that stand side by side and face the same way"
        )
    return turns


def shared_intrinsics(left: Camera, right: Camera, turns: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The widest pinhole, of the left image's size, that both turned cameras fill."""
    views = np.array([_inner_view(camera, turn) for camera, turn in zip((left, right), turns, strict=True)])
    low, high = views[:, 0].max(axis=0), views[:, 1].min(axis=0)
    if not (low < high).all():
        raise StereoError("the two cameras have no view in common. Check their pose and their principal points")
    last_pixel = np.array(left.size) - 1
    focal = min((last_pixel / (high - low)).max(), _MAX_ZOOM * left.k[0, 0])
    focal = max(focal, last_pixel.max() / 2 / np.tan(np.radians(MAX_FIELD_OF_VIEW_DEG / 2)))
    return intrinsics(focal, focal, *(last_pixel / 2 - focal * (low + high) / 2))


def _inner_view(camera: Camera, turn: np.ndarray) -> np.ndarray:
    """Lowest and highest (x/z, y/z) of the upright rectangle inside the turned image's outline."""
    right, bottom = camera.width - 1, camera.height - 1
    corners = [(0, 0), (right, 0), (right, bottom), (0, bottom)]
    outline = np.linspace(corners, np.roll(corners, -1, axis=0), 33, axis=1)
    rays = camera.unproject(outline) @ turn.T
    edges = (rays[:, :2] / np.maximum(rays[:, 2:], 1e-6)).reshape(4, -1, 2)
    if camera.model == "equidistant":  # its corners lie outside the image circle, and say nothing of the view
        edges = edges[:, 16:17]
    # Sorting the edges by where they land also serves a camera that is mounted upside down.
    first, last = edges.mean(axis=1).argmin(axis=0), edges.mean(axis=1).argmax(axis=0)
    view = [[edges[first[i], :, i].max() for i in (0, 1)], [edges[last[i], :, i].min() for i in (0, 1)]]
    bound = np.tan(np.radians(MAX_FIELD_OF_VIEW_DEG / 2))
    return np.clip(view, -bound, bound)
