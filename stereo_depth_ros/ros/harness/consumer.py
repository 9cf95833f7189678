"""A reliable subscriber to the largest outputs, in a process of its own so that the soak can freeze it."""

import sys

from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from ..running import run_node


def _consumer() -> Node:
    node = Node("consumer")
    for kind, topic in ((PointCloud2, "points2"), (Image, "depth/image"), (Image, "drift/image")):
        node.create_subscription(kind, topic, lambda _message: None, 5, raw=True)
    return node


if __name__ == "__main__":
    sys.exit(run_node(_consumer))
