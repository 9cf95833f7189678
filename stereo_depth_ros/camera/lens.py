"""One calibrated camera, and the mapping between its pixels and rays."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..errors import StereoError

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 4096

# A flat image stretches without bound towards 90 degrees, and few fisheye image circles reach further.
MAX_FISHEYE_ANGLE_DEG = 75.0

_COEFFICIENT_COUNTS = {"plumb_bob": (5,), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True, eq=False)
class Camera:
    """The fields of a CameraInfo, with binning and ROI already applied. Its arrays are read-only."""

    width: int
    height: int
    model: str
    k: np.ndarray
    d: np.ndarray
    r: np.ndarray
    p: np.ndarray
    rect_size: tuple[int, int] = (0, 0)  # by default the size of the input

    def __post_init__(self) -> None:
        k = checked_matrix("K", self.k, 3, 3)
        if k[0, 0] <= 0 or k[1, 1] <= 0:
            raise StereoError(
                f"the camera is not calibrated (its focal lengths are {k[0, 0]:g} and {k[1, 1]:g}). "
                "Calibrate it, for example with camera_calibration, or give a calibration file"
            )
        if abs(k[2] - (0, 0, 1)).max() > 1e-9:
            raise StereoError(f"the last row of K is {k[2].tolist()}, not [0, 0, 1]. Write K row by row")
        p = checked_matrix("P", self.p, 3, 4)
        if p[0, 0] <= 0 or p[1, 1] <= 0:
            raise StereoError(f"P has the focal lengths {p[0, 0]:g} and {p[1, 1]:g}. Run a stereo calibration")
        width, height = checked_size(self.width, self.height)
        model, d = _checked_distortion(self.model, self.d)
        rect_size = checked_size(*self.rect_size) if any(self.rect_size) else (width, height)
        values = (width, height, model, k, d, checked_rotation("R", self.r), p, rect_size)
        for item, value in zip(fields(self), values, strict=True):
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, item.name, value)

    @classmethod
    def from_intrinsics(
        cls, width: int, height: int, k: ArrayLike, d: ArrayLike = (), model: str = "plumb_bob"
    ) -> "Camera":
        """A camera on its own, not yet rectified against another: the input of `Rig.from_pose`."""
        k = checked_matrix("K", k, 3, 3)
        return cls(width, height, model, k, np.asarray(d), np.eye(3), k @ np.eye(3, 4))

    @classmethod
    def from_camera_info(cls, info: Any) -> "Camera":
        """Read a ROS 2 or ROS 1 CameraInfo. The ROI comes off before binning divides, as in image_geometry."""
        k, d, r, p = (getattr(info, name if hasattr(info, "k") else name.upper()) for name in "kdrp")
        # Drivers of cameras that rectify on board often leave R unset.
        full = cls(info.width, info.height, info.distortion_model, k, d, r if np.any(r) else np.eye(3), p)
        x, y = int(info.roi.x_offset), int(info.roi.y_offset)
        width, height = int(info.roi.width) or full.width, int(info.roi.height) or full.height
        if x + width > full.width or y + height > full.height:
            raise StereoError(
                f"the ROI, {width}x{height} at ({x}, {y}), leaves the calibrated {full.width}x{full.height} image. "
                "Give the ROI in unbinned pixels, and width and height as calibrated"
            )
        across, down = max(int(info.binning_x), 1), max(int(info.binning_y), 1)
        crop = np.array([[1 / across, 0, -x / across], [0, 1 / down, -y / down], [0, 0, 1]])
        return cls(width // across, height // down, full.model, crop @ full.k, full.d, full.r, crop @ full.p)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the images that the camera gives."""
        return self.width, self.height

    @property
    def max_angle_rad(self) -> float:
        """How far from the optical axis the lens model holds. Past it a polynomial folds back into the image."""
        limit_deg = MAX_FISHEYE_ANGLE_DEG if self.model == "equidistant" else 89.0
        angles = np.radians(np.linspace(0, limit_deg, 900))
        folds = np.flatnonzero(~(np.diff(self._radius(angles)) > 0))
        return float(angles[folds[0] if folds.size else -1])

    def project(self, points: ArrayLike) -> np.ndarray:
        """Raw pixels (N x 2) of points (N x 3) in the camera's own, unrectified frame."""
        points = np.asarray(points, float).reshape(-1, 1, 3)
        if not points.size:  # OpenCV would return None
            return np.empty((0, 2))
        if self.model == "equidistant":
            plane = cv2.fisheye.distortPoints(points[..., :2] / points[..., 2:], np.eye(3), self.d)
        else:
            plane = cv2.projectPoints(points, np.zeros(3), np.zeros(3), np.eye(3), self.d)[0]
        return plane.reshape(-1, 2) * self.k.diagonal()[:2] + self.k[:2, 2]

    def unproject(self, pixels: ArrayLike) -> np.ndarray:
        """Rays (N x 3, z = 1) of raw pixels (N x 2). Pixels past `max_angle_rad` get a ray at that angle."""
        pixels = np.asarray(pixels, float).reshape(-1, 2)
        focal = self.k.diagonal()[:2]
        plane = (pixels - self.k[:2, 2]) / focal
        radius = np.maximum(np.hypot(*plane.T), 1e-12)[:, None]
        angles = np.linspace(0, self.max_angle_rad, 2000)
        radii = self._radius(angles)
        rays = np.ones((len(pixels), 3))
        rays[:, :2] = plane / radius * np.tan(np.interp(radius, radii, angles))
        # The radial table starts Newton's method close by. OpenCV's own iteration diverges on strong lenses.
        inside = radius[:, 0] < radii[-1]
        for _ in range(3):
            miss = pixels[inside] - self.project(rays[inside])
            rays[inside, :2] += np.linalg.solve(self.slopes(rays[inside]), miss[..., None])[..., 0]
        return rays

    def slopes(self, rays: np.ndarray) -> np.ndarray:
        """The derivatives (N x 2 x 2) of a raw pixel by the x and y of its ray (N x 3, z = 1)."""
        here, step = self.project(rays), 1e-6
        return np.stack([self.project(rays + step * axis) - here for axis in np.eye(3)[:2]], axis=-1) / step

    def scaled(self, scale: float) -> "Camera":
        """The same camera with a rectified image `scale` times the size."""
        width, height = (max(round(side * scale), 1) for side in self.rect_size)
        return replace(self, p=resizing(scale) @ self.p, rect_size=(width, height))

    def as_rectified(self) -> "Camera":
        """The ideal camera that would give this one's rectified images."""
        return self._ideal

    @cached_property
    def _ideal(self) -> "Camera":
        """Kept, since each published frame asks for it."""
        return Camera(*self.rect_size, "plumb_bob", self.p[:, :3], np.zeros(5), np.eye(3), self.p)

    def _radius(self, angles_rad: np.ndarray) -> np.ndarray:
        """Distance from the principal point, in focal lengths, by the radial terms alone."""
        if self.model == "equidistant":
            return angles_rad * np.polyval([*self.d[::-1], 1], angles_rad**2)
        k1, k2, _, _, k3, k4, k5, k6 = np.pad(self.d, (0, 3))[:8]
        flat = np.tan(angles_rad)
        return flat * np.polyval([k3, k2, k1, 1], flat**2) / np.polyval([k6, k5, k4, 1], flat**2)

    def _values(self) -> tuple[Any, ...]:
        return (self.size, self.rect_size, self.model, *(tuple(m.flat) for m in (self.k, self.d, self.r, self.p)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())


def intrinsics(fx: float, fy: float, cx: float, cy: float) -> np.ndarray:
    """The camera matrix K."""
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)


