"""One file of a bag: read through its index where that works, and salvaged where it does not."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from . import salvage
from .files import storage_suffix

_SCANNERS = {".mcap": salvage.scan_mcap, ".db3": salvage.scan_sqlite, ".bag": salvage.scan_ros1}


class Storage:
    """An open file of a bag. `scratch` is a private name, in a temporary folder, for a copy if one is needed."""

    def __init__(self, path: Path, scratch: Path, notes: list[str]) -> None:
        self._name, self._notes = path.name, notes
        suffix = storage_suffix(path) or ""
        self._scan = _SCANNERS[suffix]
        self._path = _readable(path, scratch.with_suffix(suffix))
        reader_class: Any = rosbag1.Reader if suffix == ".bag" else rosbag2.Reader
        self._reader = reader_class(self._path)
        try:
            self._reader.open()
        except Exception as error:  # On a damaged file rosbags raises whatever its parsers meet.
            self._reader = None
            self._survey(str(error).rstrip("."))
        else:
            self.connections: list[Connection] = list(self._reader.connections)
            self.start_ns: int = self._reader.start_time
            self.end_ns: int = self._reader.end_time
            # Recorders that are tuned for speed write no message index, and rosbags then skips whole chunks.
            if suffix == ".mcap" and not any(chunk.channel_count for chunk in self._reader.storage.chunks):
                self.close()

    def close(self) -> None:
        """Close the file."""
        if self._reader:
            self._reader.close()
            self._reader = None

    def messages(self, topics: Collection[str], start_ns: int, end_ns: int) -> Iterator[tuple[str, int, bytes]]:
        """Yield the topic, time and data of the messages from `start_ns` up to `end_ns`."""
        wanted = {each.id: each for each in self.connections if each.topic in topics and each.msgcount}
        if not wanted or end_ns <= self.start_ns or self.end_ns <= start_ns:
            return
        given: Counter[int] = Counter()
        if self._reader:
            try:
                for connection, time_ns, data in self._reader.messages(list(wanted.values()), start_ns, end_ns):
                    given[connection.id] += 1
                    yield connection.topic, time_ns, data
                return
            except Exception as error:  # As above.
                self._note(f"{self._name} is damaged inside ({error}); the messages around the damage are used")
        for item in self._scan(self._path):
            if not isinstance(item, Connection) and item[0] in wanted and start_ns <= item[1] < end_ns:
                given[item[0]] -= 1
                if given[item[0]] < 0:
                    yield wanted[item[0]].topic, item[1], item[2]

    def _survey(self, cause: str) -> None:
        connections, counts = {}, Counter[int]()
        self.start_ns, self.end_ns = 2**63 - 1, 0
        for item in self._scan(self._path):
            if isinstance(item, Connection):
                connections[item.id] = item
            else:
                counts[item[0]] += 1
                self.start_ns, self.end_ns = min(self.start_ns, item[1]), max(self.end_ns, item[1] + 1)
        self.connections = [each._replace(msgcount=counts[each.id]) for each in connections.values()]
        self._note(f"{self._name} is cut short or damaged ({cause}); {counts.total()} messages could be read")

    def _note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.append(note)


def _readable(path: Path, scratch: Path) -> Path:
    """Return a file with the plain contents of `path`, without ever writing beside it."""
    path.open("rb").close()  # So that a lack of permission is not taken for damage.
    journals = [end for end in ("-wal", "-journal") if (side := Path(f"{path}{end}")).exists() and side.stat().st_size]
    if path.suffix.lower() == ".zstd":
        salvage.unpack_zstd(path, scratch)
    elif journals:  # After a crash the newest messages are in a journal, which SQLite applies by writing.
        for end in ("", *journals):
            shutil.copyfile(f"{path}{end}", f"{scratch}{end}")
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(scratch)) as database:
            database.execute("PRAGMA journal_mode=DELETE")
    elif path.suffix in (".mcap", ".bag"):
        return path
    else:  # rosbags goes by the suffix, and takes ?, # and % in a database's path for parts of a URI.
        scratch.symlink_to(path.resolve())
    return scratch
