"""What stereo_depth.launch.py starts for given arguments. It needs no ROS, so it is tested everywhere."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..drift.settings import DriftSettings
from ..errors import StereoError
from ..messages.dds import config_file, dds_profile
from ..messages.settings import InputSettings, OutputSettings
from ..navigation.settings import NavigationSettings
from ..settings import Declaration, Settings, SettingsGroup
from .settings import INAPPLICABLE, SourceSettings

DEPTH_GROUPS = (Settings, InputSettings, SourceSettings, OutputSettings, NavigationSettings, DriftSettings)
DRIFT_GROUPS = (InputSettings, SourceSettings, DriftSettings)

_ARGUMENTS = (
    Declaration("namespace", str, "", "Namespace of the nodes and their topics."),
    Declaration("left_namespace", str, "left", "Namespace of the left camera's topics."),
    Declaration("right_namespace", str, "right", "Namespace of the right camera's topics."),
    Declaration("launch_image_proc", bool, True, "Rectify here. false means that the input is rectified already."),
    Declaration("params_file", str, "", "YAML file of parameters. Launch arguments take precedence."),
    Declaration("use_sim_time", bool, None, "Follow /clock."),
    Declaration("drift_monitor", bool, True, "Start the drift monitor."),
    Declaration("rviz", bool, False, "Start RViz."),
    Declaration("rviz_frame", str, "", "RViz's fixed frame, such as the left image's frame_id."),
)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class NodePlan:
    """One process to start."""

    package: str
    executable: str
    namespace: str
    values: dict[str, Any]
    files: list[str] = field(default_factory=list)
    remappings: list[tuple[str, str]] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def launch_arguments() -> dict[str, tuple[str, str]]:
    """Each argument's default and description. A setting's is empty, so that it does not hide params_file."""
    return {
        **{d.name: ("" if d.default is None else str(d.default).lower(), d.help) for d in _ARGUMENTS},
        **{d.name: ("", d.help) for d in _declarations(DEPTH_GROUPS)},
        **dict.fromkeys(INAPPLICABLE, ("", "stereo_image_proc's setting for OpenCV's matchers. It has no effect.")),
    }


def plan_nodes(texts: Mapping[str, Any], environment: Mapping[str, str]) -> list[NodePlan]:
    """The processes for these launch arguments."""
    own = {d.name: d.default for d in _ARGUMENTS} | typed(iter(_ARGUMENTS), texts)
    files = [str(Path(own["params_file"]).expanduser())] if own["params_file"] else []
    if files and not Path(files[0]).is_file():  # launch_ros would only warn, and run with the defaults.
        raise StereoError(f"params_file {files[0]} does not exist: give its whole path")
    clock = {} if own["use_sim_time"] is None else {"use_sim_time": own["use_sim_time"]}
    shared = clock | _qos_overrides(texts) | ({} if own["launch_image_proc"] else {"rectified": True})
    remappings, profile = _remappings(own["left_namespace"], own["right_namespace"]), dds_profile(environment)

    def ours(executable: str, values: dict[str, Any]) -> NodePlan:
        values = shared | values
        used = [pair for pair in remappings if not (values.get("rectified") and pair[0].startswith("rectified/"))]
        return NodePlan("stereo_depth_ros", executable, own["namespace"], values, files, used, environment=profile)

    inapplicable = {name: texts[name] for name in INAPPLICABLE if texts.get(name)}
    plans = [ours("stereo_depth_node", typed(_declarations(DEPTH_GROUPS), texts) | inapplicable)]
    if own["drift_monitor"]:
        plans.append(ours("drift_monitor_node", typed(_declarations(DRIFT_GROUPS), texts)))
    if own["rviz"]:
        arguments = ["-d", str(config_file("stereo_depth.rviz")), *["-f", own["rviz_frame"]] * bool(own["rviz_frame"])]
        plans.append(NodePlan("rviz2", "rviz2", own["namespace"], clock, arguments=arguments, environment=profile))
    return plans


def _declarations(groups: tuple[type[SettingsGroup], ...]) -> Iterator[Declaration]:
    return (declared for group in groups for declared in group.declarations())


def typed(declarations: Iterator[Declaration], texts: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values of the launch arguments that were given."""
    return {d.name: _parsed(d, texts[d.name].strip()) for d in declarations if texts.get(d.name, "").strip()}


def _parsed(declared: Declaration, text: str) -> Any:
    if declared.default is None and text == "auto":
        return text
    try:
        value = _BOOLEANS[text.lower()] if declared.kind is bool else declared.kind(text)
    except (KeyError, ValueError):
        value = text  # The check words the refusal.
    return declared.checked(value)


def _qos_overrides(texts: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: int(text) if text.isdecimal() else text
        for name, text in texts.items()
        if name.startswith("qos_overrides.")
    }


def _remappings(left: str, right: str) -> list[tuple[str, str]]:
    """stereo_image_proc's topics: its inputs, and the rectified images that its image_proc nodes publish."""
    left, right = left.rstrip("/"), right.rstrip("/")
    sides = (("left", left), ("right", right))
    return [
        *((f"{side}/{t}", f"{home}/{t}") for side, home in sides for t in ("image_raw", "image_rect", "camera_info")),
        *((f"rectified/{side}/image", f"{home}/image_rect") for side, home in sides),
        ("rectified/left/image_color", f"{left}/image_rect_color"),
    ]