def resizing(scale: float) -> np.ndarray:
    """The 3x3 matrix that takes pixels to those of a resized image. Pixel centres lie at whole numbers."""
    return intrinsics(scale, scale, (scale - 1) / 2, (scale - 1) / 2)


def checked_matrix(name: str, values: ArrayLike, rows: int, columns: int) -> np.ndarray:
    """A finite float copy of `values` in the given shape, or a StereoError."""
    try:
        matrix = np.array(values, float)
    except (TypeError, ValueError):
        raise StereoError(f"{name} must be {rows} rows of {columns} numbers. Check the calibration") from None
    if matrix.size != rows * columns:
        raise StereoError(f"{name} needs {rows * columns} numbers, but has {matrix.size}. Check the calibration")
    if not (abs(matrix) < 1e15).all():
        raise StereoError(f"{name} is not finite, or absurdly large: {matrix.ravel().tolist()}. Calibrate again")
    return matrix.reshape(rows, columns)


def checked_rotation(name: str, values: ArrayLike) -> np.ndarray:
    """`values` as a 3x3 rotation, allowing for the rounding in text files, or a StereoError."""
    matrix = checked_matrix(name, values, 3, 3)
    if abs(matrix @ matrix.T - np.eye(3)).max() > 1e-2 or np.linalg.det(matrix) < 0:
        raise StereoError(f"{name} is not a rotation: {matrix.ravel().tolist()}. Check the calibration")
    return matrix


def checked_pose(name: str, values: ArrayLike) -> np.ndarray:
    """A 4x4 rigid transform from its first 12 or all 16 numbers, or a StereoError."""
    rows = checked_matrix(name, values, 3 if np.size(values) == 12 else 4, 4)
    if len(rows) == 4 and abs(rows[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise StereoError(f"the last row of {name} is {rows[3].tolist()}, not [0, 0, 0, 1]. Write it row by row")
    checked_rotation(f"the R of {name}", rows[:3, :3])
    return np.vstack([rows[:3], [0, 0, 0, 1]])


def checked_size(width: float, height: float) -> tuple[int, int]:
    """An image size in whole pixels and within the limits, or a StereoError."""
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX and int(width) * int(height) <= MAX_PIXELS):
        raise StereoError(
            f"an image size of {width:g}x{height:g} is not supported. Sides are from 1 to {MAX_SIDE_PX} px, with "
            f"at most {MAX_PIXELS:,} pixels in all. Check the calibration's size, or use a smaller camera mode"
        )
    if width % 1 or height % 1:
        raise StereoError(
            f"an image size of {width:g}x{height:g} is not a whole number of pixels. Check the calibration"
        )
    return int(width), int(height)


def _checked_distortion(model: str, values: ArrayLike) -> tuple[str, np.ndarray]:
    """The model under its usual name, with the coefficients padded to the length that OpenCV expects."""
    d = np.trim_zeros(checked_matrix("D", values, 1, np.size(values))[0], "b")
    model = {"fisheye": "equidistant"}.get(model, model)
    if model in ("", "none") and not d.size:
        model = "plumb_bob"
    if model == "plumb_bob" and d.size > 5:  # image_geometry goes by the count too, so drivers get away with this
        model = "rational_polynomial"
    if model not in _COEFFICIENT_COUNTS:
        raise StereoError(
            f"the distortion model {model!r} is not supported. Calibrate with {', '.join(_COEFFICIENT_COUNTS)}"
        )
    counts = _COEFFICIENT_COUNTS[model]
    if d.size > counts[-1]:
        raise StereoError(f"{model} has at most {counts[-1]} coefficients, but D has {d.size}. Check the model's name")
    return model, np.pad(d, (0, min(count for count in counts if count >= d.size) - d.size))
