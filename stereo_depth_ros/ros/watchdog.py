"""Why no pairs come in, in words that name the remedy."""

import math
import time
from difflib import SequenceMatcher
from typing import Any

from rclpy.qos import QoSCompatibility, QoSProfile, ReliabilityPolicy, qos_check_compatible

from .source import SIDES, StereoSource
from .topic import InputTopic

PATIENCE_S = 2.0

_LATE = "images are dropped before their partners come, as one camera's arrive late: raise queue_size"
_LARGE_MESSAGES = (
    "Large messages get lost with best-effort delivery and small buffers: make the driver publish reliably, "
    "start it with FASTRTPS_DEFAULT_PROFILES_FILE set to this package's config/fastdds_large_messages.xml, "
    "or use image_transport:=compressed"
)


def input_problems(source: StereoSource, ready_s: float = -math.inf) -> tuple[list[str], list[str]]:
    """What is wrong with the input: as errors if no pair gets through, else as warnings.

    A bag's player waits until the node is ready, at `ready_s`, so publishers that are silent until then are no fault.
    """
    heard = any(topic.arrivals for topic in source.images + source.info_topics)
    awaited = not heard and time.monotonic() - ready_s < PATIENCE_S
    problems = [] if awaited and all(topic.publishers() for topic in source.images) else _problems(source)
    flowing = time.monotonic() - source.paired_s < PATIENCE_S and source.calibration and not source.one_topic_for_both
    return ([], problems) if flowing else (problems, [])


def _problems(source: StereoSource) -> list[str]:
    if source.one_topic_for_both:
        return [
            f"the same topic, {source.images[0].name}, feeds both sides: remap left and right to their own cameras or, "
            "if one frame holds both views, set layout:=side_by_side or layout:=stacked"
        ]
    if time.monotonic() - source.started_s < PATIENCE_S:  # Discovery takes a moment.
        return []
    problems = [_image_problem(source, side) for side in range(len(source.images))]
    if not source.settings.calibration_file:
        problems += [_info_problem(source, side) for side in (0, 1)]
    if len(source.images) == 2 and all(topic.count_since(PATIENCE_S) for topic in source.images):
        unpaired = time.monotonic() - source.paired_s > PATIENCE_S and source.unpaired
        problems.append(source.pairer.advice() or (_LATE if unpaired else None))
    return [problem for problem in problems if problem]


def input_values(source: StereoSource) -> dict[str, Any]:
    """The input's figures, for the diagnostics."""
    names = SIDES if len(source.images) == 2 else ("stereo",)
    skew_s = source.pairer.skew_s
    return {
        **{
            f"{name} image rate (Hz)": topic.count_since(PATIENCE_S) / PATIENCE_S
            for name, topic in zip(names, source.images, strict=True)
        },
        "delivery": ", ".join(topic.qos.reliability.name.lower() for topic in source.images),
        **({} if skew_s is None else {"stamp skew (ms)": skew_s * 1e3}),
        "pairs received": source.pairs,
        **{f"images dropped: {reason}": count for reason, count in source.unpaired.items()},
        **{f"pairs dropped: {reason}": count for reason, count in source.drops.items()},
    }


def qos_conflict(offered: QoSProfile, requested: QoSProfile) -> str | None:
    """What keeps a publisher and a subscriber apart, such as "best effort publisher and reliable subscription"."""
    compatibility, reason = qos_check_compatible(offered, requested)
    return reason.removeprefix("ERROR: ").partition(";")[0].lower() if compatibility == QoSCompatibility.ERROR else None


def _image_problem(source: StereoSource, side: int) -> str | None:
    topic = source.images[side]
    images = topic.count_since(PATIENCE_S)
    infos = source.info_topics[side].count_since(PATIENCE_S) if source.info_topics else 0
    if not images and (unheard := _unheard(topic, source)):
        return unheard
    may_lose = topic.qos.reliability != ReliabilityPolicy.RELIABLE
    if infos >= 3 and (not images or (may_lose and images < infos / 2)):
        return (
            f"images on {topic.name} are being lost: {images} arrived in {PATIENCE_S:g} s, against {infos} "
            f"camera_info. {_LARGE_MESSAGES}"
        )
    if not images:
        return (
            f"{topic.name} has a publisher, but no image arrives: check that the driver is streaming, "
            "or that the bag is not paused"
        )
    return None


def _info_problem(source: StereoSource, side: int) -> str | None:
    if source.infos[side] is not None:
        return None
    topic = source.info_topics[side]
    cause = _unheard(topic, source) or (
        f"{topic.name} has a publisher, but no message has come. Make it repeat or latch (transient_local) its message"
    )
    return f"no camera_info: {cause}. Or set calibration_file"


def _unheard(topic: InputTopic, source: StereoSource) -> str | None:
    """What the graph says about a silent topic: no publisher, or none that this node can hear."""
    publishers = topic.publishers()
    if not publishers:
        others = topic.node.get_publishers_info_by_topic(topic.name)
        kind = topic.message_class.__name__
        wrong_type = f" of {kind} (it carries {others[0].topic_type})" if others else ""
        return f"{topic.name} has no publisher{wrong_type}: {_suggestion(topic, source)}"
    conflicts = [qos_conflict(publisher.qos_profile, topic.qos) for publisher in publishers]
    if all(conflicts):
        return (
            f"incompatible QoS on {topic.name}: {conflicts[0]}. Remove the reliability and durability "
            f"in qos_overrides.{topic.name}.subscription, and they will follow the publisher's"
        )
    return None


def _suggestion(topic: InputTopic, source: StereoSource) -> str:
    """Name the published topic that was most likely meant, and how to reach it."""
    node, kind = topic.node, "CameraInfo" if topic in source.info_topics else "Image"
    taken = {other.name for other in source.images + source.info_topics} - {topic.name}
    candidates = {
        name: types[0]
        for name, types in node.get_topic_names_and_types()
        if types[0].endswith(kind) and types[0].startswith("sensor_msgs") and name not in taken
        if any(not _is_ours(publisher, node) for publisher in node.get_publishers_info_by_topic(name))
    }
    if not candidates:
        return "start the camera driver, and check that it has this node's ROS_DOMAIN_ID"
    side = next((side for side in SIDES if side in topic.name), "")
    name = max(sorted(candidates), key=lambda name: (side in name, SequenceMatcher(None, name, topic.name).ratio()))
    return f"{name} is published. To use it, {_route(topic.name, name, candidates[name], source)}"


def _is_ours(publisher: Any, node: Any) -> bool:
    """This package's own outputs would be the likeliest match for its inputs."""
    names = (node.get_name(), "stereo_depth_node", "drift_monitor_node")
    return publisher.node_name in names


def _route(wanted: str, found: str, found_type: str, source: StereoSource) -> str:
    steps = []
    transport = "compressed" if found_type.endswith("CompressedImage") else "raw"
    if found_type.endswith("Image") and transport != source.settings.image_transport:
        steps.append(f"set image_transport:={transport}")
    wanted, found = wanted.removesuffix("/compressed"), found.removesuffix("/compressed")
    if found_type.endswith("Image") and ("rect" in found.rpartition("/")[2]) != source.inputs.rectified:
        rectified = not source.inputs.rectified
        steps.append(f"set rectified:={str(rectified).lower()}")
        wanted = f"{wanted.rpartition('/')[0]}/{'image_rect' if rectified else 'image_raw'}"
    if wanted != found:
        steps.append(f"remap {wanted}:={found}")
    return " and ".join(steps)
