"""Starting nodes and talking to them. Nothing spins but `Session.until`, so the caller has one thread."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from ...errors import StereoError
from ..isolation import isolated_environment

DEPTH_NODE, DRIFT_NODE = "stereo_depth_ros.ros.depth_node", "stereo_depth_ros.ros.drift_node"
DEADLINE_S = 240.0  # Enough to compile every kernel on a busy machine.

_numbers = itertools.count()


@contextmanager
def isolated_context(environment: Mapping[str, str] | None = None) -> Iterator[Any]:
    """An rclpy context on a private domain. `environment` holds for it and for the processes started meanwhile."""
    with isolated_environment():
        os.environ.update(environment or {})
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        # The DDS participant ends with its last node, and a second one in a process is discovered 3 s late.
        keeper = rclpy.create_node("keeper", context=context, start_parameter_services=False, enable_rosout=False)
        try:
            yield context
        finally:
            keeper.destroy_node()
            context.shutdown()


class Process:
    """A node in a process of its own."""

    def __init__(self, command: list[str], log_file: Path, env: Mapping[str, str] | None = None) -> None:
        self._log_file = log_file
        with log_file.open("wb") as out:
            self.popen = subprocess.Popen(command, stdout=out, stderr=out, env={**os.environ, **(env or {})})

    @property
    def log(self) -> str:
        """All that it has printed."""
        return self._log_file.read_text(errors="replace")

    @property
    def cpu_s(self) -> float:
        """The processor time that it has used."""
        user, system = self._stat()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    @property
    def resident_mb(self) -> float:
        """Its resident memory."""
        return int(self._stat()[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def stop(self, how: int = signal.SIGINT) -> int:
        """Ctrl-C it, and return its exit code."""
        self.popen.send_signal(how)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()

    def _stat(self) -> list[str]:
        return Path(f"/proc/{self.popen.pid}/stat").read_text().rpartition(")")[2].split()


class Session:
    """Topics are relative to `namespace`, where `node` and all that is started live. `folder` takes the logs."""

    def __init__(self, context: Any, folder: Path) -> None:
        self.namespace = f"/session{next(_numbers)}"
        self.node = rclpy.create_node("tester", namespace=self.namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.processes: list[Process] = []
        self._folder = folder
        self._statuses: dict[str, Any] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.stop()
        for node in self.executor.get_nodes():
            node.destroy_node()
        self.executor.shutdown()

    def start(self, module: str = DEPTH_NODE, remap: Any = None, env: Any = None, **parameters: Any) -> Process:
        """Run a node's module as a process."""
        return self.run([sys.executable, "-m", module, *self.arguments(remap, parameters)], env)

    def run(self, command: list[str], env: Mapping[str, str] | None = None) -> Process:
        """Run any command until the session ends."""
        self.processes.append(Process(command, self._folder / f"process{next(_numbers)}.log", env))
        return self.processes[-1]

    def arguments(self, remap: Mapping[str, str] | None, parameters: Mapping[str, Any]) -> list[str]:
        """The command line that puts a node in this session."""
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for old, new in (remap or {}).items():
            arguments += ["-r", f"{old}:={new}"]
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
        return arguments

    def listen(self, message_class: Any, topic: str, qos: Any = 10) -> list[Any]:
        """A list that collects a topic's messages."""
        received: list[Any] = []
        self.node.create_subscription(message_class, topic, received.append, qos)
        return received

    def until(
        self, condition: Callable[[], Any], each: Any = None, period_s: float = 0.05, deadline_s: float = DEADLINE_S
    ) -> Any:
        """Spin, calling `each` every period, until `condition()` is true. Returns that value."""
        end = time.monotonic() + deadline_s
        # The executor starts from its first subscription whenever the time-out changes, which starves the others.
        timer = self.node.create_timer(period_s, each or (lambda: None))
        try:
            if each:
                each()
            while not (value := condition()):
                if time.monotonic() > end:
                    raise StereoError(f"nothing came within {deadline_s:g} s; the diagnostics were {self.status()}")
                for process in self.processes:
                    if process.popen.poll():
                        raise StereoError(f"a node ended with code {process.popen.returncode}:\n{process.log}")
                self.executor.spin_once()
        finally:
            self.node.destroy_timer(timer)
        return value

    def call(self, service_class: Any, name: str, request: Any = None) -> Any:
        """A service's response."""
        client = self.node.create_client(service_class, name)
        self.until(client.service_is_ready)
        future = client.call_async(request or service_class.Request())
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameters(self, node: str = "stereo_depth_node", **values: Any) -> Any:
        """Returns the result, with `successful` and `reason`."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request).result

    def status(self, node: str = "stereo_depth_node") -> dict[str, Any]:
        """A node's latest DiagnosticStatus: its values, "level" (0 to 2) and "message". Empty before the first."""
        status = self._statuses.get(f"{self.namespace[1:]}/{node}")
        if status is None:
            return {}
        return {v.key: v.value for v in status.values} | {"level": status.level[0], "message": status.message}

    def next_status(self, node: str = "stereo_depth_node") -> dict[str, Any]:
        """A status that has yet to arrive."""
        self._statuses.pop(f"{self.namespace[1:]}/{node}", None)
        return self.until(lambda: self.status(node))

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        self._statuses.update({status.name.partition(":")[0]: status for status in array.status})
