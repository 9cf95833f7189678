"""Write a ROS 2 bag in MCAP that stays a whole, indexed bag when the disk fills."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import PendingChunk

from .types import Data, TopicType

_HUMBLE_READS_THIS_VERSION: Any = 8
_INDEX_BYTES, _INDEX_BYTES_A_CHUNK = 64 << 10, 256


@dataclass(frozen=True)
class _Mark:
    """The writer's state at the end of a chunk that is on disk."""

    pairs: int
    size: int
    chunks: int
    counts: dict[int, int]
    end_ns: int


class BagWriter:
    """Creates the folder `path`, with metadata.yaml and one .mcap of the folder's name."""

    def __init__(self, path: Path, topics: Mapping[str, TopicType], compress: bool = False) -> None:
        self._writer = Writer(path, version=_HUMBLE_READS_THIS_VERSION, storage_plugin=StoragePlugin.MCAP)
        if compress:
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._storage: Any = self._writer.storage
        self._connections = {
            topic: self._writer.add_connection(
                topic, kind.name, msgdef=kind.definition, rihs01=kind.digest, offered_qos_profiles=kind.qos
            )
            for topic, kind in topics.items()
        }
        self.pairs = 0
        self._marks: deque[_Mark] = deque(maxlen=256)

    def write(self, topic: str, time_ns: int, data: Data) -> None:
        """Add a message."""
        self._writer.write(self._connections[topic], time_ns, data)

    def end_pair(self) -> None:
        """Put all that was written on disk, so that neither a crash nor a full disk can take it."""
        if self._storage.chunk.bio.tell():
            self._storage.close_chunk()
        self._storage.bio.flush()
        self.pairs += 1
        size, chunks = self._storage.bio.tell(), len(self._storage.chunks)
        self._marks.append(_Mark(self.pairs, size, chunks, dict(self._writer.counts), self._writer.max_timestamp))

    def close(self) -> None:
        """Write the index and metadata.yaml."""
        self._writer.close()

    def rescue(self) -> None:
        """After an OSError, give up the last pairs to make room for the index, and close."""
        storage, writer = self._storage, self._writer
        with suppress(OSError):
            storage.bio.close()
        if not self._marks:
            storage.path.unlink()
            return
        room = storage.path.stat().st_size - _INDEX_BYTES - _INDEX_BYTES_A_CHUNK * len(storage.chunks)
        mark = next((mark for mark in reversed(self._marks) if mark.size <= room), self._marks[0])
        self.pairs = mark.pairs
        storage.bio = storage.path.open("r+b")
        storage.bio.truncate(mark.size)
        storage.bio.seek(mark.size)
        storage.chunk = PendingChunk(0, 0, BytesIO(), {})
        del storage.chunks[mark.chunks :]
        storage.channel_stats, writer.counts = dict(mark.counts), dict(mark.counts)
        storage.message_end_time = writer.max_timestamp = mark.end_ns
        writer.storage = storage
        writer.close()
