"""What replay.launch.py starts for given arguments. It needs no ROS, so it is tested everywhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import StereoError
from ..messages.dds import dds_profile
from ..messages.settings import InputSettings
from ..recordings.bags.files import bag_files
from ..recordings.bags.source import BagRecording
from ..recordings.options import Selection, SourceOptions
from ..settings import SettingsGroup, setting
from .launching import NodePlan, typed


@dataclass(frozen=True, kw_only=True)
class PlayerSettings(SettingsGroup):
    """What bag_player_node plays."""

    bag: str = setting("", "The ROS 1 or ROS 2 bag: a file or a folder.")
    rate: float = setting(1.0, "Speed of the replay.", limits=(0.001, 1000))
    start: float = setting(0.0, "Begin this long after the start of the bag.", unit="s", limits=(0, 1e9))
    end: float | None = setting(None, "Stop this long after the start of the bag.", unit="s", limits=(0, 1e9))
    topics: str = setting("", "Left and right image topics, with a comma between, where their names do not tell.")
    info_topics: str = setting("", "Left and right CameraInfo topics, likewise.")
    keep_topics: str = setting("", "Other topics to play, besides the transforms, with commas between.")


@dataclass(frozen=True, kw_only=True)
class Audience(SettingsGroup):
    """What the player must know of the nodes that listen. The launch file fills it in."""

    layout: str = setting("separate", "As for the nodes.", choices=("separate", "side_by_side", "stacked"))
    rectified: bool = setting(False, "As for the nodes.")
    calibration_file: str | None = setting(None, "As for the nodes. With one, no CameraInfo is played.")
    wait_for: str = setting("", "Nodes of this namespace that must be ready first, with commas between.")


def names(text: str) -> tuple[str, ...]:
    """The names in a list with commas or spaces."""
    return tuple(text.replace(",", " ").split())


def open_bag(settings: PlayerSettings, audience: Audience) -> BagRecording:
    """Open the bag and find its stereo topics."""
    path = Path(settings.bag).expanduser()
    if not settings.bag or not path.exists() or not bag_files(path):
        raise StereoError(f"bag:={settings.bag} is not a bag. Name a .mcap, .db3 or .bag file, or their folder")
    options = SourceOptions(
        calibration=(Path(audience.calibration_file),) if audience.calibration_file else (),
        topics=names(settings.topics),
        info_topics=names(settings.info_topics),
        input=InputSettings(layout=audience.layout, rectified=audience.rectified),
        selection=Selection(start=settings.start, end=settings.end),
    )
    try:
        return BagRecording(path.name, path, options)
    except StereoError as error:
        raise StereoError(as_arguments(str(error))) from None


def as_arguments(message: str) -> str:
    """Spell the command line's flags in a message as launch arguments."""
    message = re.sub(r"--(topics|info-topics) ([^\s:]*[A-Z/]\S*) ([^\s:]*[A-Z/][^\s.]*)", r"--\1 \2,\3", message)
    message = message.replace("--calibration with", "calibration_file with")
    return re.sub(r"--([a-z-]+)( (?=[A-Z/]|side_by))?", lambda m: m[1].replace("-", "_") + ":=" * bool(m[2]), message)


def is_compressed(recording: BagRecording) -> bool:
    """Whether the bag's stereo images are CompressedImage."""
    kinds = {recording.bag.types[topic] for topic in recording.topics.images}
    if len(kinds) > 1:
        raise StereoError("one image topic is compressed and the other is not; name two of one kind with topics:=")
    return kinds.pop().endswith("CompressedImage")


def plan_replay(texts: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[dict[str, str], NodePlan]:
    """The arguments that the bag decides for stereo_depth.launch.py, and the player."""
    monitored = texts.get("drift_monitor", "true").lower() not in ("false", "0")
    played, heard = typed(PlayerSettings.declarations(), texts), typed(Audience.declarations(), texts)
    heard["wait_for"] = "stereo_depth_node" + ",drift_monitor_node" * monitored
    if texts.get("launch_image_proc", "true").lower() in ("false", "0"):
        heard["rectified"] = True
    with open_bag(PlayerSettings(**played), Audience(**heard)) as recording:
        arguments = {
            "use_sim_time": "true",
            "left_namespace": "left",
            "right_namespace": "right",
            "image_transport": "compressed" if is_compressed(recording) else "raw",
            "rectified": str(recording.options.input.rectified).lower(),
            "rviz_frame": texts.get("rviz_frame") or recording.first_frame_id(),
        }
    namespace, profile = texts.get("namespace", ""), dds_profile(environment)
    return arguments, NodePlan("stereo_depth_ros", "bag_player_node", namespace, played | heard, environment=profile)
