"""Image files, colour maps, and the overview of a frame with colour bars in real units."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..camera.intensity import to_8_bit, to_grey
from ..depth.status import Status
from ..errors import StereoError
from ..messages.pictures import decode_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNKNOWN_COLOR, TOO_CLOSE_COLOR, TOO_FAR_COLOR = "#000000", "#ff00ff", "#ffffff"
# OpenCV has the same maps as Matplotlib, which takes most of a second to import.
_IN_OPENCV = {"turbo": cv2.COLORMAP_TURBO, "plasma": cv2.COLORMAP_PLASMA, "viridis": cv2.COLORMAP_VIRIDIS}
_SHADES = 253  # With those three colours, they fill a byte.
STATUS_COLORS = {
    Status.VALID: "#d9d9d9",
    Status.OUT_OF_VIEW: "#000000",
    Status.OCCLUDED: "#0072b2",
    Status.NO_TEXTURE: "#e69f00",
    Status.AMBIGUOUS: "#009e73",
    Status.SPECKLE: "#f0e442",
    Status.TOO_CLOSE: TOO_CLOSE_COLOR,
    Status.LOW_CONFIDENCE: "#d55e00",
    Status.MASKED: "#666666",
    Status.TOO_FAR: TOO_FAR_COLOR,
    Status.IMPRECISE: "#7b3294",
    Status.AT_INFINITY: "#56b4e9",
}


def read_image(path: str | Path) -> np.ndarray:
    """Read an image as it is stored: grey or BGR(A), in its own bit depth, never turned by its EXIF tag."""
    try:
        return decode_picture(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise StereoError(f"cannot read {path}: {error.strerror}") from error


def read_mask(path: str | Path, size: tuple[int, int]) -> np.ndarray:
    """Read the mask for images of `size`, as `StereoDepth` takes it: 0 where the file is dark."""
    mask = to_grey(read_image(path))
    if mask.shape[::-1] != size:
        sizes = "{}x{}, but the images are {}x{}".format(*mask.shape[::-1], *size)
        raise StereoError(f"the mask {path} is {sizes}: draw it over a left image")
    # Half way, because a JPEG's black is not quite zero and a mask of labels has no value above 1.
    return (mask > mask.max() / 2).astype(np.uint8)


def encode_image(image: np.ndarray, suffix: str = ".png", options: Sequence[int] = ()) -> bytes:
    """Return the contents of an image file. Unlike cv2.imwrite, writing these reports a full disk."""
    return cv2.imencode(suffix, image, list(options))[1].tobytes()


def viewable(image: np.ndarray) -> np.ndarray:
    """Return a camera image of any bit depth as 8-bit BGR."""
    rows = image.reshape(image.shape[0], -1)
    eight_bit = to_8_bit(rows, rows)[0].reshape(*image.shape[:2], -1)
    return cv2.cvtColor(eight_bit, cv2.COLOR_GRAY2BGR if eight_bit.shape[2] == 1 else cv2.COLOR_BGRA2BGR)


def value_limits(values: np.ndarray) -> tuple[float, float]:
    """Return the ends of a colour scale that a few outliers do not stretch."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, (1, 98)) if finite.size else (0.0, 1.0)
    return float(low), float(max(high, low + 1e-3 * abs(low) + 1e-9))


def is_wide(limits: tuple[float, float]) -> bool:
    """Whether a linear scale would give all that is near one colour, as on a road."""
    return 0 < 8 * limits[0] < limits[1]


def colorize(values: np.ndarray, limits: tuple[float, float], colormap: str = "turbo", log: bool = False) -> np.ndarray:
    """Paint values as BGR with a Matplotlib colour map. NaN is black, -inf magenta and +inf white."""
    place = np.fmin(np.fmax(values.astype(np.float32), limits[0]), limits[1])
    place, (low, high) = (np.log(place), map(math.log, limits)) if log else (place, limits)
    index = ((place - low) * ((_SHADES - 1) / (high - low)) + 0.5).astype(np.uint8)
    for offset, special in enumerate((np.isnan(values), values == -np.inf, values == np.inf)):
        np.putmask(index, special, _SHADES + offset)
    return _palette(colormap).take(index, axis=0)


