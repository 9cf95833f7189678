"""Settings of the drift monitor."""

from dataclasses import dataclass

from ..settings import SettingsGroup, setting


@dataclass(frozen=True, kw_only=True)
class DriftSettings(SettingsGroup):
    """When a rig counts as drifted, and what is done about it."""

    auto_correct: bool = setting(True, "Correct a drifted right camera once later pairs bear the correction out.")
    drift_rate_hz: float = setting(2.0, "Pairs monitored per second of image stamps.", unit="Hz", limits=(0.01, 1000))
    vertical_tolerance_px: float = setting(
        0.25, "RMS of fitted vertical error beyond which the rig has drifted.", unit="px", limits=(0.01, 100)
    )
    yaw_tolerance_deg: float = setting(
        0.1, "Yaw (pitch in a vertical rig) beyond which the rig has drifted.", unit="deg", limits=(0.001, 10)
    )
    drift_save_folder: str | None = setting(
        None, "Where the drift/save service makes its new folders. By default camera_info in the ROS home folder."
    )
