"""An input topic whose quality of service follows its publishers'."""

import time
from bisect import bisect
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from ..settings import Declaration
from .parameters import declare

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_DEPTH = 10
_FLOWING_S = 0.2
_RECHECK_S = 2.0
_POLICIES = {
    "reliability": (ReliabilityPolicy, ("reliable", "best_effort", "system_default")),
    "durability": (DurabilityPolicy, ("volatile", "transient_local", "system_default")),
    "history": (HistoryPolicy, ("keep_last", "keep_all", "system_default")),
}


class InputTopic:
    """A subscription that is reliable, and latched, when all its publishers are. `qos_overrides` has the last word.

    No fixed choice serves: a reliable one hears nothing from a best-effort driver, and a best-effort one loses most
    large images.
    """

    def __init__(
        self, node: Node, message_class: Any, name: str, callback: Callable[[Any], None], raw: bool = False
    ) -> None:
        self.node = node
        self.message_class = message_class
        self.name = node.resolve_topic_name(name)
        self.arrivals: deque[float] = deque(maxlen=512)
        self._given_name = name  # rclpy would remap a resolved name a second time.
        self._callback, self._raw = callback, raw
        self._polled_s = 0.0
        self._overrides = _read_overrides(node, self.name)
        # Starting reliable loses nothing: a best-effort publisher is not matched at all until the first poll.
        self._subscribe(self._wanted_qos(reliable=True, latched=False))
        self.poll()

    def poll(self) -> None:
        """Look at the publishers, and subscribe anew if they need another quality of service."""
        if self.count_since(_FLOWING_S) and time.monotonic() - self._polled_s < _RECHECK_S:
            return
        self._polled_s = time.monotonic()
        offered = [publisher.qos_profile for publisher in self.publishers()]
        if not offered:
            return
        wanted = self._wanted_qos(
            reliable=all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offered),
            latched=all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offered),
        )
        # A working subscription is kept: subscribing anew would lose messages, or replay old ones.
        if wanted != self.qos and (wanted.reliability != self.qos.reliability or not self.count_since(_FLOWING_S)):
            self.close()
            self._subscribe(wanted)

    def publishers(self) -> list[Any]:
        """The endpoints that publish this topic with the right type."""
        package = self.message_class.__module__.partition(".")[0]
        wanted = f"{package}/msg/{self.message_class.__name__}"
        return [info for info in self.node.get_publishers_info_by_topic(self.name) if info.topic_type == wanted]

    def count_since(self, age_s: float) -> int:
        """How many messages came in the last `age_s` seconds."""
        return len(self.arrivals) - bisect(self.arrivals, time.monotonic() - age_s)

    def take(self) -> bool:
        """On the executor's thread: handle a message that is waiting, if there is one."""
        subscription = self._subscription
        with subscription.handle:
            taken = subscription.handle.take_message(self.message_class, self._raw)
        if taken is not None:
            self._receive(taken[0])
        return taken is not None

    def close(self) -> None:
        """Unsubscribe."""
        self.node.destroy_subscription(self._subscription)

    def _wanted_qos(self, reliable: bool, latched: bool) -> QoSProfile:
        policies = {
            "depth": _DEPTH,
            "reliability": ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            "durability": DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        }
        return QoSProfile(**policies | self._overrides)

    def _subscribe(self, qos: QoSProfile) -> None:
        self.qos = qos
        self._subscription = self.node.create_subscription(
            self.message_class, self._given_name, self._receive, qos, raw=self._raw
        )
        mute_qos_events(self.node, self._subscription)

    def _receive(self, message: Any) -> None:
        self.arrivals.append(time.monotonic())
        self._callback(message)


def mute_qos_events(node: Node, endpoint: Any) -> None:
    """Take rclpy's own warnings about QoS off the executor, where each slows every wait. The diagnostics say more."""
    while endpoint.event_handlers:
        handler = endpoint.event_handlers.pop()
        node.remove_waitable(handler)
        handler.destroy()


def _read_overrides(node: Node, topic: str) -> dict[str, Any]:
    """The standard qos_overrides parameters. rclpy's own would freeze a policy even if the user left it alone."""
    prefix = f"qos_overrides.{topic}.subscription"
    about = f"Policy for {topic}, fixed at the start. By default it follows the publishers."
    declarations = {
        **{name: Declaration(f"{prefix}.{name}", str, None, about, choices=c) for name, (_, c) in _POLICIES.items()},
        "depth": Declaration(f"{prefix}.depth", int, None, f"Messages of {topic} that DDS keeps.", limits=(1, 10_000)),
    }
    overrides = {}
    for name, declared in declarations.items():
        if not node.has_parameter(declared.name):
            declare(node, declared, read_only=True)
        value = node.get_parameter(declared.name).value
        if value not in ("", "auto"):
            overrides[name] = _POLICIES[name][0][value.upper()] if name in _POLICIES else value
    return overrides
