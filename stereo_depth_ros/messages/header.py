"""Stamps and headers."""

from typing import Any

Fields = dict[str, Any]
"""A message as nested dicts that hold every field of its type. Arrays are flat NumPy arrays."""

NS_PER_S = 1_000_000_000


def stamp_ns(message: Any) -> int:
    """The stamp of any message that has a header."""
    stamp = message.header.stamp
    return int(stamp.sec) * NS_PER_S + int(stamp.nanosec)


def header_fields(stamp_ns: int, frame_id: str) -> Fields:
    """A std_msgs/Header."""
    sec, nanosec = divmod(stamp_ns, NS_PER_S)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame_id}


def window_fields(width: int = 0, height: int = 0) -> Fields:
    """A sensor_msgs/RegionOfInterest at the origin. A size of zero means the whole image."""
    return {"x_offset": 0, "y_offset": 0, "height": height, "width": width, "do_rectify": False}
