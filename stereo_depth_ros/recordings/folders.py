"""The stereo pairs in image files: two folders, one folder with both views, or a single pair."""

import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..errors import StereoError
from ..messages.header import NS_PER_S
from ..messages.images import split_views
from ..messages.pairing import Pairer
from .options import SourceOptions
from .pictures import read_image
from .source import UNPAIRED, Found, Images, Recording, Skipped, natural_order

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp"}
_SIDE_WORDS = ("left|cam0|(?<![a-z])l(?![a-z])", "right|cam1|(?<![a-z])r(?![a-z])")
_SIDE_ENDINGS = ("_0", "_1")


@dataclass(frozen=True)
class Shot:
    """An image file, and when it was taken. A `counted` stamp is made up from the order of the names."""

    path: Path
    stamp_ns: int
    counted: bool = False

    @property
    def header(self) -> Any:
        """What a `Pairer` reads."""
        return SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=self.stamp_ns))


class FileRecording(Recording):
    """Pairs the shots of two cameras by stamp, or splits those of one by `layout`."""

    def __init__(self, name: str, paths: Sequence[Path], views: Sequence[list[Shot]], options: SourceOptions) -> None:
        super().__init__(name, paths, options)
        self.start_ns = min(shots[0].stamp_ns for shots in views)
        self._skipped: list[Shot] = []
        self._pairs = self._paired(views) if len(views) == 2 else [(shot,) for shot in views[0]]
        self._pairs = [pair for pair in self._pairs if self._holds(pair[0])]
        self._expect(len(self._pairs))

    def _holds(self, shot: Shot) -> bool:
        return self.options.selection.holds(self._time_s(shot.stamp_ns))

    def _paired(self, views: Sequence[list[Shot]]) -> list[tuple[Shot, ...]]:
        # Between made-up stamps a tolerance would pair files by their position.
        counted, settings = views[0][0].counted, replace(self.options.input, queue_size=1000)
        pairer = Pairer(replace(settings, approximate_sync=False) if counted else settings)
        sides = ([(shot.stamp_ns, side, shot) for shot in shots] for side, shots in enumerate(views))
        arrivals = heapq.merge(*sides, key=lambda arrival: arrival[:2])
        pairs: list[tuple[Shot, ...]] = [pair for _, side, shot in arrivals if (pair := pairer.add(side, shot))]
        used = {shot for pair in pairs for shot in pair}
        self._skipped = [shot for shots in views for shot in shots if shot not in used and self._holds(shot)]
        self.advice = None if counted else pairer.advice()
        return pairs

    def _find(self) -> Iterator[Found | Skipped]:
        for shot in self._skipped:
            yield Skipped(UNPAIRED, str(shot.path), "the other camera has no image of this name or time")
        for pair in self._pairs:
            left, right = (pair[-1], pair[0]) if self.options.input.swap_cameras else (pair[0], pair[-1])
            skew_ns = right.stamp_ns - left.stamp_ns
            yield Found(pair[0].path.stem, left.stamp_ns, skew_ns, left.stamp_ns, partial(self._read, pair))

    def _read(self, pair: Sequence[Shot]) -> tuple[Images, None]:
        images = [read_image(shot.path) for shot in pair]
        first, second = images if images[1:] else split_views(images[0], self.options.input.layout)
        return ((second, first) if self.options.input.swap_cameras else (first, second)), None


def is_image(path: Path) -> bool:
    """Whether a name is that of an image. Hidden files, such as macOS's ._ companions, are not."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def images_in(folder: Path) -> list[Path]:
    """The image files directly in a folder, with 2 before 10."""
    return sorted(filter(is_image, folder.iterdir()), key=natural_order) if folder.is_dir() else []


def split_by_name(files: Sequence[Path]) -> list[list[Path]] | None:
    """The left and the right files of one folder, if their names tell them apart."""
    # One camera's frame_0, frame_1, ... also have the endings, but only once each.
    for patterns, least in ((_SIDE_WORDS, 1), ([f"{ending}$" for ending in _SIDE_ENDINGS], 2)):
        views = [[file for file in files if re.search(pattern, file.stem.lower())] for pattern in patterns]
        if (
            min(map(len, views)) >= least
            and not set(views[0]) & set(views[1])
            and 2 * sum(map(len, views)) > len(files)
        ):
            return views
    return None


def timed(
    views: Sequence[Sequence[Path]], rate_hz: float, stamps: Mapping[Path, int] | None = None
) -> list[list[Shot]]:
    """Give each file a stamp: from `stamps`, from its name, or else from the place of its name among all names.

    Files are never paired by their position, or one missing file would spoil every pair after it.
    """
    keys = _keys(views)
    if not stamps:
        named = {file: _stamp_in(key) for file, key in keys.items()}
        stamps = {file: stamp for file, stamp in named.items() if stamp is not None}
    if counted := any(file not in stamps for file in keys):
        keys = _frame_numbers(views, keys) or keys
        places = {key: place for place, key in enumerate(sorted(set(keys.values()), key=_key_order))}
        stamps = {file: round(places[key] * NS_PER_S / rate_hz) for file, key in keys.items()}
    return [[Shot(file, stamps[file], counted) for file in sorted(files, key=stamps.__getitem__)] for files in views]


def _keys(views: Sequence[Sequence[Path]]) -> dict[Path, str]:
    """Each file's name without the part that names its camera."""
    keys: dict[Path, str] = {}
    endings = all(file.stem.endswith(end) for files, end in zip(views, _SIDE_ENDINGS, strict=False) for file in files)
    for files in views:
        seen: dict[str, Path] = {}
        for file in files:
            key = re.sub("|".join(_SIDE_WORDS), "", file.stem[:-2].lower() if endings else file.stem.lower())
            if seen.setdefault(key, file) != file:
                raise StereoError(f"{seen[key]} and {file} name the same frame; keep one camera's images in a folder")
            keys[file] = key
    return keys


def _frame_numbers(views: Sequence[Sequence[Path]], keys: Mapping[Path, str]) -> dict[Path, str] | None:
    """The last number in each name, where the cameras share no name but count from the same first to the same last."""
    if len(views) < 2 or {keys[file] for file in views[0]} & {keys[file] for file in views[1]}:
        return None
    numbers = {file: int(found[-1]) for file, key in keys.items() if (found := re.findall("[0-9]+", key))}
    left, right = (sorted({numbers[file] for file in files if file in numbers}) for files in views)
    if len(left) + len(right) < len(keys) or (left[0], left[-1]) != (right[0], right[-1]):
        return None
    return {file: str(number) for file, number in numbers.items()}


def _key_order(key: str) -> list[Any]:
    return [natural_order(Path(key)), key]


def _stamp_in(key: str) -> int | None:
    """A Unix time in a name: whole milli-, micro- or nanoseconds, or seconds with a fraction."""
    found = re.search(r"(?<![0-9])([12][0-9]{9})(?:((?:[0-9]{3}){1,3})|\.([0-9]{1,9}))(?![0-9])", key)
    if not found or int(found[1]) >= 2**31:
        return None
    return int(found[1]) * NS_PER_S + int((found[2] or found[3]).ljust(9, "0"))