@cache
def _palette(colormap: str) -> np.ndarray:
    name = colormap.removesuffix("_r")
    steps = np.linspace(0, 255, _SHADES).round().astype(np.uint8)[:: 1 if name == colormap else -1]
    if name in _IN_OPENCV:
        shades = cv2.applyColorMap(steps.reshape(-1, 1), _IN_OPENCV[name])[:, 0]
    else:
        from matplotlib import colormaps

        shades = colormaps[name](steps / 255, bytes=True)[:, 2::-1]
    return np.array([*shades, *map(_bgr, (UNKNOWN_COLOR, TOO_CLOSE_COLOR, TOO_FAR_COLOR))], np.uint8)


def status_picture(status: np.ndarray) -> np.ndarray:
    """Paint each pixel as BGR in the colour of its `Status`."""
    return np.array([_bgr(STATUS_COLORS[each]) for each in Status], np.uint8).take(status, axis=0)


def _bgr(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:])[::-1])


@dataclass(frozen=True)
class Panel:
    """One picture of a figure. With a `colormap` it gets a colour bar; without, `values` is a camera image."""

    title: str
    values: np.ndarray
    unit: str = ""
    colormap: str | None = None
    limits: tuple[float, float] | None = None
    legend: Sequence[tuple[str, str]] = ()  # (label, colour)
    log: bool = False


def status_panel(status: np.ndarray) -> Panel:
    """Return the panel that says why pixels have no depth."""
    shares = np.bincount(status.ravel(), minlength=len(Status)) / status.size
    legend = [(f"{each.label} {shares[each]:.1%}", STATUS_COLORS[each]) for each in Status if shares[each]]
    return Panel("Status", status_picture(status), legend=legend)


def frame_panels(
    image: np.ndarray,
    disparity: np.ndarray,
    depth: np.ndarray,
    sigma_z: np.ndarray,
    confidence: np.ndarray,
    status: np.ndarray,
) -> list[Panel]:
    """Return the six usual panels of a frame."""
    return [
        Panel("Left image, rectified", image),
        Panel("Disparity", disparity, "px", "turbo"),
        Panel("Depth", depth, "m", "turbo_r", log=is_wide(value_limits(depth))),
        Panel("Depth sigma", sigma_z, "m", "plasma", log=is_wide(value_limits(sigma_z))),
        Panel("Confidence", confidence, "probability", "viridis", (0.0, 1.0)),
        status_panel(status),
    ]


def overview(panels: Sequence[Panel], title: str = "") -> Figure:
    """Lay out panels of one size in a figure, ready for `savefig`."""
    from matplotlib.figure import Figure

    height, width = panels[0].values.shape[:2]
    aspect = min(max(height / width, 0.15), 2.0)
    columns = min(len(panels), 2 if aspect < 0.5 else 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(16, rows * ((16 / columns - 1.1) * aspect + 0.5) + 0.4), constrained_layout=True)
    for place, panel in enumerate(panels, 1):
        _draw(figure, figure.add_subplot(rows, columns, place), panel)
    figure.suptitle(plain(title))
    return figure


def plain(text: str) -> str:
    """Return users' text so that Matplotlib does not read it as mathematics."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def _draw(figure: Figure, axes: Axes, panel: Panel) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LogNorm, Normalize
    from matplotlib.patches import Patch
    from matplotlib.ticker import LogLocator

    if panel.colormap:
        limits = panel.limits or value_limits(panel.values)
        picture = colorize(panel.values, limits, panel.colormap, panel.log)
        bar = axes.inset_axes((1.02, 0.0, 0.035, 1.0))
        scale = ScalarMappable((LogNorm if panel.log else Normalize)(*limits), panel.colormap)
        ticks = LogLocator(subs=(1, 2, 5)) if panel.log else None
        figure.colorbar(scale, cax=bar, label=panel.unit, ticks=ticks, format="%g").minorticks_off()
    else:
        picture = viewable(panel.values)
    axes.imshow(picture[..., ::-1])
    axes.set(title=plain(panel.title), xticks=[], yticks=[])
    if panel.legend:
        patches = [Patch(facecolor=color, edgecolor="black", label=label) for label, color in panel.legend]
        axes.legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7, frameon=False, handlelength=1)
