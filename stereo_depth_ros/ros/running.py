"""The life of a node's process: start, log, spin, and stop cleanly."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..errors import StereoError
from ..messages.memory import reuse_freed_memory

log = logging.getLogger("stereo_depth_ros")


def run_node(create: Callable[[], Node], args: list[str] | None = None) -> int:
    """Spin a node until SIGINT or SIGTERM, and return the exit code: 2 if its settings are refused.

    The package's Python log goes to the node's. The node stops its threads in `destroy_node`.
    """
    reuse_freed_memory()
    # rclpy's own handlers would shut the context down under a worker that is still publishing.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    forwarder = _Forwarder(rclpy.logging.get_logger("stereo_depth_ros"))
    log.addHandler(forwarder)
    log.setLevel(logging.DEBUG)
    try:
        node = create()
        forwarder.logger = node.get_logger()
        _spin(node, stopping)
    except StereoError as error:
        log.error("%s", error)
        return 2
    finally:
        log.removeHandler(forwarder)
        rclpy.shutdown()
    if any(thread.daemon for thread in threading.enumerate()):
        os._exit(0)  # A compiler is still at work, and Python's own exit would wait for it or pull LLVM from under it.
    return 0


def every(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """Call back on the steady clock. Simulated time stands still without /clock, just when a word is most needed."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _spin(node: Node, stopping: threading.Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    every(node, 0.25, lambda: None)  # Python runs signal handlers only once the wait has ended.
    try:
        while not stopping.is_set():
            executor.spin_once()
    finally:
        node.destroy_node()


class _Forwarder(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__()
        self.logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # A line for each severity, as rclpy does not let one place in the source log at several.
        text = self.format(record)
        if record.levelno >= logging.ERROR:
            self.logger.error(text)
        elif record.levelno >= logging.WARNING:
            self.logger.warning(text)
        elif record.levelno >= logging.INFO:
            self.logger.info(text)
        else:
            self.logger.debug(text)
