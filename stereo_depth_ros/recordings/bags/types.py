"""Message types: the standard ones, those that a bag brings, and ROS 1 messages as ROS 2's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from rosbags.convert.converter import LATCH, STATIC_MSGTYPE_RENAMES, is_same_wireformat, migrate_bytes
from rosbags.interfaces import Connection, ConnectionExtRosbag1, MessageDefinitionFormat, Qos, QosDurability
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ...errors import StereoError
from ...messages.header import Fields

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
TF_TYPE = "tf2_msgs/msg/TFMessage"
_IDL_DIVIDER = "=" * 80 + "\nIDL: "

Data = bytes | memoryview


@dataclass(frozen=True)
class TopicType:
    """All that a ROS 2 bag records of a topic's type."""

    name: str
    definition: str
    digest: str
    qos: tuple[Qos, ...] = ()


@cache
def standard_types() -> Typestore:
    """The standard messages. Those that we read and write are the same in Humble and later."""
    return get_typestore(Stores.ROS2_JAZZY)


def standard_type(name: str, latched: bool = False) -> TopicType:
    """The type of a topic that we write."""
    return _described(standard_types(), name, tuple(LATCH) if latched else ())


def serialize(fields: Fields, type_name: str) -> memoryview:
    """The CDR of a message given as nested dicts."""
    return standard_types().serialize_cdr(_as_object(fields), type_name)


def deserialize(data: Data, type_name: str) -> Any:
    """The message in CDR `data`. Its arrays are views, not copies."""
    return standard_types().deserialize_cdr(memoryview(data), type_name)


def type_name(connection: Connection) -> str:
    """The ROS 2 name of a connection's type."""
    return STATIC_MSGTYPE_RENAMES.get(connection.msgtype, connection.msgtype)


def is_latched(connection: Connection) -> bool:
    """Whether a late subscriber still got the topic's last message."""
    if connection.topic.endswith("tf_static"):
        return True
    if isinstance(connection.ext, ConnectionExtRosbag1):
        return bool(connection.ext.latching)
    return any(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in connection.ext.offered_qos_profiles)


def carried_type(connection: Connection) -> TopicType:
    """The type under which a topic of the input is written again."""
    name, own = type_name(connection), connection.msgdef
    qos = tuple(LATCH) if is_latched(connection) else ()
    if isinstance(connection.ext, ConnectionExtRosbag1):
        return _described(_ros2_types(connection), name, qos)
    qos = qos or tuple(connection.ext.offered_qos_profiles)
    if own.format == MessageDefinitionFormat.NONE and name in standard_types().fielddefs:
        return _described(_old_ros2_types(name), name, qos)
    return TopicType(name, own.data, connection.digest or _own_types(connection).hash_rihs01(name), qos)


def to_cdr(connection: Connection) -> Callable[[Data], Data]:
    """A function that turns this connection's data into CDR."""
    if not isinstance(connection.ext, ConnectionExtRosbag1):
        return memoryview
    name = type_name(connection)
    if name in (*IMAGE_TYPES, INFO_TYPE, TF_TYPE):
        return partial(standard_types().ros1_to_cdr, typename=name)
    old, new = _own_types(connection), _ros2_types(connection)
    if is_same_wireformat(old, new, connection.msgtype, name):
        return partial(new.ros1_to_cdr, typename=name)
    return partial(migrate_bytes, old, new, connection.msgtype, name, {}, src_is2=False, dst_is2=True)


def _described(types: Typestore, name: str, qos: tuple[Qos, ...]) -> TopicType:
    return TopicType(name, types.generate_msgdef(name, ros_version=2)[0], types.hash_rihs01(name), qos)


def _old_ros2_types(name: str) -> Typestore:
    """Bags without definitions are from Humble or before, and a few standard types have grown since."""
    humble = get_typestore(Stores.ROS2_HUMBLE)
    return humble if name in humble.fielddefs else standard_types()


def _own_types(connection: Connection) -> Typestore:
    text, types = connection.msgdef.data, get_typestore(Stores.EMPTY)
    try:
        if connection.msgdef.format == MessageDefinitionFormat.IDL:
            parts = [part.partition("\n")[2] for part in text.split(_IDL_DIVIDER)[1:]] or [text]
            types.register({name: fields for part in parts for name, fields in get_types_from_idl(part).items()})
        else:
            types.register(get_types_from_msg(text, connection.msgtype))
    except TypesysError as error:
        raise StereoError(f"the bag's definition of {connection.topic} cannot be read; leave that topic out") from error
    return types


def _ros2_types(connection: Connection) -> Typestore:
    """The standard types, and those of a ROS 1 connection that are not among them."""
    if type_name(connection) in standard_types().fielddefs:
        return standard_types()
    types = get_typestore(Stores.ROS2_JAZZY)
    own = _own_types(connection).fielddefs
    types.register({name: fields for name, fields in own.items() if name not in types.fielddefs})
    return types


def _as_object(value: Any) -> Any:
    if isinstance(value, dict):
        return SimpleNamespace(**{name: _as_object(item) for name, item in value.items()})
    return [_as_object(item) for item in value] if isinstance(value, list) else value
