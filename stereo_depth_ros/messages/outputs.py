"""Every output topic and how its message is built. The node publishes these, and bags store them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..depth.frame import DepthFrame
from ..drift.pairs import check_frame
from ..drift.verdict import Verdict
from ..navigation.clearing import clearing
from ..navigation.obstacles import obstacles
from ..navigation.scan import scan
from ..navigation.settings import NavigationSettings
from ..navigation.survey import Survey
from .camera_info import camera_info_fields
from .cloud import organised_cloud_fields, point_list_fields
from .frames import rectified_frame, scan_frame
from .header import Fields, header_fields, window_fields
from .images import image_fields
from .settings import OutputSettings

_DISPARITY_STEP_PX = 1 / 16


@dataclass(frozen=True, eq=False)
class Result:
    """A frame with the left image's stamp and frame id. `inputs`, the two images, help to recognise a bad pair."""

    frame: DepthFrame
    stamp_ns: int
    frame_id: str
    output: OutputSettings = field(default_factory=OutputSettings)
    navigation: NavigationSettings = field(default_factory=NavigationSettings)
    inputs: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def header(self) -> Fields:
        """For what is true in the left image's frame."""
        return header_fields(self.stamp_ns, self.frame_id)

    @property
    def rectified_header(self) -> Fields:
        """For what is true in the rectified left camera's frame."""
        return header_fields(self.stamp_ns, rectified_frame(self.frame.rig, self.frame_id))

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the two images form a stereo pair at all."""
        return check_frame(self.frame, inputs=self.inputs)

    @cached_property
    def survey(self) -> Survey:
        """The work that the costmap outputs share."""
        return Survey(self.frame, self.navigation, trusted=not self.verdict.bad)


@dataclass(frozen=True)
class Output:
    """A topic's message type, and the function that builds one. It returns None while the topic is withheld."""

    type: str
    build: Callable[[Result], Fields | None]


def _disparity(result: Result) -> Fields:
    """With stereo_image_proc's meaning: Z = f t / d, and an unknown pixel is a finite value below min_disparity."""
    frame, offset = result.frame, np.float32(result.frame.rig.disparity_offset)
    low, high = (float(np.float32(end) - offset) for end in (frame.search[0], frame.search[-1]))
    height, width = frame.disparity.shape
    return {
        "header": result.header,
        "image": image_fields(np.fmax(frame.disparity - offset, np.float32(low - 1)), result.header),
        "f": frame.rig.focal_px,
        "t": frame.rig.baseline_m,
        "valid_window": window_fields(width, height),
        "min_disparity": low,
        "max_disparity": high,
        "delta_d": _DISPARITY_STEP_PX,
    }


def millimetres(frame: DepthFrame) -> np.ndarray:
    """Depth as 16-bit millimetres, with 0 for all that they cannot hold."""
    rounded = frame.depth * np.float32(1000) + np.float32(0.5)
    return np.where((rounded > 0) & (rounded < 2**16), rounded, np.float32(0)).astype(np.uint16)


def _points(result: Result) -> Fields:
    return organised_cloud_fields(result.frame, result.frame.rig.left.r.T, result.header, result.output)


def _scan(result: Result) -> Fields | None:
    found = scan(result.survey) if result.navigation.mounted else None
    if found is None:
        return None
    limits = ("angle_min", "angle_max", "angle_increment", "range_min", "range_max")
    return {
        "header": header_fields(result.stamp_ns, scan_frame(result.frame_id)),
        **{name: float(getattr(found, name)) for name in limits},
        "time_increment": 0.0,
        "scan_time": 0.0,
        "ranges": found.ranges,
        "intensities": np.empty(0, np.float32),
    }


def _image(pixels: Callable[[DepthFrame], np.ndarray], encoding: str | None = None) -> Output:
    return Output("sensor_msgs/msg/Image", lambda r: image_fields(pixels(r.frame), r.rectified_header, encoding))


def _camera_info(side: str) -> Output:
    # Both sides name the left frame: the right camera's place is in its P.
    return Output(
        "sensor_msgs/msg/CameraInfo",
        lambda r: camera_info_fields(getattr(r.frame.rig, side).as_rectified(), r.rectified_header),
    )


def _point_list(find: Callable[[Survey], np.ndarray]) -> Output:
    return Output(
        "sensor_msgs/msg/PointCloud2", lambda r: point_list_fields(find(r.survey) @ r.frame.rig.left.r, r.header)
    )


# In the order of publishing: what is small and urgent first.
OUTPUTS: dict[str, Output] = {
    "depth/camera_info": _camera_info("left"),
    "depth/image": _image(lambda frame: frame.depth),
    "depth/image_mm": _image(millimetres, "16UC1"),
    "depth/sigma": _image(lambda frame: frame.sigma_z),
    "depth/confidence": _image(lambda frame: frame.confidence),
    "depth/status": _image(lambda frame: frame.status),
    "disparity": Output("stereo_msgs/msg/DisparityImage", _disparity),
    "obstacles": _point_list(obstacles),
    "clearing": _point_list(clearing),
    "scan": Output("sensor_msgs/msg/LaserScan", _scan),
    "rectified/left/camera_info": _camera_info("left"),
    "rectified/right/camera_info": _camera_info("right"),
    "rectified/left/image": _image(lambda frame: frame.left_rect),
    "rectified/right/image": _image(lambda frame: frame.right_rect),
    "rectified/left/image_color": _image(lambda frame: frame.left_color),
    "points2": Output("sensor_msgs/msg/PointCloud2", _points),
}
