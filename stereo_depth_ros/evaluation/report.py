"""The HTML report of an evaluation, and the picture that sets its methods side by side."""

import numpy as np
from matplotlib.figure import Figure

from ..recordings.page import Html, page, picture, plot, table, tag
from ..recordings.pictures import Panel, colorize, overview, plain, value_limits
from .metrics import REMOVED_SHARES, SIGMA_MULTIPLES, Score
from .scoring import Preview, SceneResult, SetResult
from .tables import COLUMNS, Table, score_table, set_table

_ERROR_LIMITS_PX, _ERROR_COLORS = (0.0, 4.0), "coolwarm"
_STYLE = """
.scroll { overflow-x: auto; white-space: nowrap; margin: .6em 0 }
.scroll th + th, .scroll td + td { text-align: right }
.pairs { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(290px, 100%), 1fr)); gap: .8em }
.pairs img { display: block; width: 100%; margin-bottom: 2px }
summary { cursor: pointer; font-weight: 600; margin: .5em 0 }
"""


def report(results: list[SetResult], other_tables: list[Table]) -> bytes:
    """One page that needs no other file."""
    body = [part for result in results for part in _set_section(result)]
    body += [part for each in other_tables for part in (tag("h2", each.title), _table(each))]
    meanings = table((), [(heading, meaning) for heading, _, meaning in COLUMNS.values()])
    return page("Stereo depth against the truth", *body, tag("h2", "What the columns mean"), meanings, style=_STYLE)


def comparison(scene: SceneResult, preview: Preview) -> Figure:
    """The left image, the truth and every method's disparity, on one scale."""
    limits = _limits(preview)
    panels = [Panel("Left image", preview.left), Panel("Truth", preview.truth, "px", "turbo", limits)]
    for name, disparity in preview.disparities.items():
        title = f"{name}: {_caption(scene.scores[name])}"
        panels.append(Panel(title, disparity, "px", "turbo", limits))
    return overview(panels, scene.name)


def _set_section(result: SetResult) -> list[Html]:
    summary = set_table(result)
    parts = [tag("h2", summary.title), _table(summary)]
    if not result.by_region:
        parts.append(plot(_curves(result.means), "Sparsification curves and sigma coverage"))
    parts.append(plot(_error_key(), "Colour scale of the error pictures"))
    return parts + [_scene_section(scene, opened=scene is result.scenes[0]) for scene in result.scenes]


def _scene_section(scene: SceneResult, opened: bool) -> Html:
    parts = [tag("summary", scene.name), _table(score_table(scene.name, scene.scores))]
    if preview := scene.preview:
        limits = _limits(preview)
        truth = picture(preview.left, "Left image"), picture(colorize(preview.truth, limits), "True disparity")
        columns = [_figure(f"Left image and truth, {limits[0]:.0f} to {limits[1]:.0f} px", *truth)]
        for name, disparity in preview.disparities.items():
            error = colorize(np.abs(disparity - preview.truth), _ERROR_LIMITS_PX, _ERROR_COLORS)
            pair = picture(colorize(disparity, limits), f"Disparity of {name}"), picture(error, f"Error of {name}")
            columns.append(_figure(f"{name}: disparity and error", *pair))
        parts.append(tag("div", *columns, class_="pairs"))
    return tag("details", *parts, **({"open": ""} if opened else {}))


def _curves(means: dict[str, Score]) -> Figure:
    figure = Figure(figsize=(12.8, 3.6), constrained_layout=True)
    wrong, error, coverage = figure.subplots(1, 3)
    removed = 100 * REMOVED_SHARES
    for index, (name, curves) in enumerate((name, each.curves) for name, each in means.items() if each.curves):
        color = f"C{index}"
        for axes, ours, best in (wrong, "bad_2_by_confidence", "bad_2_optimum"), (error, "epe_by_sigma", "epe_optimum"):
            axes.plot(removed, curves[ours], color=color)
            axes.plot(removed, curves[best], color=color, linestyle=":")
        coverage.plot(SIGMA_MULTIPLES, curves["coverage"], color=color, label=plain(name))
    coverage.plot([1, 2, 3], [68.3, 95.4, 99.7], "k+", label="normal errors")
    coverage.legend(loc="lower right")
    wrong.set(title="Sparsification (dotted: optimum)", xlabel="% removed, least confident first", ylabel="bad-2 %")
    error.set(title="Sparsification (dotted: optimum)", xlabel="% removed, largest sigma first", ylabel="EPE px")
    coverage.set(title="Sigma coverage", xlabel="multiple of sigma", ylabel="% of errors within")
    return figure


def _error_key() -> Figure:
    figure = Figure(figsize=(6, 0.7), constrained_layout=True)
    axes = figure.subplots()
    axes.imshow([np.linspace(0, 1, 256)], _ERROR_COLORS, aspect="auto", extent=(*_ERROR_LIMITS_PX, 0, 1))
    axes.set(yticks=[], xlabel="Error in px, in the pictures below. Black: no disparity, or no truth.")
    return figure


def _limits(preview: Preview) -> tuple[float, float]:
    """A margin keeps wrong values visible where the truth is one plane."""
    low, high = value_limits(preview.truth)
    return max(low - 4, 0), high + 4


def _caption(score: Score) -> str:
    return "{density:.0f}% dense, {bad_2:.1f}% bad-2, {time_ms:.0f} ms".format(**score.figures)


def _figure(caption: str, *pictures: Html) -> Html:
    return tag("figure", tag("figcaption", caption), *pictures)


def _table(content: Table) -> Html:
    return tag("div", table(content.header, content.rows), class_="scroll")
