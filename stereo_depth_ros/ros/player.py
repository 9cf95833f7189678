"""bag_player_node: plays a bag's stereo topics to the nodes, on simulated time.

Unlike `ros2 bag play` it reads ROS 1 and damaged bags, finds the topics, and waits until the kernels are compiled.
"""

import logging
import signal
import sys
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock

from ..errors import StereoError
from ..messages.header import NS_PER_S, header_fields
from ..recordings.bags.types import is_latched
from ..recordings.source import Carried
from .convert import message_class, to_message
from .parameters import Groups, Parameters
from .replay import Audience, PlayerSettings, as_arguments, is_compressed, names, open_bag
from .running import every, run_node
from .worker import COMPILING

log = logging.getLogger("stereo_depth_ros")

_TICK_S = 0.01
_LONGEST_TICK_S = 0.1  # A player that falls behind slows the clock; a burst would only be dropped.
_REMINDER_S = 10.0
_LINGER_S = 1.0  # for the last pair's depth to come out
_STREAM = QoSProfile(depth=100)
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class BagPlayerNode(Node):
    """Publishes the images and CameraInfo under the names that the nodes read, and the rest under their own."""

    def __init__(self, **node_options: Any) -> None:
        super().__init__("bag_player_node", **node_options)
        self.settings = Parameters(self, (PlayerSettings, Audience), self._only_rate)
        self._recording = open_bag(self.settings[PlayerSettings], self.settings[Audience])
        self._latched: set[str] = set()
        self._publishers_by_topic = self._advertise()
        self._clock_publisher = self.create_publisher(Clock, "/clock", 10)
        namespace = self.get_namespace().strip("/")
        self._awaited = {f"{namespace}/{name}".lstrip("/") for name in names(self.settings[Audience].wait_for)}
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self._messages = self._recording.playback()
        self._next = self._read()
        self._now_ns = self._next.recorded_ns if self._next else 0
        self._ticked_s = time.monotonic()
        self._ended_s: float | None = None
        self.finished = False
        every(self, _TICK_S, self._tick)
        every(self, _REMINDER_S, self._remind)

    def destroy_node(self) -> None:
        """Close the bag."""
        self._recording.close()
        super().destroy_node()

    def _only_rate(self, proposed: Groups) -> None:
        changed = {
            name
            for group, settings in proposed.items()
            for name, value in vars(settings).items()
            if value != getattr(self.settings[group], name)
        }
        if changed - {"rate"}:
            raise StereoError("only rate can change during a replay")

    def _advertise(self) -> dict[str, Any]:
        recording = self._recording
        images, bag = recording.topics.images, recording.bag
        image = "image_rect" if recording.options.input.rectified else "image_raw"
        image += "/compressed" if is_compressed(recording) else ""
        outlets = dict(zip(images, [f"left/{image}", f"right/{image}"] if images[1:] else [image], strict=True))
        outlets |= dict(zip(recording.topics.infos, ("left/camera_info", "right/camera_info"), strict=False))
        try:
            carried = recording.carry(names(self.settings[PlayerSettings].keep_topics))
        except StereoError as error:
            raise StereoError(as_arguments(str(error))) from None
        publishers = {}
        others = [topic for topic in carried if topic not in outlets]
        self._latched = {*recording.topics.infos, *(topic for topic in others if is_latched(bag.connections[topic]))}
        for topic in (*outlets, *others):
            try:
                kind = message_class(bag.types[topic])
            except (ImportError, AttributeError):
                log.warning("%s is not played: %s is not installed", topic, bag.types[topic])
                continue
            name = outlets.get(topic, "/" + topic.lstrip("/"))
            publishers[topic] = self.create_publisher(kind, name, _LATCHED if topic in self._latched else _STREAM)
        return publishers

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for status in array.status:
            if COMPILING not in status.message:
                self._awaited.discard(status.name.partition(":")[0])

    def _remind(self) -> None:
        if self._awaited:
            log.info("The bag waits until %s is ready", " and ".join(sorted(self._awaited)))

    def _read(self) -> Carried | None:
        for message in self._messages:
            if isinstance(message, Carried):
                return message
            log.warning("Skipped %s: %s", message.name, message.reason)
        return None

    def _tick(self) -> None:
        elapsed_s, self._ticked_s = time.monotonic() - self._ticked_s, time.monotonic()
        if not self._awaited:
            self._now_ns += round(min(elapsed_s, _LONGEST_TICK_S) * self.settings[PlayerSettings].rate * NS_PER_S)
        self._clock_publisher.publish(to_message(Clock, {"clock": header_fields(self._now_ns, "")["stamp"]}))
        while self._next and self._next.recorded_ns <= self._now_ns:
            if self._awaited and self._next.topic not in self._latched:
                break  # The calibration goes ahead, so that a node which is ready first does not report it missing.
            if self._next.topic in self._publishers_by_topic:
                self._publishers_by_topic[self._next.topic].publish(bytes(self._next.data))
            self._next = self._read()
        if self._next is None:
            self._ended_s = self._ended_s or self._ticked_s
            if self._ticked_s - self._ended_s > _LINGER_S and not self.finished:
                self._finish()

    def _finish(self) -> None:
        self.finished = True
        for note in self._recording.notes:
            log.warning("%s", note)
        log.info("The bag has ended")
        signal.raise_signal(signal.SIGINT)


def main() -> None:
    """The bag_player_node executable."""
    sys.exit(run_node(BagPlayerNode))


if __name__ == "__main__":
    main()
