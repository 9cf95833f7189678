"""Settings, each declared once. Flags, ROS parameters, config files and the docs derive from these."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, get_args, get_type_hints

from .errors import StereoError

MAX_DISPARITY_RANGE = 512

_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


@dataclass(frozen=True)
class Declaration:
    """All that is known of one setting. A default of None means that it is automatic or off."""

    name: str
    kind: type
    default: Any
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    step: int | None = None
    choices: tuple[str, ...] = ()

    def checked(self, value: Any) -> Any:
        """Return `value` as this setting's own type, or raise a StereoError that says what is allowed."""
        if value is None and self.default is None:
            return None
        if isinstance(value, PathLike):
            value = fspath(value)
        accepted, described = _KINDS[self.kind]
        if not isinstance(value, accepted) or (isinstance(value, bool) and self.kind is not bool):
            raise StereoError(f"{self.name} must be {described}, not {value!r}")
        if self.choices and value not in self.choices:
            raise StereoError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            allowed = f"{self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
            raise StereoError(f"{self.name} must be from {allowed}, not {value}")
        if self.step and value % self.step:
            raise StereoError(f"{self.name} must be a multiple of {self.step}, not {value}")
        return self.kind(value)


def setting(default: Any, help: str, **details: Any) -> Any:
    """Declare a field of a `SettingsGroup`; `details` are the optional fields of `Declaration`."""
    return field(default=default, metadata={"help": help, **details})


@dataclass(frozen=True)
class SettingsGroup:
    """Base of every frozen dataclass of settings. An instance has passed its declarations' checks."""

    @classmethod
    def declarations(cls) -> Iterator[Declaration]:
        """Yield the settings in the order in which they are written."""
        hints = get_type_hints(cls)
        for item in fields(cls):
            kind = (get_args(hints[item.name]) or (hints[item.name],))[0]
            yield Declaration(item.name, kind, item.default, **item.metadata)

    def __post_init__(self) -> None:
        for declared in self.declarations():
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))


@dataclass(frozen=True, kw_only=True)
class Settings(SettingsGroup):
    """How a pair of images becomes depth."""

    preset: str = setting("balanced", "Trade of speed against detail.", choices=("fast", "balanced", "accurate"))
    disparity_range: int = setting(
        128, "Number of disparities searched.", unit="px", limits=(16, MAX_DISPARITY_RANGE), step=16
    )
    min_disparity: int | None = setting(
        None, "First disparity searched. By default that of a point at infinity.", unit="px", limits=(-2048, 2048)
    )
    min_depth_m: float | None = setting(
        None,
        "Nearest depth to measure. Sets the search range in place of disparity_range.",
        unit="m",
        limits=(1e-3, 1e3),
    )
    max_depth_m: float | None = setting(
        None, "Confident matches beyond this depth become +inf.", unit="m", limits=(1e-3, 1e6)
    )
    max_sigma_z_m: float | None = setting(
        None, "Depth with a larger sigma becomes unknown.", unit="m", limits=(1e-6, 1e6)
    )
    min_confidence: float = setting(
        0.7, "Matches less likely to be right become unknown. 0 keeps every match that has a value.", limits=(0, 1)
    )
    uniqueness_ratio: float = setting(
        0.0, "Margin by which the best cost must beat any other that is not next to it.", unit="%", limits=(0, 100)
    )
    disp12_max_diff: int = setting(
        2, "Largest disagreement between the left and right views. -1 turns the check off.", unit="px", limits=(-1, 512)
    )
    speckle_size: int = setting(
        40, "Islands of disparity up to this area are removed. 0 keeps them.", unit="px", limits=(0, 100_000)
    )
    speckle_range: int = setting(2, "Largest disparity step within one island.", unit="px", limits=(0, 512))
    detect_too_close: bool = setting(True, "Report objects nearer than the search range as -inf.")
    scale: float = setting(1.0, "Size of the rectified images relative to the input.", limits=(0.1, 1))
    threads: int = setting(0, "Threads for matching. 0 uses every core.", limits=(0, 256))
    backend: str = setting(
        "auto", "Where to compute. auto takes a GPU that proves right and faster.", choices=("auto", "cpu", "cuda")
    )
    matcher: str = setting(
        "sgm",
        "Matching method.",
        choices=("sgm", "block", "scanline", "belief_propagation", "graph_cut", "sparse", "onnx"),
    )
    cost: str = setting("census", "Matching cost.", choices=("census", "sad", "ssd", "zncc"))
    window_size: int = setting(7, "Odd side of the cost's window. Census SGM has its own.", unit="px", limits=(3, 21))
    model_file: str | None = setting(None, "ONNX network for the onnx matcher.")
    model_levels: str | None = setting(
        None,
        "Brightness that the network expects: 0 to 255, 0 to 1, or ImageNet's. By default that of its family.",
        choices=("bytes", "unit", "imagenet"),
    )
    temporal_fusion: bool = setting(False, "Filter each pixel's disparity over time.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window_size % 2 == 0:
            raise StereoError(f"window_size must be odd, not {self.window_size}")
        if self.min_depth_m and self.max_depth_m and self.min_depth_m >= self.max_depth_m:
            raise StereoError(f"min_depth_m ({self.min_depth_m}) must be below max_depth_m ({self.max_depth_m})")
