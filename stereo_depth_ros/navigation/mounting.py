"""Where the camera is relative to the floor."""

import numpy as np

from ..camera.rig import Rig
from .settings import NavigationSettings


def level_from_rectified(rig: Rig, settings: NavigationSettings) -> np.ndarray:
    """The rotation into a level frame at the left camera with x forward and z up. The pitch is the raw image's."""
    pitch = np.radians(settings.camera_pitch_deg or 0.0)
    sin, cos = np.sin(pitch), np.cos(pitch)
    return np.array([[0, -sin, cos], [-1, 0, 0], [0, -cos, -sin]]) @ rig.left.r.T


def pixel_rays(rig: Rig, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The points at a depth of 1 m that pixels of the rectified left image see."""
    p = rig.left.p
    return np.stack(np.broadcast_arrays((columns - p[0, 2]) / p[0, 0], (rows - p[1, 2]) / p[1, 1], 1.0), axis=-1)
