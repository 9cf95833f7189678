"""report.html: frames to step through, and the health of a recording over time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..depth.status import Status
from .charts import WIDTH, Line, chart, x_of
from .history import History, Snapshot
from .page import Html, data_uri, page, table, tag
from .pictures import STATUS_COLORS, colorize, is_wide, status_picture, value_limits, viewable
from .summary import COMPLETE, Summary

NAME = "report.html"

# Each coloured layer of a snapshot: its title, unit and colour map.
_LAYERS = {
    "depth": ("Depth", "m", "turbo_r"),
    "sigma_z": ("Depth sigma", "m", "plasma"),
    "confidence": ("Confidence", "", "viridis"),
}
_STYLE = """
#controls { display: flex; gap: .6em; align-items: center } #slider { flex: 1 } button { padding: .3em 1em }
.grid img { width: 100%; display: block } .grid .bar { height: 12px; margin-top: 4px }
.ends { display: flex; justify-content: space-between; font-size: .85em }
.swatch { display: inline-block; width: .9em; height: .9em; border: 1px solid #444; margin-right: .4em }
#legend td { padding: 0 1em 0 0; border: 0 } #plots { position: relative; cursor: pointer } svg { display: block }
#cursor { position: absolute; top: 0; bottom: 0; border-left: 1px dashed #444; pointer-events: none }
"""
_SCRIPT = """
const element = (id) => document.getElementById(id);
const slider = element("slider");
function show(place) {
  slider.value = place;
  const frame = DATA[slider.value];
  for (const [layer, picture] of Object.entries(frame.pictures)) element(layer).src = picture;
  frame.shares.forEach((share, status) => {
    element(`share-${status}`).textContent = `${(100 * share).toFixed(1)}%`;
    element(`share-${status}`).parentElement.hidden = share === 0;
  });
  element("caption").textContent = frame.caption;
  element("cursor").style.left = `${100 * frame.x}%`;
}
const step = (by) => show(Number(slider.value) + by);
slider.oninput = () => step(0);
element("previous").onclick = () => step(-1);
element("next").onclick = () => step(1);
document.onkeydown = (event) => {
  if (event.target !== slider) step({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0);
};
element("plots").onclick = (event) => {
  const box = element("plots").getBoundingClientRect();
  const distances = DATA.map((frame) => Math.abs(frame.x - (event.clientX - box.left) / box.width));
  show(distances.indexOf(Math.min(...distances)));
};
show(0);
"""


def report(summary: Summary, history: History) -> bytes:
    """The page for a run that wrote at least one pair."""
    columns = {name: np.array(values[: summary.pairs]) for name, values in history.columns.items()}
    snapshots = history.snapshots(summary.pairs)
    limits = {name: _limits([getattr(each, name) for each, _ in snapshots]) for name in ("depth", "sigma_z")}
    limits["confidence"] = (0.0, 1.0)
    span = float(columns["time_s"].min()) - 0.02, float(columns["time_s"].max()) + 0.02
    warnings = [*([summary.headline()] if summary.state != COMPLETE else []), *summary.warnings()]
    body = (
        *(tag("p", text, class_="warning") for text in warnings),
        table((), _facts(summary)),
        tag("h2", "Frames"),
        *_viewer(len(snapshots), summary.pairs, limits),
        tag("h2", "Over time"),
        tag("div", *_charts(columns, span), tag("div", id="cursor"), id="plots"),
        tag(
            "p",
            "The photometric error compares the left image with the right one warped by the disparity, so it needs no "
            "ground truth; it rises with wrong matches, noise and blur. Drift has its 95% intervals shaded.",
        ),
    )
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(lambda shown: _frame(shown[0], shown[1], columns, limits, span), snapshots))
    return page(f"Stereo depth of {summary.name}", *body, style=_STYLE, script=_SCRIPT, data=frames)


def _limits(layers: Sequence[np.ndarray]) -> tuple[float, float]:
    """One scale for all frames, so that a colour keeps its meaning."""
    return value_limits(np.concatenate([layer[::4, ::4].ravel() for layer in layers]))


def _facts(summary: Summary) -> list[tuple[str, str]]:
    camera = summary.cameras[0]
    rig = "{}x{}, focal length {fx:.1f} px, baseline {baseline_m:.4f} m".format(*camera["size"], **camera)
    facts = [
        ("Source", ", ".join(summary.job["paths"])),
        ("Topics", ", ".join(summary.topics)),
        ("Rectified camera", rig + (f" (the first of {len(summary.cameras)})" if summary.cameras[1:] else "")),
        ("Pairs", f"{summary.pairs} processed, {summary.unpaired} images unpaired, {summary.unreadable} unreadable"),
        ("Valid pixels", f"{summary.valid_share:.1%}"),
    ]
    return [fact for fact in facts if fact[1]]


def _viewer(shown: int, pairs: int, limits: dict[str, tuple[float, float]]) -> list[Html]:
    controls = tag(
        "div",
        tag("button", "Previous", id="previous"),
        tag("input", type="range", id="slider", min=0, max=shown - 1, value=0, aria_label="Frame"),
        tag("button", "Next", id="next"),
        id="controls",
    )
    figures = [_figure("image", "Left image, rectified")]
    for name, (title, unit, colormap) in _LAYERS.items():
        spaced = np.geomspace if is_wide(limits[name]) else np.linspace
        ticks = spaced(*limits[name], 5)
        ramp = colorize(np.linspace(0, 1, 256)[None], (0, 1), colormap)
        bar = tag("img", src=data_uri(ramp, lossless=True), alt=f"Colours of {title.lower()}", class_="bar")
        figures.append(
            _figure(name, title, bar, tag("div", *(tag("span", f"{t:.3g} {unit}") for t in ticks), class_="ends"))
        )
    legend = tag("table", *map(_legend_row, Status), id="legend")
    hint = "In depth, black is unknown, magenta too close and white too far."
    if shown < pairs:
        hint += f" Shown are {shown} of the {pairs} pairs: an even spread, and the worst."
    grid = tag("div", *figures, _figure("status", "Why pixels are invalid"), tag("div", legend), class_="grid")
    return [controls, tag("p", id="caption", aria_live="polite"), grid, tag("p", hint)]


def _figure(name: str, title: str, *below: Html) -> Html:
    return tag("figure", tag("figcaption", title), tag("img", id=name, alt=title), *below)


def _legend_row(status: Status) -> Html:
    swatch = tag("span", class_="swatch", style=f"background: {STATUS_COLORS[status]}")
    return tag("tr", tag("td", swatch, status.label), tag("td", id=f"share-{status.value}"))


def _frame(
    snapshot: Snapshot,
    remark: str,
    columns: dict[str, np.ndarray],
    limits: dict[str, tuple[float, float]],
    span: tuple[float, float],
) -> dict[str, Any]:
    time_s, valid, error = (columns[name][snapshot.row] for name in ("time_s", "valid_share", "photometric_error"))
    caption = f"Pair {snapshot.row + 1}, {snapshot.name}, at {time_s:.2f} s: {valid:.1%} valid"
    caption += f", photometric error {error:.1%}" * bool(np.isfinite(error)) + f" ({remark})" * bool(remark)
    pictures = {
        name: data_uri(colorize(getattr(snapshot, name), limits[name], colormap, is_wide(limits[name])))
        for name, (_, _, colormap) in _LAYERS.items()
    }
    pictures["image"] = data_uri(viewable(snapshot.image))
    pictures["status"] = data_uri(status_picture(snapshot.status), lossless=True)
    shares = np.bincount(snapshot.status.ravel(), minlength=len(Status)) / snapshot.status.size
    x = float(x_of(time_s, span)) / WIDTH
    return {"caption": caption, "pictures": pictures, "shares": shares.tolist(), "x": x}


def _charts(columns: dict[str, np.ndarray], span: tuple[float, float]) -> list[Html]:
    times = columns["time_s"]
    angles = [Line(columns[f"{name}_deg"], name, columns[f"{name}_error_deg"]) for name in ("pitch", "yaw", "roll")]
    return [
        chart("Valid pixels (%)", times, span, [Line(100 * columns["valid_share"])], 0, 100),
        chart("Photometric error (%)", times, span, [Line(100 * columns["photometric_error"])], 0, 1),
        chart("Stamp skew, right minus left (ms)", times, span, [Line(columns["skew_ms"])], -0.1, 0.1),
        chart("Drift (°), where pairs allowed an estimate", times, span, angles, -0.05, 0.05),
    ]
