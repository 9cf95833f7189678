"""Two cameras whose rectified rows (or columns) line up."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import StereoError
from .alignment import rectifying_rotations, shared_intrinsics
from .lens import Camera, checked_pose, intrinsics

__all__ = ["Camera", "Rig"]

# Wider rigs exist, but a larger number is far more often millimetres. baseline_m settles it.
MAX_LIKELY_BASELINE_M = 3.0
MIN_BASELINE_M = 1e-6


@dataclass(frozen=True)
class Rig:
    """A calibrated stereo pair. In a vertical rig `left` is the top camera.

    Depth is `focal_px * baseline_m / (disparity - disparity_offset)`. The left P has no translation.
    """

    left: Camera
    right: Camera

    def __post_init__(self) -> None:
        position = _right_position(self.left, self.right)
        if position.sum() < 0:
            raise StereoError(
                f"the baseline has the wrong sign, {position.sum():.4g} m ({_translations(self.left, self.right)}): "
                "the right camera must be to the right of the left one, or below it. "
                "Check the order of the calibration's files. If the cameras themselves are swapped, set swap_cameras"
            )
        _check_alignment(self.left, self.right, along=int(position.argmax()))
        if self.left.p[:, 3].any() or np.count_nonzero(self.right.p[:, 3]) > 1:
            object.__setattr__(self, "left", _placed(self.left, np.zeros(2)))
            object.__setattr__(self, "right", _placed(self.right, position))

    @classmethod
    def rectified(
        cls,
        width: int,
        height: int,
        focal_px: float,
        baseline_m: float,
        cx: float | None = None,
        cy: float | None = None,
        right_cx: float | None = None,
    ) -> "Rig":
        """A side-by-side rig whose images are already rectified. The principal point defaults to the centre."""
        cx = (width - 1) / 2 if cx is None else cx
        cy = (height - 1) / 2 if cy is None else cy
        left, right = (
            Camera.from_intrinsics(width, height, intrinsics(focal_px, focal_px, centre, cy))
            for centre in (cx, cx if right_cx is None else right_cx)
        )
        return cls(left, _placed(right, np.array([_checked_baseline(baseline_m), 0])))

    @classmethod
    def from_cameras(
        cls, left: Camera, right: Camera, baseline_m: float | None = None, swap_cameras: bool = False
    ) -> "Rig":
        """A rig from a stereo calibration's R and P, which may be in the wrong unit or the wrong order.

        `baseline_m` replaces the calibration's own. `swap_cameras` says that the images called left come from the
        right camera: the rig is put in the true order, and the caller exchanges the images.
        """
        if baseline_m is not None and np.array_equal(left.p[:, 3], right.p[:, 3]) and _is_rectified_pair(left, right):
            left, right = _placed(left, np.zeros(2)), _placed(right, np.array([_checked_baseline(baseline_m), 0]))
        if swap_cameras and _right_position(left, right).sum() < 0:
            left, right = right, left
        rig = cls(left, right)
        if baseline_m is not None:
            position = np.eye(2)[int(rig.vertical)] * _checked_baseline(baseline_m)
            return cls(rig.left, _placed(rig.right, position))
        if rig.baseline_m > MAX_LIKELY_BASELINE_M:
            raise StereoError(
                f"a baseline of {rig.baseline_m:.5g} m looks like millimetres or another unit. "
                f"Set baseline_m to the distance between the lenses ({rig.baseline_m / 1000:.5g} if it is millimetres)"
            )
        return rig

    @classmethod
    def from_camera_info(
        cls, left: Any, right: Any, baseline_m: float | None = None, swap_cameras: bool = False
    ) -> "Rig":
        """A rig from two CameraInfo messages. See `from_cameras` for the options."""
        cameras = []
        for side, info in (("left", left), ("right", right)):
            try:
                cameras.append(Camera.from_camera_info(info))
            except StereoError as error:
                raise StereoError(f"{side} camera_info: {error}") from None
        return cls.from_cameras(cameras[0], cameras[1], baseline_m, swap_cameras)

    @classmethod
    def from_pose(
        cls,
        left: Camera,
        right: Camera,
        right_from_left: ArrayLike,
        baseline_m: float | None = None,
        swap_cameras: bool = False,
    ) -> "Rig":
        """Rectify two cameras. The 4x4 or 3x4 pose takes points from the left frame to the right, as OpenCV's R, T."""
        pose = checked_pose("the pose", right_from_left)
        rotation, translation = pose[:3, :3], pose[:3, 3]
        if np.linalg.norm(translation) < MIN_BASELINE_M:
            raise StereoError("the two cameras are in the same place. Run a stereo calibration to get their pose")
        turns = rectifying_rotations(rotation, translation)
        p = shared_intrinsics(left, right, turns) @ np.eye(3, 4)
        left, right = (replace(c, r=r, p=p, rect_size=left.size) for c, r in zip((left, right), turns, strict=True))
        return cls.from_cameras(left, _placed(right, -(turns[1] @ translation)[:2]), baseline_m, swap_cameras)

    @property
    def vertical(self) -> bool:
        """Whether the cameras stand one above the other."""
        return bool(self.right.p[1, 3])

    @property
    def focal_px(self) -> float:
        """The rectified focal length along the baseline."""
        return float(self.right.p.diagonal()[int(self.vertical)])

    @property
    def baseline_m(self) -> float:
        """The distance between the two optical centres."""
        return float(-self.right.p[int(self.vertical), 3] / self.focal_px)

    @property
    def disparity_offset(self) -> float:
        """The disparity of a point at infinity: left minus right principal point, along the baseline."""
        return float((self.left.p - self.right.p)[int(self.vertical), 2])

    def scaled(self, scale: float) -> "Rig":
        """The rig that takes the same input and gives rectified images `scale` times the size."""
        return self if scale == 1 else Rig(self.left.scaled(scale), self.right.scaled(scale))

    def as_rectified(self) -> "Rig":
        """The rig whose input is this one's rectified images."""
        return Rig(self.left.as_rectified(), self.right.as_rectified())


