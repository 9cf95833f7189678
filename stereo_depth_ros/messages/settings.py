"""How messages become pairs, and how results become messages: the settings that nodes and bags share."""

from dataclasses import dataclass

from ..settings import SettingsGroup, setting


@dataclass(frozen=True, kw_only=True)
class InputSettings(SettingsGroup):
    """What the image topics hold, and how their messages are paired."""

    rectified: bool = setting(False, "The images are rectified already: read image_rect, not image_raw.")
    layout: str = setting(
        "separate",
        "One topic a camera, or both views in one frame with the left one on the left or on top.",
        choices=("separate", "side_by_side", "stacked"),
    )
    swap_cameras: bool = setting(False, "The image called left comes from the right camera, and the other way round.")
    approximate_sync: bool = setting(False, "Pair images whose stamps are close, not only equal.")
    approximate_sync_tolerance_seconds: float = setting(
        0.0,
        "Largest stamp difference that approximate_sync accepts. 0 means half a frame period, which is also the most.",
        unit="s",
        limits=(0, 10),
    )
    queue_size: int = setting(5, "Images of one camera that may wait for a partner.", limits=(1, 1000))


@dataclass(frozen=True, kw_only=True)
class OutputSettings(SettingsGroup):
    """The layout of the point cloud."""

    use_color: bool = setting(True, "Give the cloud an rgb field.")
    avoid_point_cloud_padding: bool = setting(
        True, "Pack the cloud's fields. Otherwise a point takes 32 bytes, with x, y, z and rgb where PCL has them."
    )
