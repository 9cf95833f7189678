"""A lens of each model, and where they see points."""

from types import SimpleNamespace

import cv2
import numpy as np

from stereo_depth_ros import Camera
from stereo_depth_ros.camera.lens import intrinsics

PLUMB_BOB = Camera.from_intrinsics(640, 480, intrinsics(460, 458, 327, 248), (-0.28, 0.07, 2e-4, -1e-4))
RATIONAL = Camera.from_intrinsics(
    640, 480, intrinsics(450, 451, 311, 236), (0.4, -0.05, 1e-3, -5e-4, 0.01, 0.7, 0.02, 0.01), "rational_polynomial"
)
FISHEYE = Camera.from_intrinsics(640, 480, intrinsics(190, 191, 322, 243), (-0.006, 0.04, -0.04, 0.007), "equidistant")


def camera_info(camera, **changes):
    """What a CameraInfo of the camera holds."""
    fields = {name: getattr(camera, name).ravel() for name in "kdrp"}
    fields.update(width=camera.width, height=camera.height, distortion_model=camera.model, binning_x=0, binning_y=0)
    return SimpleNamespace(**fields | {"roi": SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)} | changes)


def pose_at(position_m, turn_rad):
    """`camera_from_world` of a camera at a position, turned by a rotation vector."""
    rotation = cv2.Rodrigues(np.array(turn_rad, float))[0]
    return np.vstack([np.column_stack([rotation, -rotation @ position_m]), [0, 0, 0, 1]])


def images_of(points, views):
    """Raw pixels (views x N x 2), by OpenCV's own projection."""

    def image(camera, pose):
        project = cv2.fisheye.projectPoints if camera.model == "equidistant" else cv2.projectPoints
        return project(points[:, None], cv2.Rodrigues(pose[:3, :3])[0], pose[:3, 3].copy(), camera.k, camera.d)[0][:, 0]

    return np.array([image(camera, pose) for camera, pose in views])
