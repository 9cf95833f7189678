"""Line charts over time, as inline SVG. Matplotlib would take as long as a hundred pairs do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .page import Html, tag

WIDTH, _HEIGHT = 1200, 170
LEFT, RIGHT, _TOP, _BOTTOM = 70, 1170, 26, 148
_COLORS = "#0072b2", "#d55e00", "#009e73"


@dataclass(frozen=True)
class Line:
    """Values over the chart's times. NaN is left out, and `errors` shade a band."""

    values: np.ndarray
    label: str = ""
    errors: np.ndarray | None = None


def chart(title: str, times_s: np.ndarray, span_s: tuple[float, float], lines: Sequence[Line], *within: float) -> Html:
    """A chart whose axis covers the lines and the values `within`."""
    shown = np.concatenate([within, *(line.values + sign * _errors(line) for line in lines for sign in (-1, 1))])
    shown = shown[np.isfinite(shown)]
    ticks = _ticks(shown.min(), shown.max(), 4)
    parts = [tag("text", title, x=LEFT, y=16, font_weight="bold")]
    for tick, y in zip(ticks, np.linspace(_BOTTOM, _TOP, len(ticks)), strict=True):
        parts.append(tag("path", d=f"M{LEFT} {y:.1f}H{RIGHT}", stroke="#ddd"))
        parts.append(tag("text", f"{tick:g}", x=LEFT - 6, y=f"{y + 4:.1f}", text_anchor="end"))
    for tick in _ticks(*span_s, 10):
        if span_s[0] <= tick <= span_s[1]:
            parts.append(tag("text", f"{tick:g} s", x=f"{x_of(tick, span_s):.1f}", y=_HEIGHT - 6, text_anchor="middle"))
    for place, (line, color) in enumerate(zip(lines, _COLORS, strict=False)):
        known = np.isfinite(line.values)
        x, values, errors = x_of(times_s[known], span_s), line.values[known], _errors(line)[known]
        low, middle, high = (np.interp(values + s * errors, ticks[[0, -1]], (_BOTTOM, _TOP)) for s in (-1, 0, 1))
        if line.errors is not None:
            outline = [*_points(x, low), *reversed(_points(x, high))]
            parts.append(tag("polygon", points=" ".join(outline), fill=color, opacity=0.15))
        points = _points(x, middle)
        parts.append(tag("polyline", points=" ".join(points), fill="none", stroke=color, stroke_width=1.5))
        if len(points) < 100:
            dots = "".join(f"M{point}h0" for point in points)
            parts.append(tag("path", d=dots, stroke=color, stroke_width=5, stroke_linecap="round"))
        parts.append(tag("text", line.label, x=RIGHT - 60 * (len(lines) - place), y=16, fill=color))
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {_HEIGHT}", role="img", aria_label=title, font_size=13)


def x_of(time_s: float | np.ndarray, span_s: tuple[float, float]) -> np.ndarray:
    """Where a time lies across a chart."""
    return np.asarray(np.interp(time_s, span_s, (LEFT, RIGHT)))


def _errors(line: Line) -> np.ndarray:
    return np.zeros_like(line.values) if line.errors is None else np.nan_to_num(line.errors, posinf=0)


def _ticks(low: float, high: float, most_steps: int) -> np.ndarray:
    """Round numbers from at or below `low` to at or above `high`."""
    rough = (high - low) / most_steps
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= rough)
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


def _points(x: np.ndarray, y: np.ndarray) -> list[str]:
    """At most two points a pixel: its lowest and its highest, so that one bad frame in a million still shows."""
    if len(x) > 2 * WIDTH:
        starts = np.flatnonzero(np.diff(x.round(), prepend=-1))
        extremes = [extreme.reduceat(y, starts) for extreme in (np.minimum, np.maximum)]
        x, y = x[starts].repeat(2), np.column_stack(extremes).ravel()
    return [f"{across:.1f},{down:.1f}" for across, down in zip(x.tolist(), y.tolist(), strict=True)]
