"""The stereo pairs of a bag."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...camera.rig import Rig
from ...errors import StereoError
from ...messages.camera_info import info_key, rig_from_infos
from ...messages.header import NS_PER_S, stamp_ns
from ...messages.images import decode_pair
from ...messages.pairing import Pairer
from ..options import SourceOptions
from ..source import UNPAIRED, UNREADABLE, Carried, Found, Images, Recording, Skipped, stamp_text
from .reader import END_OF_TIME_NS, Bag, Record
from .topics import find_topics, listing, lookup
from .types import TopicType, carried_type, is_latched

_MARGIN_NS = 2 * NS_PER_S  # Read past --start and --end, so that they do not cut a pair in two.
_WAITING_BYTES = 256 << 20
_LONGEST_QUEUE = 1000


@dataclass(frozen=True)
class _Arrival:
    message: Any
    recorded_ns: int

    @property
    def header(self) -> Any:
        return self.message.header


class BagRecording(Recording):
    """Pairs by the node's rules, but with a queue long enough that a lagging topic loses nothing."""

    def __init__(self, name: str, path: Path, options: SourceOptions) -> None:
        super().__init__(name, [path], options)
        self.bag = Bag(path)
        self.notes, self.start_ns = self.bag.notes, self.bag.start_ns
        try:
            self.topics = find_topics(self.bag.types, options)
        except StereoError as error:
            self.close()
            raise StereoError("\n".join([*self.notes, f"{path}: {error}"])) from error
        self.options = replace(options, input=replace(options.input, rectified=self.topics.rectified))
        self.topic_names = (*self.topics.images, *self.topics.infos)
        start, end = options.selection.start, options.selection.end
        self._first_ns = self.start_ns + round(start * NS_PER_S)
        self._end_ns = self.bag.end_ns if end is None else min(self.bag.end_ns, self.start_ns + round(end * NS_PER_S))
        share = max(self._end_ns - self._first_ns, 0) / max(self.bag.end_ns - self.start_ns, 1)
        self._expect(round(share * min(self.bag.counts[topic] for topic in self.topics.images)))
        self._carried: list[str] = []
        self._rig_key: Any = None

    def close(self) -> None:
        """Close the bag's files."""
        self.bag.close()

    def carry(self, names: Sequence[str]) -> dict[str, TopicType]:
        """Have `events` also yield the transforms and the named topics, and return their types."""
        for name in names:
            if not lookup(name, self.bag.types):
                raise StereoError(f"the bag has no {name}. --keep-topics can name:{listing(self.bag.types)}")
        transforms = [topic for topic in self.bag.types if topic.rpartition("/")[2] in ("tf", "tf_static")]
        self._carried = sorted({*transforms, *filter(None, (lookup(name, self.bag.types) for name in names))})
        return {topic: carried_type(self.bag.connections[topic]) for topic in self._carried}

    def first_frame_id(self) -> str:
        """The frame that the left images name."""
        for record in self.bag.records(self.topics.images[:1]):
            with suppress(StereoError):
                return str(self.bag.message(record).header.frame_id)
        return ""

    def playback(self) -> Iterator[Carried | Skipped]:
        """Yield the stereo and the carried topics as they were recorded, after what a late listener would need."""
        yield from self._latched_before_start()
        for topic in self.topics.infos:
            yield self._carry(self._info_at(topic, self._first_ns)._replace(time_ns=self._first_ns))
        yield from map(self._carry, self.bag.records({*self.topic_names, *self._carried}, self._first_ns, self._end_ns))

    def _find(self) -> Iterator[Found | Skipped | Carried]:
        begin_ns, end_ns = max(self._first_ns - _MARGIN_NS, 0), self._end_ns + _MARGIN_NS
        images, info_topics = self.topics.images, self.topics.infos
        yield from self._latched_before_start()
        infos = [self.bag.message(self._info_at(topic, begin_ns)) for topic in info_topics]
        matcher = _Matcher(self)
        # A pair waits for the next image, because its own CameraInfo may be recorded just after it.
        held: tuple[Sequence[_Arrival], list[Any]] | None = None
        for record in self.bag.records({*images, *info_topics, *self._carried}, begin_ns, end_ns):
            if record.topic in self._carried and self.holds(record.time_ns):
                yield self._carry(record)
            if record.topic in info_topics:
                with suppress(StereoError):  # The calibration before it stays in force.
                    side, info = info_topics.index(record.topic), self.bag.message(record)
                    infos[side] = info
                    if held and (stamp_ns(info) in map(stamp_ns, held[0]) or self._is_new(held[1], 1 - side)):
                        held[1][side] = info
            elif record.topic in images:
                if held:
                    yield self._found(*held)
                pair = matcher.add(record)
                held = (pair, list(infos)) if pair and self.holds(pair[0].recorded_ns) else None
                yield from matcher.take_skipped()
        if held:
            yield self._found(*held)
        self.advice = matcher.finish()
        yield from matcher.take_skipped()

    def holds(self, recorded_ns: int) -> bool:
        """Whether a time lies between --start and --end."""
        return self._first_ns <= recorded_ns < self._end_ns

    def _is_new(self, infos: Sequence[Any], side: int) -> bool:
        """Whether this side's calibration has changed. Half a new one with half the old would give wrong depth."""
        return bool(self._rig_key) and info_key(infos[side]) != self._rig_key[side]

    def _latched_before_start(self) -> Iterator[Carried | Skipped]:
        latched = [topic for topic in self._carried if is_latched(self.bag.connections[topic])]
        for record in self.bag.records(latched, 0, self._first_ns):
            yield self._carry(record._replace(time_ns=self._first_ns))

    def _carry(self, record: Record) -> Carried | Skipped:
        try:
            return Carried(record.topic, record.time_ns, self.bag.cdr(record))
        except StereoError as error:
            return Skipped(UNREADABLE, f"{record.topic} at {stamp_text(record.time_ns)}", str(error))

    def _info_at(self, topic: str, time_ns: int) -> Record:
        """The last CameraInfo before a time, or else the first after it."""
        for since_ns in (max(time_ns - _MARGIN_NS, 0), 0):  # The short search serves all but latched topics.
            for record in reversed(deque(self.bag.records([topic], since_ns, time_ns), maxlen=2)):
                with suppress(StereoError):
                    self.bag.message(record)
                    return record
        for record in self.bag.records([topic], time_ns, END_OF_TIME_NS):
            with suppress(StereoError):
                self.bag.message(record)
                return record
        raise StereoError(f"no message of {topic} can be read; add --calibration with the calibration's files")

    def _found(self, pair: Sequence[_Arrival], infos: Sequence[Any]) -> Found:
        left, right = (pair[-1], pair[0]) if self.options.input.swap_cameras else (pair[0], pair[-1])
        stamp, load = stamp_ns(left), partial(self._decode, pair, infos)
        return Found(stamp_text(stamp), stamp, stamp_ns(right) - stamp, left.recorded_ns, load, left.header.frame_id)

    def _decode(self, pair: Sequence[_Arrival], infos: Sequence[Any]) -> tuple[Images, Rig | None]:
        settings = self.options.input
        if infos and (key := [info_key(info) for info in infos]) != self._rig_key:
            self._rig = rig_from_infos(infos[0], infos[1], settings, self.options.baseline_m)
            self._rig_key = key
        return decode_pair(pair[0].message, pair[1].message if pair[1:] else None, settings), self._rig


