"""Settings of the outputs for costmaps."""

from dataclasses import dataclass

from ..errors import StereoError
from ..settings import SettingsGroup, setting


@dataclass(frozen=True, kw_only=True)
class NavigationSettings(SettingsGroup):
    """How a depth frame becomes `obstacles`, `clearing` and `scan`."""

    camera_height_m: float | None = setting(
        None, "Height of the left camera above the floor. Needs camera_pitch_deg.", unit="m", limits=(0.01, 50)
    )
    camera_pitch_deg: float | None = setting(
        None, "How far the left camera looks down; 0 is level. Needs camera_height_m.", unit="deg", limits=(-90, 90)
    )
    costmap_range_m: float = setting(4.0, "Farthest distance marked or cleared.", unit="m", limits=(0.1, 200))
    voxel_size_m: float = setting(
        0.05, "Spacing of obstacle points, and of clearing rays at full range.", unit="m", limits=(0.005, 2)
    )
    obstacle_min_confidence: float = setting(0.9, "Less likely matches neither mark nor clear.", limits=(0, 1))
    obstacle_max_sigma_m: float = setting(
        0.036, "Depth with a larger sigma does not mark.", unit="m", limits=(1e-4, 100)
    )
    obstacle_min_height_m: float = setting(0.08, "Anything lower is floor.", unit="m", limits=(0, 10))
    scan_max_height_m: float = setting(1.0, "Anything higher is left out of scan.", unit="m", limits=(0.01, 100))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.obstacle_min_height_m >= self.scan_max_height_m:
            raise StereoError(
                f"obstacle_min_height_m ({self.obstacle_min_height_m}) must be below "
                f"scan_max_height_m ({self.scan_max_height_m})"
            )

    @property
    def mounted(self) -> bool:
        """Whether it is known where the floor is."""
        return self.camera_height_m is not None and self.camera_pitch_deg is not None
