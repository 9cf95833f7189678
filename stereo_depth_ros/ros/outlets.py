"""The depth node's publishers and static transforms."""

import logging
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions

from ..camera.rig import Rig
from ..errors import StereoError
from ..messages.frames import static_transforms
from ..messages.outputs import OUTPUTS, Result
from ..navigation.settings import NavigationSettings
from .convert import message_class, publish, to_message
from .topic import mute_qos_events
from .watchdog import qos_conflict

try:
    from tf2_ros import StaticTransformBroadcaster
except ImportError:
    StaticTransformBroadcaster = None

log = logging.getLogger("stereo_depth_ros")

_OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY]
)


class Outlets:
    """A reliable publisher for each of `OUTPUTS`. It keeps only the newest message, so no subscriber can hold it up."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = {topic: _publisher(node, topic, output.type) for topic, output in OUTPUTS.items()}

    def wanted(self, but: list[str]) -> list[str]:
        """The topics that have a subscriber, except those whose full name is in `but`."""
        return [
            topic
            for topic, publisher in self._publishers.items()
            if publisher.get_subscription_count() and publisher.topic_name not in but
        ]

    def publish(self, result: Result, topics: list[str]) -> None:
        """Build and publish these topics' messages, each as soon as it is ready."""
        for topic in topics:
            if (fields := OUTPUTS[topic].build(result)) is not None:
                publish(self._publishers[topic], fields)

    def problems(self) -> list[str]:
        """The subscribers that get nothing because they ask for more than is offered."""
        node = self._node
        unmatched = [
            publisher.topic_name
            for publisher in self._publishers.values()
            if node.count_subscribers(publisher.topic_name) > publisher.get_subscription_count()
        ]
        # Both profiles from the graph: it spells "no deadline" differently from a profile of our own.
        return [
            f"incompatible QoS on {topic}: node {subscriber.node_name} gets nothing ({conflict}). "
            f"Change its QoS, or qos_overrides.{topic}.publisher"
            for topic in unmatched
            for ours in node.get_publishers_info_by_topic(topic)
            if (ours.node_namespace, ours.node_name) == (node.get_namespace(), node.get_name())
            for subscriber in node.get_subscriptions_info_by_topic(topic)
            if (conflict := qos_conflict(ours.qos_profile, subscriber.qos_profile))
        ]


class Transforms:
    """Broadcasts the frames that outputs name, again whenever they change."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._basis: tuple[Rig, str, NavigationSettings] | None = None
        self._sent: list[Any] = []
        self._broadcaster: Any = None

    def update(self, rig: Rig, frame_id: str, navigation: NavigationSettings) -> None:
        """Broadcast if anything differs from last time."""
        if self._basis == (rig, frame_id, navigation):
            return
        self._basis = rig, frame_id, navigation
        transforms = [to_message(TransformStamped, fields) for fields in static_transforms(*self._basis)]
        if not transforms or transforms == self._sent:
            return
        self._sent = transforms
        if StaticTransformBroadcaster is None:
            children = " and ".join(transform.child_frame_id for transform in transforms)
            log.warning("tf2_ros is not installed, so nothing links %s to %s. Install it", frame_id, children)
            return
        if self._broadcaster:  # Jazzy's broadcaster ignores a second transform to the same child.
            self._node.destroy_publisher(self._broadcaster.pub_tf)
        self._broadcaster = StaticTransformBroadcaster(self._node)
        self._broadcaster.sendTransform(transforms)


def _publisher(node: Node, topic: str, type_name: str) -> Any:
    try:
        publisher = node.create_publisher(message_class(type_name), topic, 1, qos_overriding_options=_OVERRIDABLE)
    except RuntimeError as error:
        raise StereoError(f"cannot publish {topic}: {error}. Check its qos_overrides") from None
    mute_qos_events(node, publisher)
    return publisher
