"""What every kind of recording gives: pairs, and an account of what could not be paired or read."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..camera.formats import load_rig
from ..camera.rig import Rig
from ..drift.verdict import Verdict
from ..errors import StereoError
from ..messages.camera_info import arrange_rig
from ..messages.header import NS_PER_S
from .options import SourceOptions

if TYPE_CHECKING:
    from .bags.types import TopicType

logger = logging.getLogger("stereo_depth_ros")

UNPAIRED, UNREADABLE = "unpaired", "unreadable"
DEFAULT_FRAME_ID = "left_camera_optical_frame"

Opened = TypeVar("Opened", bound="Recording")
Images = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two images as the cameras gave them. `rig` is the same object until the calibration changes."""

    left: np.ndarray
    right: np.ndarray
    rig: Rig
    frame_id: str
    index: int  # among the pairs from `start` on
    name: str
    stamp_ns: int
    skew_ns: int
    recorded_ns: int  # when the recorder got it, which need not be on the stamps' clock
    time_s: float  # since the start of the recording


@dataclass(frozen=True)
class Skipped:
    """A frame that gave no depth."""

    kind: str
    name: str
    reason: str


@dataclass(frozen=True)
class Carried:
    """A message that goes from the input bag to the output bag, as CDR."""

    topic: str
    recorded_ns: int
    data: bytes | memoryview


@dataclass(frozen=True)
class Found:
    """A pair that is not decoded yet. `load` returns its images, and its rig unless that is in a file."""

    name: str
    stamp_ns: int
    skew_ns: int
    recorded_ns: int
    load: Callable[[], tuple[Images, Rig | None]]
    frame_id: str = ""


class Recording(ABC):
    """A source of pairs; a context manager."""

    def __init__(self, name: str, paths: Sequence[Path], options: SourceOptions) -> None:
        self.name = name
        self.paths = (*paths, *options.calibration)
        self.options = options
        self.start_ns = 0
        self.expected_pairs: int | None = None
        self.topic_names: tuple[str, ...] = ()
        self.notes: list[str] = []  # damage and other things that the user should hear of
        self.advice: str | None = None  # why stamps did not match
        self._rig: Rig | None = None

    def __enter__(self: Opened) -> Opened:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027
        """Release open files."""

    def carry(self, names: Sequence[str]) -> "dict[str, TopicType]":
        """Have `events` also yield a bag's transforms and the named topics, and return their types."""
        if names:
            raise StereoError(f"--keep-topics is for bags, and {self.name} is not one")
        return {}

    @abstractmethod
    def _find(self) -> Iterator[Found | Skipped | Carried]:
        """Yield what lies between `start` and `end`, in order."""

    def events(self) -> Generator[Pair | Skipped | Carried, None, None]:
        """Yield the selected pairs, decoded, and everything else in between. Each call starts afresh."""
        indices = count()
        for item in self._find():
            if not isinstance(item, Found):
                yield item
            elif (index := next(indices)) % self.options.selection.every == 0:
                yield self._load(item, index)

    def pairs(self) -> Iterator[Pair]:
        """Yield the pairs alone, and log the rest. Raises if there is none."""
        self.first_pair()
        for event in self.events():
            if isinstance(event, Pair):
                yield event
            elif isinstance(event, Skipped):
                logger.warning("skipped %s: %s", event.name, event.reason)
        for note in self.notes:
            logger.warning("%s", note)

    def first_pair(self) -> Pair:
        """Read up to the first pair, or raise a StereoError that says why there is none."""
        reasons: dict[str, Skipped] = {}
        with closing(self.events()) as events:
            for event in events:
                if isinstance(event, Pair):
                    return event
                if isinstance(event, Skipped):
                    reasons.setdefault(event.kind, event)
        skipped = reasons.get(UNREADABLE) or reasons.get(UNPAIRED)
        cause = f"{skipped.name}: {skipped.reason}" if skipped else "there are no images between --start and --end"
        if self.advice and (skipped is None or skipped.kind == UNPAIRED):
            cause = as_flags(self.advice)
        raise StereoError("; ".join([f"{self.name} gave no usable pair: {cause}", *self.notes]))

    def _time_s(self, recorded_ns: int) -> float:
        return (recorded_ns - self.start_ns) / NS_PER_S

    def _expect(self, pairs: int) -> None:
        self.expected_pairs = -(-pairs // self.options.selection.every)

    def _rig_from_files(self, size: tuple[int, int]) -> Rig:
        """Load the calibration once, at the first image, since some formats lack the size."""
        if self._rig is None:
            options = self.options
            rig = load_rig(
                *options.calibration,
                baseline_m=options.baseline_m,
                size=size,
                swap_cameras=options.input.swap_cameras,
                cameras=options.cameras,
            )
            self._rig = arrange_rig(rig, options.input)
        return self._rig

    def _load(self, item: Found, index: int) -> Pair | Skipped:
        try:
            images, rig = item.load()
        except StereoError as error:
            return Skipped(UNREADABLE, item.name, str(error))
        sizes = [(image.shape[1], image.shape[0]) for image in images]
        rig = rig or self._rig_from_files(sizes[0])
        for size, camera in zip(sizes, (rig.left, rig.right), strict=True):
            if size != camera.size:
                found = f"an image is {size[0]}x{size[1]}, but the calibration is for {camera.width}x{camera.height}"
                return Skipped(UNREADABLE, item.name, f"{found}; check --calibration and --layout")
        if are_identical(*images):
            return Skipped(UNREADABLE, item.name, Verdict.IDENTICAL.message)
        times = item.stamp_ns, item.skew_ns, item.recorded_ns, self._time_s(item.recorded_ns)
        return Pair(images[0], images[1], rig, item.frame_id or DEFAULT_FRAME_ID, index, item.name, *times)


def are_identical(left: np.ndarray, right: np.ndarray) -> bool:
    """Such a pair would match perfectly at infinity, which reads as free space. Two blank images are merely unknown."""
    middle = len(left) // 2
    return np.array_equal(left[middle], right[middle]) and np.array_equal(left, right) and left.min() < left.max()


def stamp_text(stamp_ns: int) -> str:
    """A stamp in seconds, with every digit."""
    return "{}.{:09d}".format(*divmod(stamp_ns, NS_PER_S))


def as_flags(advice: str) -> str:
    """Spell the ROS parameters in a message, such as a_b:=1, as command-line flags."""
    return re.sub(r"(\w+):=(true)?", lambda m: f"--{m[1].replace('_', '-')}{'' if m[2] else ' '}", advice)


def natural_order(path: Path) -> list[Any]:
    """A sort key that puts 2 before 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", path.name))]