def _placed(camera: Camera, position_m: np.ndarray) -> Camera:
    """The camera with its optical centre at (x, y) in the rectified left frame."""
    shift = 0.0 - camera.p.diagonal()[:2] * position_m
    return replace(camera, p=np.column_stack([camera.p[:, :3], [*shift, 0.0]]))


def _right_position(left: Camera, right: Camera) -> np.ndarray:
    """The right optical centre in the rectified left frame: (x, 0) or (0, y). Either P may hold the translation."""
    position = left.p[:2, 3] / left.p.diagonal()[:2] - right.p[:2, 3] / right.p.diagonal()[:2]
    across, along = np.sort(abs(position))
    if along < MIN_BASELINE_M or np.array_equal(left.p[:2, 3], right.p[:2, 3]):
        cause = "are equal on both sides" if left.p[:2, 3].any() else "are both zero"
        raise StereoError(
            f"the calibration has no baseline: Tx and Ty {cause} ({_translations(left, right)}). Check that each side "
            "has its own calibration, and calibrate the two as a stereo pair. "
            "If the images are already rectified, set baseline_m"
        )
    if across > 0.02 * along:  # KITTI's colour cameras, whose rows do line up, have 0.5%
        raise StereoError(
            f"the baseline is neither horizontal nor vertical ({_translations(left, right)}). Calibrate again"
        )
    return np.where(abs(position) == along, position, 0.0)


def _translations(left: Camera, right: Camera) -> str:
    return "left Tx {:g}, Ty {:g}; right Tx {:g}, Ty {:g}".format(*left.p[:2, 3].round(6), *right.p[:2, 3].round(6))


def _is_rectified_pair(left: Camera, right: Camera) -> bool:
    """Whether only the baseline is missing. Two lenses that were calibrated one by one also lack their rotation."""
    undistorted = all(camera.model != "equidistant" and not camera.d.any() for camera in (left, right))
    return undistorted or not np.array_equal(left.r, right.r)


def _check_alignment(left: Camera, right: Camera, along: int) -> None:
    if left.rect_size != right.rect_size:
        sizes = "{}x{} and {}x{}".format(*left.rect_size, *right.rect_size)
        raise StereoError(f"the cameras' sizes differ: {sizes}. Give both the same mode, binning and ROI")
    ours, theirs = (np.array([c.p[0, 0], c.p[1, 1], c.p[1 - along, 2]]) for c in (left, right))
    if abs(ours - theirs).max() > 0.1:
        raise StereoError(
            f"the two P matrices are not from one stereo calibration: fx, fy and {'cx' if along else 'cy'} are "
            f"{ours.round(2).tolist()} on the left and {theirs.round(2).tolist()} on the right. "
            "Calibrate the two as a stereo pair, and give both the same binning and ROI"
        )


def _checked_baseline(baseline_m: float) -> float:
    if not MIN_BASELINE_M <= baseline_m < np.inf:
        raise StereoError(f"baseline_m must be a positive number of metres, not {baseline_m}")
    return baseline_m
