"""Bags of every kind, written and read with rosbags alone, and a small recording with plain truth."""

import json
from collections import defaultdict
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from stereo_depth_ros.cli.main import main
from stereo_depth_ros.messages.camera_info import camera_info_fields
from stereo_depth_ros.messages.header import header_fields
from stereo_depth_ros.messages.images import image_fields
from support.messages import SMALL_RIG, as_object, shifted_pair

START_NS, PERIOD_NS = 1_700_000_000 * 10**9, 100_000_000
IMAGE, COMPRESSED, INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))
TF, BATTERY = "tf2_msgs/msg/TFMessage", "fleet_msgs/msg/Battery"

# Each container, as the storage plugin or None for ROS 1, and its compression.
CONTAINERS = {
    "mcap": ("MCAP", "NONE"),
    "mcap_chunks": ("MCAP", "STORAGE"),
    "mcap_file": ("MCAP", "FILE"),
    "sqlite": ("SQLITE3", "NONE"),
    "sqlite_messages": ("SQLITE3", "MESSAGE"),
    "sqlite_file": ("SQLITE3", "FILE"),
    "ros1": (None, None),
    "ros1_lz4": (None, "LZ4"),
    "ros1_bz2": (None, "BZ2"),
}


def stamp(number):
    return START_NS + number * PERIOD_NS


def wall_pairs(count):
    """Pair n shows a wall at a disparity of 6 + n % 10, so a result tells which pair it came from."""
    return [shifted_pair(disparity=6 + number % 10, seed=number) for number in range(count)]


def wall_number(disparity):
    return round(float(np.median(disparity[disparity > 0]))) - 6


def stereo_messages(pairs, rig=SMALL_RIG, namespace="/stereo", image="image_raw", compressed=False, skew_ns=0):
    """(topic, type, recorded time, fields) for each message that a driver would send."""
    messages = []
    for number, pair in enumerate(pairs):
        for side, camera, pixels in zip(("left", "right"), (rig.left, rig.right), pair, strict=True):
            time_ns = stamp(number) + skew_ns * (side == "right")
            header, topic = header_fields(time_ns, f"{side}_optical"), f"{namespace}/{side}/{image}"
            if compressed:
                data = cv2.imencode(".png", pixels)[1].ravel()
                messages.append(
                    (f"{topic}/compressed", COMPRESSED, time_ns, {"header": header, "format": "png", "data": data})
                )
            else:
                messages.append((topic, IMAGE, time_ns, image_fields(pixels, header)))
            messages.append((f"{namespace}/{side}/camera_info", INFO, time_ns, camera_info_fields(camera, header)))
    return messages


def transform(topic, time_ns, child):
    pose = {"translation": {"x": 1.0, "y": 2.0, "z": 3.0}, "rotation": {"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0}}
    stamped = {"header": header_fields(time_ns, "base_link"), "child_frame_id": child, "transform": pose}
    return topic, TF, time_ns, {"transforms": [stamped]}


def battery(time_ns, volts):
    """A message of a type that only the bag knows."""
    return "/battery", BATTERY, time_ns, {"header": header_fields(time_ns, "pack"), "volts": volts}


def write_bag(path, messages, container="mcap"):
    """Return the bag's path: a folder for ROS 2, and a file ending in .bag for ROS 1."""
    plugin, compression = CONTAINERS[container]
    types = _types(ros1=plugin is None)
    if plugin:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[plugin])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    else:
        writer = rosbag1.Writer(path := path.with_suffix(".bag"))
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        connections = {}
        for topic, kind, time_ns, fields in sorted(messages, key=lambda message: message[2]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            if not isinstance(fields, bytes):
                encode = types.serialize_cdr if plugin else types.serialize_ros1
                fields = encode(as_object(_with_ros1_fields(fields)), kind)
            writer.write(connections[topic], time_ns, fields)
    return path


def read_bag(path):
    """For each topic, its (recorded time, message) pairs."""
    found = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection, time_ns, data in reader.messages():
            found[connection.topic].append((time_ns, reader.deserialize(data, connection.msgtype)))
        assert {topic: len(found[topic]) for topic in reader.topics} == {
            t: i.msgcount for t, i in reader.topics.items()
        }
    return found


def pixels(image):
    return np.frombuffer(image.data, {"32FC1": "<f4", "mono8": "u1"}[image.encoding]).reshape(image.height, -1)


def walls_in(out):
    """The `wall_number` of each disparity image in a result's bag."""
    return [wall_number(pixels(message.image)) for _, message in read_bag(out / "bag")["/disparity"]]


def run(*arguments):
    """`stereo-depth run` in this process, with a short search."""
    return main(["run", *map(str, arguments), "--disparity-range", "32", "--threads", "1"])


def summary(out):
    return json.loads((out / "summary.json").read_text())


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@cache
def _types(ros1):
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg("std_msgs/Header header\nfloat64 volts", BATTERY))
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    return types


def _with_ros1_fields(fields):
    if isinstance(fields, list):
        return list(map(_with_ros1_fields, fields))
    if not isinstance(fields, dict):
        return fields
    capitals = {name.upper(): fields[name] for name in "dkrp" if name in fields}
    return {"seq": 7, **capitals, **{name: _with_ros1_fields(value) for name, value in fields.items()}}
