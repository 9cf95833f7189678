"""From the fields that messages/ builds to rclpy's message objects."""

import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ..messages.header import Fields


@cache
def message_class(name: str) -> Any:
    """The class of a type such as "sensor_msgs/msg/Image" or "sensor_msgs/Image"."""
    package, *_, type_name = name.split("/")
    return getattr(import_module(f"{package}.msg"), type_name)


def to_message(cls: Any, fields: Fields) -> Any:
    """A message of class `cls` that holds a copy of `fields`."""
    return _filled(cls(), fields)


def _filled(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        slot = getattr(message, name)
        if isinstance(value, dict):
            _filled(slot, value)
        elif isinstance(value, np.ndarray) and isinstance(slot, array.array):
            # Assigning would check every element in Python: 0.1 s for one VGA image.
            slot.frombytes(np.ascontiguousarray(value, slot.typecode).view(np.uint8).data)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            item_type = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            slot.extend(to_message(message_class(item_type), item) for item in value)
        else:
            setattr(message, name, value)
    return message
