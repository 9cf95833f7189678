"""What to read from a recording and what to write. Light enough for --help, and small enough to send to a worker."""

from dataclasses import dataclass, field
from pathlib import Path

from ..drift.settings import DriftSettings
from ..errors import StereoError
from ..messages.settings import InputSettings, OutputSettings
from ..navigation.settings import NavigationSettings
from ..settings import Settings, SettingsGroup, setting

OUTPUT_TOPICS = {
    "disparity": ("disparity",),
    "depth": ("depth/image", "depth/camera_info"),
    "depth_mm": ("depth/image_mm", "depth/camera_info"),
    "sigma": ("depth/sigma", "depth/camera_info"),
    "confidence": ("depth/confidence", "depth/camera_info"),
    "status": ("depth/status", "depth/camera_info"),
    "cloud": ("points2",),
    "rectified": tuple(f"rectified/{side}/{kind}" for side in ("left", "right") for kind in ("image", "camera_info")),
    "color": ("rectified/left/image_color", "rectified/left/camera_info"),
    "obstacles": ("obstacles",),
    "clearing": ("clearing",),
    "scan": ("scan",),
}
USUAL_OUTPUTS = ("disparity", "depth", "sigma", "confidence", "status")


@dataclass(frozen=True, kw_only=True)
class Selection(SettingsGroup):
    """Which pairs of a recording are used."""

    start: float = setting(0.0, "Begin this long after the start of the recording.", unit="s", limits=(0, 1e9))
    end: float | None = setting(None, "Stop this long after the start of the recording.", unit="s", limits=(0, 1e9))
    every: int = setting(1, "Use one pair in this many.", limits=(1, 1_000_000))
    frame_rate: float = setting(10.0, "Rate of images and videos that carry no times.", unit="Hz", limits=(1e-3, 1e4))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end is not None and self.end <= self.start:
            raise StereoError(f"end ({self.end:g} s) must be after start ({self.start:g} s)")

    def holds(self, time_s: float) -> bool:
        """Whether a time lies from `start` up to, but not at, `end`."""
        return self.start <= time_s and (self.end is None or time_s < self.end)


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """How to read a recording. What is left empty is found in it."""

    calibration: tuple[Path, ...] = ()
    baseline_m: float | None = None
    cameras: tuple[int, int] | None = None
    topics: tuple[str, ...] = ()
    info_topics: tuple[str, ...] = ()
    input: InputSettings = field(default_factory=InputSettings)
    selection: Selection = field(default_factory=Selection)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One recording to process. `paths` is one path, or the left and the right images or folders."""

    paths: tuple[Path, ...]
    out: Path
    force: bool = False
    source: SourceOptions = field(default_factory=SourceOptions)
    format: str | None = None  # "bag" or "files"; by default a bag for a bag
    outputs: tuple[str, ...] = ()  # keys of OUTPUT_TOPICS, or "all"
    keep_topics: tuple[str, ...] = ()
    namespace: str = ""
    compress: bool = False
    mask: Path | None = None
    settings: Settings = field(default_factory=Settings)
    drift: DriftSettings = field(default_factory=DriftSettings)
    output: OutputSettings = field(default_factory=OutputSettings)
    navigation: NavigationSettings = field(default_factory=NavigationSettings)