class _Matcher:
    """Feeds image records to the node's `Pairer`, and names those that it drops."""

    def __init__(self, recording: BagRecording) -> None:
        self._recording, self._topics = recording, recording.topics.images
        self._pairer: Pairer | None = None
        self._skipped: list[Skipped] = []
        self._outside: set[tuple[int, int]] = set()  # read only as a margin, so not missed

    def add(self, record: Record) -> Sequence[_Arrival] | None:
        inside, side = self._recording.holds(record.time_ns), self._topics.index(record.topic)
        try:
            arrival = _Arrival(self._recording.bag.message(record), record.time_ns)
        except StereoError as error:
            if inside:
                self._skipped.append(Skipped(UNREADABLE, f"{record.topic} at {stamp_text(record.time_ns)}", str(error)))
            return None
        if len(self._topics) == 1:
            return (arrival,)
        if self._pairer is None:
            settings = self._recording.options.input
            affordable = min(_WAITING_BYTES // max(len(arrival.message.data), 1), _LONGEST_QUEUE)
            self._pairer = Pairer(replace(settings, queue_size=max(settings.queue_size, affordable)), self._dropped)
        if not inside:
            self._outside.add((side, stamp_ns(arrival)))
        return self._pairer.add(side, arrival)

    def finish(self) -> str | None:
        """Drop what still waits, and return why stamps did not match, if they did not."""
        if self._pairer is None:
            return None
        advice = self._pairer.advice()
        self._pairer.flush()
        return advice

    def take_skipped(self) -> list[Skipped]:
        skipped, self._skipped = self._skipped, []
        return skipped

    def _dropped(self, side: int, stamp: int, reason: str) -> None:
        if (side, stamp) not in self._outside:
            self._skipped.append(Skipped(UNPAIRED, f"{self._topics[side]} at {stamp_text(stamp)}", reason))
