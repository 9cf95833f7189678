"""Read what a damaged bag file still holds, front to back and without its index.

rosbags refuses a file whose end is missing, which is what a recorder leaves when it crashes or loses power.
"""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

import lz4.frame
from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag1 import reader as ros1
from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2 import storage_mcap as mcap
from rosbags.rosbag2.metadata import parse_qos

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Message = tuple[int, int, bytes]  # connection id, time in ns, data
Scan = Iterator[Connection | Message]

MCAP_MAGIC = b"\x89MCAP0\r\n"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F
_MAX_CHUNK_BYTES = 1 << 30
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}
_DAMAGE = (ReaderError, ros1.ReaderError, struct.error, zstd.ZstdError, ValueError, KeyError, IndexError, RuntimeError)


def scan_mcap(path: Path) -> Scan:
    """Yield the connections and whole messages of an MCAP file."""
    schemas: dict[int, mcap.Schema] = {}
    with path.open("rb") as file:
        if file.read(len(MCAP_MAGIC)) == MCAP_MAGIC:
            yield from _mcap_contents(file, schemas)


def mcap_records(file: BinaryIO) -> Iterator[tuple[int, bytes, bool]]:
    """Yield the opcode and body of each record in the data section, and whether the body is whole."""
    while len(head := file.read(9)) == 9:
        opcode, size = struct.unpack("<BQ", head)
        if opcode in (0, _DATA_END):  # After a loss of power the end of a file can read as zeros.
            return
        body = file.read(min(size, _MAX_CHUNK_BYTES))
        yield opcode, body, len(body) == size


def scan_ros1(path: Path) -> Scan:
    """Yield the connections and whole messages of a ROS 1 bag."""
    with path.open("rb") as file:
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1_contents(file, ros1.Reader(path))


def scan_sqlite(path: Path) -> Scan:
    """Yield the connections and whole messages of a rosbag2 database."""
    address = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("PRAGMA writable_schema=ON")  # Accepts a file that is shorter than its header says.
        database.row_factory = sqlite3.Row
        definitions = {}
        with suppress(sqlite3.OperationalError):  # Bags from before Iron have none.
            for row in database.execute("SELECT * FROM message_definitions"):
                schema = mcap.Schema(0, row["topic_type"], row["encoding"], row["encoded_message_definition"])
                definitions[schema.name] = mcap.get_msgdef(schema)
        for topic in map(dict, database.execute("SELECT * FROM topics").fetchall()):
            definition = definitions.get(topic["type"], MessageDefinition(MessageDefinitionFormat.NONE, ""))
            extra = ConnectionExtRosbag2("cdr", parse_qos(topic.get("offered_qos_profiles", "")))
            yield Connection(topic["id"], topic["name"], topic["type"], definition, "", 0, extra, None)
        # One query a row: a cursor reads ahead, and so loses the last good row to the error after it.
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        last = -1
        while row := database.execute(query, (last,)).fetchone():
            last = row["id"]
            yield row["topic_id"], row["timestamp"], row["data"]


def unpack_zstd(path: Path, target: Path) -> None:
    """Decompress as much of a file as there is."""
    with zstd.open(path) as packed, target.open("wb") as plain, suppress(EOFError, zstd.ZstdError):
        while block := packed.read1(1 << 20):
            plain.write(block)


def decompress(data: bytes, compression: str) -> bytes:
    """Decompress as much as `data` holds. Raises ValueError if it is corrupt."""
    if compression in ("", "none"):
        return data
    try:
        return bytes(_DECOMPRESSORS[compression]().decompress(data, _MAX_CHUNK_BYTES if compression != "lz4" else -1))
    except (OSError, *_DAMAGE) as error:
        raise ValueError(f"corrupt {compression} data") from error


def _mcap_contents(file: BinaryIO, schemas: dict[int, mcap.Schema]) -> Scan:
    for opcode, body, whole in mcap_records(file):
        record = io.BytesIO(body)
        with suppress(*_DAMAGE):  # One bad record need not hide the ones after it.
            if opcode == _CHUNK:
                checksum = struct.unpack("<24xI", record.read(28))[0]
                compression = mcap.read_string(record)
                data = decompress(body[record.tell() + 8 :], compression)
                if not whole or checksum in (0, crc32(data)):
                    yield from _mcap_contents(io.BytesIO(data), schemas)
            elif whole and opcode == _MESSAGE:
                channel, time_ns = struct.unpack_from("<H4xQ", body)
                yield channel, time_ns, body[22:]
            elif whole and opcode == _SCHEMA:
                (key,) = struct.unpack("<H", record.read(2))
                schemas[key] = mcap.Schema(key, *(mcap.read_string(record) for _ in range(3)))
            elif whole and opcode == _CHANNEL:
                channel, key = struct.unpack("<HH", record.read(4))
                topic, encoding = mcap.read_string(record), mcap.read_string(record)
                extra = ConnectionExtRosbag2(encoding, mcap.get_qos(mcap.read_bytes(record)))
                yield Connection(channel, topic, schemas[key].name, mcap.get_msgdef(schemas[key]), "", 0, extra, None)


def _ros1_contents(file: BinaryIO, parser: ros1.Reader) -> Scan:
    with suppress(*_DAMAGE):
        while True:
            start = file.tell()
            header = ros1.Header.read(file)
            kind, size = header.get_uint8("op"), ros1.read_uint32(file)
            if kind == ros1.RecordType.CHUNK:
                # The chunk that was being written still has a size of zero, and runs to the end of the file.
                data = file.read(min(size or _MAX_CHUNK_BYTES, _MAX_CHUNK_BYTES))
                with suppress(ValueError):
                    yield from _ros1_contents(io.BytesIO(decompress(data, header.get_string("compression"))), parser)
            elif kind == ros1.RecordType.MSGDATA:
                yield header.get_uint32("conn"), header.get_time("time"), ros1.read_bytes(file, size)
            elif kind == ros1.RecordType.CONNECTION:
                file.seek(start)
                parser.bio = file
                yield parser.read_connection()
            else:
                file.seek(size, io.SEEK_CUR)
