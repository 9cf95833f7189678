"""The harness of every test that uses real topics. The fixture `ros` in test/ros/conftest.py is a `Session`."""

from rclpy.qos import QoSProfile, ReliabilityPolicy

from stereo_depth_ros.ros.harness import session
from stereo_depth_ros.ros.harness.driver import PERIOD_NS, Driver, image_message, info_message
from stereo_depth_ros.ros.harness.session import isolated_context

__all__ = ["BEST_EFFORT", "PERIOD_NS", "Driver", "Session", "image_message", "info_message", "isolated_context"]

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class Session(session.Session):
    def __exit__(self, *_):
        super().__exit__()
        for process in self.processes:
            print(process.log)  # pytest shows it if the test failed.

    def add(self, node_class, remap=None, **parameters):
        """Run a node in this process, which starts far sooner. Its class must pass options on to rclpy's Node."""
        node = node_class(context=self.node.context, cli_args=self.arguments(remap, parameters))
        self.executor.add_node(node)
        return node

    def until_said(self, text, each=None, node="stereo_depth_node"):
        """Wait until a node's diagnostics contain `text`, and return its status."""
        self.until(lambda: text in self.status(node).get("message", ""), each)
        return self.status(node)
