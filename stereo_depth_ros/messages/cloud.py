"""sensor_msgs/PointCloud2: the organised cloud of a frame, and plain lists of points."""

import numpy as np

from ..camera.intensity import to_8_bit
from ..compiling import kernel
from ..depth.frame import DepthFrame
from .header import Fields
from .settings import OutputSettings

_FLOAT32 = 7  # sensor_msgs/PointField
_PADDED_FLOATS = 8


def organised_cloud_fields(frame: DepthFrame, rotation: np.ndarray, header: Fields, settings: OutputSettings) -> Fields:
    """One point a pixel, turned by `rotation`, with its sigma_z, confidence and colour. NaN where depth is unknown."""
    padded = not settings.avoid_point_cloud_padding
    names = ["x", "y", "z", *[""] * padded, *["rgb"] * settings.use_color, "sigma_z", "confidence"]
    height, width = frame.depth.shape
    cloud = (np.zeros if padded else np.empty)((height, width, _PADDED_FLOATS if padded else len(names)), np.float32)
    rays = (rotation @ np.linalg.inv(frame.rig.left.p[:, :3])).astype(np.float32)
    colour = _colour(frame) if settings.use_color else np.empty((height, 0, 1), np.uint8)
    _fill(cloud, rays, frame.depth, frame.sigma_z, frame.confidence, colour, names.index("sigma_z"))
    return _cloud_fields(cloud, names, header, dense=False)


def point_list_fields(points: np.ndarray, header: Fields) -> Fields:
    """An unorganised cloud of finite N x 3 points."""
    return _cloud_fields(np.ascontiguousarray(points, np.float32)[None], ["x", "y", "z"], header, dense=True)


def load_kernels() -> None:
    """Compile the cloud's kernel, or load it from the cache, so that no frame has to wait for that."""
    _fill.compile("(f4[:, :, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], u1[:, :, ::1], i8)")


def _colour(frame: DepthFrame) -> np.ndarray:
    colour = np.atleast_3d(to_8_bit(frame.left_color, frame.left_color)[0])
    return np.require(colour, requirements=["C", "W"])  # A read-only array would be another type to compile.


def _cloud_fields(cloud: np.ndarray, names: list[str], header: Fields, dense: bool) -> Fields:
    height, width, floats = cloud.shape
    return {
        "header": header,
        "height": height,
        "width": width,
        "fields": [
            {"name": name, "offset": 4 * slot, "datatype": _FLOAT32, "count": 1}
            for slot, name in enumerate(names)
            if name
        ],
        "is_bigendian": False,
        "point_step": 4 * floats,
        "row_step": 4 * floats * width,
        "data": cloud.reshape(-1).view(np.uint8),
        "is_dense": dense,
    }


@kernel
def _fill(
    cloud: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    sigma_z: np.ndarray,
    confidence: np.ndarray,
    colour: np.ndarray,
    sigma_slot: int,
) -> None:
    """Write the cloud a row at a time. `rays` takes (u, v, 1) to the point at depth 1; rgb comes before sigma_z."""
    height, width, _ = cloud.shape
    packed = cloud.view(np.uint32)
    green, red = (1, 2) if colour.shape[2] >= 3 else (0, 0)
    dx, dy, dz = rays[0, 0], rays[1, 0], rays[2, 0]
    for v in range(height):
        row = np.float32(v)
        x0, y0, z0 = rays[0, 1] * row + rays[0, 2], rays[1, 1] * row + rays[1, 2], rays[2, 1] * row + rays[2, 2]
        for u in range(width):
            z = depth[v, u] + (depth[v, u] - depth[v, u])  # Turns the infinities into NaN without a branch.
            cloud[v, u, 0] = (dx * np.float32(u) + x0) * z
            cloud[v, u, 1] = (dy * np.float32(u) + y0) * z
            cloud[v, u, 2] = (dz * np.float32(u) + z0) * z
            cloud[v, u, np.uintp(sigma_slot)] = sigma_z[v, u]
            cloud[v, u, np.uintp(sigma_slot + 1)] = confidence[v, u]
        for u in range(colour.shape[1]):
            pixel = colour[v, u, np.uintp(red)] << 16 | colour[v, u, np.uintp(green)] << 8 | colour[v, u, 0]
            packed[v, u, np.uintp(sigma_slot - 1)] = pixel
