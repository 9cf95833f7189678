"""Find the stereo images and their calibration among a bag's topics."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ...errors import StereoError
from ..options import SourceOptions
from .types import IMAGE_TYPES, INFO_TYPE

# How drivers and data sets name the two cameras: RealSense, EuRoC and Kalibr, KITTI, and nearly all others.
_SIDES = (
    ("left", "right"),
    ("Left", "Right"),
    ("LEFT", "RIGHT"),
    (r"(?<=infra)1", "2"),
    (r"(?<=fisheye)1", "2"),
    (r"(?<![A-Za-z0-9])l(?![A-Za-z0-9])", "r"),
)
_NUMBERED = r"((?:cam|camera|image)_?0?)([0-9])(?![0-9])"


@dataclass(frozen=True)
class StereoTopics:
    """Where a bag keeps its pairs. `infos` is empty when calibration files are given."""

    images: tuple[str, ...]
    infos: tuple[str, ...]
    rectified: bool


def find_topics(types: Mapping[str, str], options: SourceOptions) -> StereoTopics:
    """Choose among topics, given with their types. A choice that the options leave open is an error that lists it."""
    images = [topic for topic, kind in types.items() if kind in IMAGE_TYPES and not topic.endswith("compressedDepth")]
    infos = [topic for topic, kind in types.items() if kind == INFO_TYPE]
    count = 2 if options.input.layout == "separate" else 1
    if options.topics:
        chosen = _named(options.topics, images, count, "--topics")
    else:
        chosen = _only(_stereo_pairs(images) if count == 2 else [(topic,) for topic in images], images)
    rectified = options.input.rectified or bool(re.search(r"(?<![a-z])rect(ified)?(?![a-z])", chosen[0]))
    if options.calibration:
        return StereoTopics(chosen, (), rectified)
    if options.info_topics:
        return StereoTopics(chosen, _named(options.info_topics, infos, 2, "--info-topics"), rectified)
    return StereoTopics(chosen, _infos_of(chosen, infos), rectified)


def lookup(name: str, topics: Collection[str]) -> str | None:
    """The topic called `name`, with or without its leading slash."""
    return next((topic for topic in topics if topic.lstrip("/") == name.lstrip("/")), None)


def listing(topics: Collection[str]) -> str:
    """Topics for a message, one a line."""
    return "".join(f"\n  {topic}" for topic in sorted(topics)) or " none"


def _named(names: Sequence[str], topics: Collection[str], count: int, flag: str) -> tuple[str, ...]:
    if len(names) != count or len({name.lstrip("/") for name in names}) != count:
        wanted = "a left and a right topic" if count == 2 else "one topic with this --layout"
        raise StereoError(f"{flag} takes {wanted}; for both views in one frame, see --layout")
    found = [lookup(name, topics) for name in names]
    if None in found:
        raise StereoError(f"the bag has no {names[found.index(None)]}. {flag} can name:{listing(topics)}")
    return tuple(filter(None, found))


def _stereo_pairs(topics: Collection[str]) -> list[tuple[str, ...]]:
    pairs = set()
    for topic in topics:
        partners = {re.sub(left, right, topic) for left, right in _SIDES}
        partners.add(re.sub(_NUMBERED, lambda found: f"{found[1]}{int(found[2]) + 1}", topic))
        # The last mention alone, as in /left_arm/left/image_raw.
        partners.add("right".join(topic.rsplit("left", 1)))
        pairs |= {(topic, partner) for partner in partners if partner != topic and partner in topics}
    return sorted(pairs)


def _only(choices: Sequence[tuple[str, ...]], images: Collection[str]) -> tuple[str, ...]:
    if len(choices) == 1:
        return choices[0]
    if choices:
        flags = [f"--topics {shlex.join(choice)}" for choice in choices]
        raise StereoError(f"the bag offers a choice of images. Add one of:{listing(flags)}")
    raise StereoError(
        "found no stereo pair. Name one with --topics LEFT RIGHT or, if one frame holds both views, add "
        f"--layout side_by_side. The bag's image topics are:{listing(images)}"
    )


def _infos_of(images: Sequence[str], infos: Collection[str]) -> tuple[str, ...]:
    found = [_nearest_info(image, infos) for image in images]
    if len(set(found) - {None}) == 2:
        return tuple(filter(None, found))
    pairs = _stereo_pairs(infos)
    if len(images) == 1 and len(pairs) == 1:
        return pairs[0]
    raise StereoError(
        f"found no calibration for {' and '.join(images)}. Add --calibration with its files, or "
        f"--info-topics LEFT RIGHT. The bag's CameraInfo topics are:{listing(infos)}"
    )


def _nearest_info(image: str, infos: Collection[str]) -> str | None:
    parts = image.split("/")
    names = ("/".join([*parts[:length], "camera_info"]) for length in range(len(parts), 0, -1))
    return next((name for name in names if name in infos), None)
