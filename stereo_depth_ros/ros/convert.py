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
    return _filled(cls(), fields, copy=True)


def publish(publisher: Any, fields: Fields) -> None:
    """Publish `fields` without first copying their arrays into the message."""
    publisher.publish(_filled(publisher.msg_type(), fields, copy=False))


def _filled(message: Any, fields: Fields, copy: bool) -> Any:
    for name, value in fields.items():
        slot = getattr(message, name)
        if isinstance(value, dict):
            _filled(slot, value, copy)
        elif isinstance(value, np.ndarray) and isinstance(slot, array.array):
            # Assigning would check every element in Python: 0.1 s for one VGA image.
            values = np.ascontiguousarray(value, slot.typecode)
            if copy:
                slot.frombytes(values.view(np.uint8).data)
            else:  # Only the property insists on an array.array. The conversion to C takes any buffer.
                setattr(message, f"_{name}", values.data)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            item_type = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            slot.extend(to_message(message_class(item_type), item) for item in value)
        else:
            setattr(message, name, value)
    return message
