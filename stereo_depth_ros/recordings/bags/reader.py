"""A bag of any container, whole or damaged, in one file or many, as a stream of ROS 2 messages."""

import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags.interfaces import Connection, ConnectionExtRosbag1
from rosbags.serde import SerdeError

from ...errors import StereoError
from . import salvage
from .files import bag_files, check_one_recording, missing_files
from .storage import Storage
from .types import Data, deserialize, to_cdr, type_name

END_OF_TIME_NS = 2**63 - 1
_BAD_MESSAGE = (SerdeError, ValueError, IndexError, AssertionError, struct.error)


class Record(NamedTuple):
    """A message as it is stored."""

    topic: str
    time_ns: int
    data: bytes


class Bag:
    """An open bag. `notes` collects what is wrong with it, also while it is read."""

    def __init__(self, path: Path) -> None:
        files = bag_files(path)
        check_one_recording(path, files)
        self.notes = missing_files(path, files)
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="stereo-depth-")))
            self._storages = []
            for number, file in enumerate(files):
                self._storages.append(Storage(file, scratch / str(number), self.notes))
                stack.callback(self._storages[-1].close)
            self.close = stack.pop_all().close
        self.counts: Counter[str] = Counter()
        self.connections: dict[str, Connection] = {}
        for connection in (each for storage in self._storages for each in storage.connections if each.msgcount):
            self.counts[connection.topic] += connection.msgcount
            self.connections.setdefault(connection.topic, connection)
        self.types = {topic: type_name(connection) for topic, connection in self.connections.items()}
        self.start_ns = min(storage.start_ns for storage in self._storages)
        self.end_ns = max(storage.end_ns for storage in self._storages)
        self._converters: dict[str, Callable[[Data], Data]] = {}

    def records(self, topics: Collection[str], start_ns: int = 0, end_ns: int = END_OF_TIME_NS) -> Iterator[Record]:
        """Yield the messages of `topics` in the order in which they were recorded."""
        for storage in self._storages:
            yield from map(Record._make, storage.messages(topics, start_ns, end_ns))

    def cdr(self, record: Record) -> Data:
        """A record's message in ROS 2's encoding."""
        connection, data = self.connections[record.topic], record.data
        if record.topic not in self._converters:
            self._converters[record.topic] = to_cdr(connection)
        try:
            # No CDR begins like zstd, so compressed messages are known without metadata.yaml.
            if data.startswith(salvage.ZSTD_MAGIC) and not isinstance(connection.ext, ConnectionExtRosbag1):
                data = salvage.decompress(data, "zstd")
            return self._converters[record.topic](data)
        except _BAD_MESSAGE as error:
            raise StereoError(f"the message is damaged ({error})") from error

    def message(self, record: Record) -> Any:
        """A record's message, for the standard types."""
        try:
            return deserialize(self.cdr(record), self.types[record.topic])
        except _BAD_MESSAGE as error:
            raise StereoError(f"the message is damaged ({error})") from error
