"""The coordinate frames that outputs name, and their transforms from the left image's frame."""

import cv2
import numpy as np

from ..camera.rig import Rig
from ..navigation.mounting import level_from_rectified
from ..navigation.settings import NavigationSettings
from .header import Fields, header_fields


def rectified_frame(rig: Rig, frame_id: str) -> str:
    """The rectified left camera's frame. Consumers of depth images ignore R, so where there is one it needs a name."""
    return frame_id if abs(rig.left.r - np.eye(3)).max() < 1e-9 else f"{frame_id}_rect"


def scan_frame(frame_id: str) -> str:
    """The level frame of the scan, with x forward and z up."""
    return f"{frame_id}_scan"


def static_transforms(rig: Rig, frame_id: str, navigation: NavigationSettings) -> list[Fields]:
    """A geometry_msgs/TransformStamped from the left image's frame to each other frame that an output names."""
    from_image = {rectified_frame(rig, frame_id): rig.left.r}
    if navigation.mounted:
        from_image[scan_frame(frame_id)] = level_from_rectified(rig, navigation) @ rig.left.r
    return [
        {
            "header": header_fields(0, frame_id),
            "child_frame_id": child,
            "transform": {"translation": dict.fromkeys("xyz", 0.0), "rotation": _quaternion(rotation.T)},
        }
        for child, rotation in from_image.items()
        if frame_id and child != frame_id
    ]


def _quaternion(rotation: np.ndarray) -> Fields:
    vector = cv2.Rodrigues(np.array(rotation, float))[0].ravel()
    angle = np.linalg.norm(vector)
    parts = *(vector * np.sinc(angle / (2 * np.pi)) / 2), np.cos(angle / 2)
    return {name: float(part) for name, part in zip("xyzw", parts, strict=True)}
