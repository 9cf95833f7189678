"""What to measure. This imports nothing heavy, since the command's help lists it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ...settings import Settings


class Case(NamedTuple):
    """The size of one search."""

    width: int
    height: int
    disparities: int

    def __str__(self) -> str:
        return "x".join(map(str, self))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.width, self.height


class Part(NamedTuple):
    """One table. `cases` are those that it measures unless others are asked for. `needs` names a package."""

    title: str
    cases: tuple[Case, ...]
    needs: str = ""


_VGA, _WIDE_VGA, _FULL_HD = Case(640, 480, 64), Case(752, 480, 128), Case(1920, 1080, 256)
_ALL_SIZES = Case(320, 240, 64), _VGA, _WIDE_VGA, Case(1242, 375, 128), Case(1280, 720, 256), _FULL_HD

PARTS = {
    "matching": Part("Matching alone: a rectified pair to its disparity, beside SGBM", (Case(1024, 440, 128),)),
    "depth": Part("A rectified pair to disparity, confidence and sigma, beside SGBM's disparity alone", _ALL_SIZES),
    "chain": Part(
        "A raw pair to depth, sigma and a cloud, beside remap, SGBM and reprojectImageTo3D",
        (Case(320, 240, 64), _WIDE_VGA, _FULL_HD),
    ),
    "stages": Part("Milliseconds in each stage on the CPU, run one after another", (_WIDE_VGA, _FULL_HD)),
    "memory": Part("Peak memory of a process that turns raw pairs into clouds, beyond its imports", (_VGA, _FULL_HD)),
    "command": Part("stereo-depth run on one pair of files, beside an OpenCV script", (_WIDE_VGA,)),
    "start": Part("From the start of a process to its result", (_WIDE_VGA,)),
    "bag": Part("A bag of raw pairs to a bag of depth images", (_WIDE_VGA,), "rosbags"),
    "topics": Part("Topic to topic between processes: raw pairs to depth, sigma and a cloud", (_WIDE_VGA,), "rclpy"),
    "soak": Part("Both nodes under corrupt frames, changes and unreliable subscribers", (Case(256, 160, 0),), "rclpy"),
}
USUAL_PARTS = tuple(part for part in PARTS if part != "soak")
GPU_PARTS = "matching", "depth", "chain"


@dataclass(frozen=True)
class Options:
    """`threads` are counts, not 0. `turns` is how often each contender is timed.

    `pairs` is the length of the bag or the soak, or None for their own.
    """

    settings: Settings
    threads: tuple[int, ...]
    turns: int
    pairs: int | None = None

    def settings_for(self, case: Case, threads: int) -> Settings:
        """The settings for one measurement."""
        return replace(self.settings, disparity_range=case.disparities, threads=threads)
