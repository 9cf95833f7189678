"""A node's health, on /diagnostics and in its log."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from .running import every
from .topic import mute_qos_events

log = logging.getLogger("stereo_depth_ros")

_PERIOD_S = 1.0
_REPEAT_S = 30.0


@dataclass(frozen=True)
class Health:
    """`errors` stop the output and `warnings` degrade it; each names cause and remedy. Else `summary` is shown."""

    summary: str
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    values: Mapping[str, Any] = field(default_factory=dict)


def status_array(node: Node, title: str, health: Health) -> DiagnosticArray:
    """A DiagnosticArray with one status, named "<node>: <title>" as diagnostic_updater would."""
    level = DiagnosticStatus.WARN if health.warnings else DiagnosticStatus.OK
    status = DiagnosticStatus(
        level=DiagnosticStatus.ERROR if health.errors else level,
        name=f"{node.get_fully_qualified_name().lstrip('/')}: {title}",
        message="; ".join(health.errors + health.warnings) or health.summary,
        hardware_id=node.get_namespace(),
        values=[
            KeyValue(key=key, value=f"{value:.4g}" if isinstance(value, float) else str(value))
            for key, value in health.values.items()
        ],
    )
    array = DiagnosticArray(status=[status])
    array.header.stamp = node.get_clock().now().to_msg()
    return array


class Diagnostics:
    """Publishes `check()` every second. A problem is logged when it appears, and twice a minute while it lasts."""

    def __init__(self, node: Node, title: str, check: Callable[[], Health]) -> None:
        self._node, self._title, self._check = node, title, check
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        mute_qos_events(node, self._publisher)
        self._logged_s: dict[str, float] = {}
        self._had_errors = False
        every(node, _PERIOD_S, self.publish)

    def publish(self) -> None:
        """Check and report now."""
        health = self._check()
        self._log(health)
        self._publisher.publish(status_array(self._node, self._title, health))

    def _log(self, health: Health) -> None:
        now, logged = time.monotonic(), {}
        for level, problems in ((logging.ERROR, health.errors), (logging.WARNING, health.warnings)):
            for problem in problems:
                kind = re.sub(r"[-\d.]+", "", problem)  # A figure that moves does not make it another problem.
                logged[kind] = self._logged_s.get(kind, -_REPEAT_S)
                if kind not in self._logged_s or now - logged[kind] >= _REPEAT_S:
                    log.log(level, "%s", problem)
                    logged[kind] = now
        if self._had_errors and not health.errors:
            log.info("Recovered: %s", health.summary)
        self._logged_s, self._had_errors = logged, bool(health.errors)
