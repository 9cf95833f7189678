"""The harness of every test that uses real topics. Nothing spins but `Session.until`, so tests have one thread."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from stereo_depth_ros.messages.camera_info import camera_info_fields
from stereo_depth_ros.messages.header import header_fields, stamp_ns
from stereo_depth_ros.messages.images import image_fields
from stereo_depth_ros.ros.convert import to_message
from stereo_depth_ros.ros.isolation import isolated_environment

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
DEADLINE_S = 180  # Enough to compile every kernel on a busy machine.
PERIOD_NS = 50_000_000
SIDES = ("left", "right")

_numbers = itertools.count()


@contextmanager
def isolated_context():
    with isolated_environment():
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        yield context
        context.shutdown()


class Process:
    """A node in a process of its own."""

    def __init__(self, command, log_file, env=None):
        self._log_file = log_file
        with log_file.open("wb") as out:
            self.popen = subprocess.Popen(command, stdout=out, stderr=out, env={**os.environ, **(env or {})})

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    def stop(self, how=signal.SIGINT):
        """Ctrl-C it, and return its exit code."""
        self.popen.send_signal(how)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()


class Session:
    """Topics are relative to `namespace`, where `node` and everything that is started live."""

    def __init__(self, context, folder):
        self.namespace = f"/test{next(_numbers)}"
        self.node = rclpy.create_node("tester", namespace=self.namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self._context, self._folder = context, folder
        self._nodes, self._processes = [self.node], []
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.stop()
            print(process.log)  # pytest shows it if the test failed.
        for node in self._nodes:
            node.destroy_node()
        self.executor.shutdown()

    def start(self, module="stereo_depth_ros.ros.depth_node", remap=None, env=None, **parameters):
        """Run a node's module as a process."""
        return self.run([sys.executable, "-m", module, *self._arguments(remap, parameters)], env)

    def run(self, command, env=None):
        """Run any command until the session ends."""
        self._processes.append(Process(command, self._folder / f"process{next(_numbers)}.log", env))
        return self._processes[-1]

    def add(self, node_class, remap=None, **parameters):
        """Run a node in this process, which starts far sooner. Its class must pass options on to rclpy's Node."""
        self._nodes.append(node_class(context=self._context, cli_args=self._arguments(remap, parameters)))
        self.executor.add_node(self._nodes[-1])
        return self._nodes[-1]

    def listen(self, message_class, topic, qos=10):
        """A list that collects a topic's messages."""
        received = []
        self.node.create_subscription(message_class, topic, received.append, qos)
        return received

    def until(self, condition, each=None, period_s=0.05, deadline_s=DEADLINE_S):
        """Spin, calling `each` every period, until `condition()` is true. Returns that value."""
        end, due = time.monotonic() + deadline_s, 0
        while not (value := condition()):
            assert time.monotonic() < end, f"timed out; the last diagnostics were {self.status()}"
            failed = [process for process in self._processes if process.popen.poll() == 1]
            assert not failed, failed[0].log
            if each and time.monotonic() >= due:
                each()
                due = time.monotonic() + period_s
            self.executor.spin_once(timeout_sec=period_s / 2)
        return value

    def call(self, service_class, name, request=None):
        client = self.node.create_client(service_class, name)
        self.until(client.service_is_ready)
        future = client.call_async(request or service_class.Request())
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameters(self, node="stereo_depth_node", **values):
        """Returns the result, with `successful` and `reason`."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request).result

    def status(self, node="stereo_depth_node"):
        """A node's latest DiagnosticStatus as a dict: its values, "level" (0 to 2) and "message". Empty before one."""
        for array in reversed(self._diagnostics):
            for status in array.status:
                if status.name.startswith(f"{self.namespace[1:]}/{node}:"):
                    return {v.key: v.value for v in status.values} | {
                        "level": status.level[0],
                        "message": status.message,
                    }
        return {}

    def next_status(self, node="stereo_depth_node"):
        """A status that the node has yet to send. By then it has read what was published before."""
        self._diagnostics.clear()
        return self.until(lambda: self.status(node))

    def until_said(self, text, each=None, node="stereo_depth_node"):
        """Wait until a node's diagnostics contain `text`, and return its status."""
        self.until(lambda: text in self.status(node).get("message", ""), each)
        return self.status(node)

    def _arguments(self, remap, parameters):
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for old, new in (remap or {}).items():
            arguments += ["-r", f"{old}:={new}"]
        for name, value in parameters.items():
            typed = value if isinstance(value, (bool, int, float)) else str(value)
            arguments += ["-p", f"{name}:={yaml.safe_dump(typed).splitlines()[0]}"]
        return arguments


class Driver:
    """A stereo camera. `rig` and `images` (arrays or ready messages) can be replaced at any time."""

    def __init__(
        self, session, rig, images=None, image="image_raw", qos=10, info_qos=10, message_class=Image, sides=SIDES
    ):
        self.session, self.rig, self.images = session, rig, images
        self.stamp_ns, self.skew_ns, self.frame_ids = 100 * 10**9, 0, ("left_optical", "right_optical")
        create = session.node.create_publisher
        self.image_publishers = [create(message_class, f"{side}/{image}", qos) for side in sides]
        self.info_publishers = [create(CameraInfo, f"{side}/camera_info", info_qos) for side in sides]

    def send(self):
        """Publish the calibration and the next pair. Returns its stamp."""
        self.send_infos()
        return self.send_images()

    def send_infos(self):
        """`rig` may also be two CameraInfo messages."""
        infos = self.rig if isinstance(self.rig, (tuple, list)) else map(info_message, (self.rig.left, self.rig.right))
        for publisher, info in zip(self.info_publishers, infos, strict=True):
            publisher.publish(info)

    def send_images(self):
        self.stamp_ns += PERIOD_NS
        for side, (publisher, image) in enumerate(zip(self.image_publishers, self.images, strict=False)):
            message = image_message(image) if isinstance(image, np.ndarray) else image
            header = header_fields(self.stamp_ns + side * self.skew_ns, self.frame_ids[side])
            message.header = to_message(type(message.header), header)
            publisher.publish(message)
        return self.stamp_ns

    def fresh(self, *inboxes, send=None):
        """Stream until each inbox has the message of one and the same pair sent from now on, and return those."""
        start = self.stamp_ns
        for inbox in inboxes:
            inbox.clear()

        def complete():
            by_stamp = [{stamp_ns(m): m for m in inbox if start < stamp_ns(m) <= self.stamp_ns} for inbox in inboxes]
            common = set.intersection(*map(set, by_stamp))
            return [messages[max(common)] for messages in by_stamp] if common else None

        messages = self.session.until(complete, send or self.send)
        return messages if len(inboxes) > 1 else messages[0]

    @property
    def connected(self):
        return all(publisher.get_subscription_count() for publisher in self.image_publishers + self.info_publishers)

    def close(self):
        for publisher in self.image_publishers + self.info_publishers:
            self.session.node.destroy_publisher(publisher)


def image_message(image, encoding=None):
    return to_message(Image, image_fields(image, header_fields(0, ""), encoding))


def info_message(camera):
    return to_message(CameraInfo, camera_info_fields(camera, header_fields(0, "")))
