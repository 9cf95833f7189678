"""Settings that only the nodes have. Importable without ROS."""

from dataclasses import dataclass

from ..errors import StereoError
from ..settings import SettingsGroup, setting

INAPPLICABLE = (
    "P1",
    "P2",
    "correlation_window_size",
    "full_dp",
    "prefilter_cap",
    "prefilter_size",
    "sgbm_mode",
    "stereo_algorithm",
    "texture_threshold",
)
"""stereo_image_proc's parameters for OpenCV's matchers. They are accepted and have no effect."""


@dataclass(frozen=True, kw_only=True)
class SourceSettings(SettingsGroup):
    """Where a node's images and calibration come from."""

    image_transport: str = setting(
        "raw", "compressed reads CompressedImage from <image topic>/compressed.", choices=("raw", "compressed")
    )
    calibration_file: str | None = setting(
        None, "Calibration to use in place of camera_info: a file or folder for the rig, or the left camera's file."
    )
    right_calibration_file: str | None = setting(None, "The right camera's file, where each camera has its own.")
    baseline_m: float | None = setting(
        None, "Distance between the lenses, in place of the calibration's.", unit="m", limits=(1e-6, 1e3)
    )
    mask_file: str | None = setting(
        None, "Picture of the left image's size, black where there is to be no depth, such as on the robot itself."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.right_calibration_file and not self.calibration_file:
            raise StereoError("right_calibration_file needs the left camera's file too: set calibration_file")
