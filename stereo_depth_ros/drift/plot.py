"""The angles and their error bars over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from .report import DRIFTED, DriftReport
from .verdict import Verdict


def plot_angles(times: Sequence[float], reports: Sequence[DriftReport], time_label: str = "time (s)") -> Figure:
    """Pitch, yaw and roll with their 95% intervals. Drifted estimates are red; unused pairs are crosses."""
    figure = Figure(figsize=(9, 6.5), constrained_layout=True)
    panels = figure.subplots(3, 1, sharex=True)
    time = np.array(times, float)
    used = np.array([report.verdict is Verdict.GOOD for report in reports], bool)
    drifted = np.array([report.state == DRIFTED for report in reports], bool)
    for axes, name in zip(panels, ("pitch", "yaw", "roll"), strict=True):
        angle, error = (np.array([getattr(r, f"{name}{end}") for r in reports]) for end in ("_deg", "_error_deg"))
        axes.axhline(0, color="0.6", linewidth=0.8)
        for shown, colour, label in (used & ~drifted, "tab:blue", "estimate"), (used & drifted, "tab:red", "drifted"):
            if shown.any():
                style = {"color": colour, "elinewidth": 0.8, "label": f"{label}, 95% interval"}
                axes.errorbar(time[shown], angle[shown], error[shown], fmt=".", **style)
        if not used.all():
            axes.plot(time[~used], 0 * time[~used], "x", color="0.4", label="pair not used")
        axes.set_ylabel(f"{name} (°)")
        axes.grid(alpha=0.3)
    if len(reports):
        panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=3, frameon=False)
    panels[-1].set_xlabel(time_label)
    return figure
