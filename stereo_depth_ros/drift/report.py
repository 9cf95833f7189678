"""What the monitor knows after a pair, as figures and in words."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from ..camera.rig import Rig
from .correction import corrected
from .estimate import LEAN_SIGMA_RAD, Estimate
from .model import LEAN_Y, NO_DRIFT, PITCH, SCALE, View, horizontal_slopes
from .residuals import Residuals, median
from .verdict import Verdict
from .widening import REPORT_VERSION, KnownDrift, fingerprint

UNKNOWN, OK, DRIFTED = "unknown", "ok", "drifted"
DEPTHS_M = 1, 2, 5, 10


@dataclass(frozen=True, kw_only=True)
class DriftReport:
    """Figures are relative to the given calibration, and NaN while unknown. An `_error` is a 95% half-width."""

    state: str
    verdict: Verdict
    given_rig: Rig = field(repr=False)
    active_rig: Rig = field(repr=False)  # the one to compute depth with: a correction that has proved itself
    correction: tuple[float, ...] = field(default=(0.0,) * 6, repr=False)  # the determined drift, as in model.py
    pairs: int = 0
    matches: int = 0
    pitch_deg: float = math.nan
    pitch_error_deg: float = math.nan
    yaw_deg: float = math.nan
    yaw_error_deg: float = math.nan
    doubtful_yaw_deg: float = 0.0  # the part of the yaw that is not corrected: see doubt.py
    roll_deg: float = math.nan
    roll_error_deg: float = math.nan
    focal_scale: float = math.nan
    focal_scale_error: float = math.nan
    baseline_across_deg: float = math.nan
    baseline_across_error_deg: float = math.nan
    baseline_forward_deg: float = math.nan
    baseline_forward_error_deg: float = math.nan
    # The vertical error from the baseline's lean: the turn that mimics it best in this scene, and the RMS of the rest.
    baseline_as_turn_deg: float = math.nan
    baseline_vertical_px: float = math.nan
    vertical_px: float = math.nan
    vertical_error_px: float = math.nan
    residual_median_px: float = math.nan
    residual_rms_px: float = math.nan
    active_residual_rms_px: float = math.nan
    depth_error_m: dict[int, float] = field(default_factory=lambda: dict.fromkeys(DEPTHS_M, math.nan))
    # Whether a tolerance is exceeded even with `active_rig`, and whether it would be even with `corrected_rig`.
    uncorrected: bool = False
    uncorrectable: bool = False

    @cached_property
    def corrected_rig(self) -> Rig:
        """The best calibration known now; the given one if the data determine no correction."""
        return corrected(self.given_rig, np.array(self.correction))

    @property
    def corrected(self) -> bool:
        """Whether a correction is in force."""
        return self.active_rig is not self.given_rig

    @cached_property
    def known(self) -> KnownDrift | None:
        """What `widen` needs. It goes by way of the text, so that offline runs and nodes agree exactly."""
        return KnownDrift.from_values(self.values())

    @property
    def finding(self) -> str:
        """What is known of the calibration, after what is amiss with this pair."""
        about_pair = "" if self.verdict is Verdict.GOOD else self.verdict.message
        if self.state == UNKNOWN:
            return about_pair or "Too little coverage to judge yet. Move the rig, with texture out to the corners."
        if self.state == OK:
            return f"{about_pair} The calibration holds.".strip()
        error = self.depth_error_m[5]
        cost = f"off by {error:.2f} m" if error < math.inf else "lost altogether"
        limit = " The correction cannot undo all of it: recalibrate." if self.uncorrectable else ""
        if self.uncorrectable and (doubtful := round(abs(self.doubtful_yaw_deg), 2)):
            limit += (
                f" Of the turn, {doubtful} deg is not corrected, since it may be a flaw of the calibration itself "
                "that leaves depth intact."
            )
        return (
            f"{about_pair} The calibration has drifted by {self.pitch_deg:+.3f} deg of pitch, {self.yaw_deg:+.3f} of "
            f"yaw and {self.roll_deg:+.3f} of roll, which leaves depth at 5 m {cost}.{limit}"
        ).strip()

    @property
    def summary(self) -> str:
        """The finding, and the remedy for a rig in service."""
        if self.state != DRIFTED or self.uncorrectable:
            return self.finding
        if self.uncorrected:
            return f"{self.finding} It is not corrected: check the mount, then save the correction or recalibrate."
        return f"{self.finding} It is corrected while running: check the mount, and save the correction to keep it."

    def figures(self) -> dict[str, Any]:
        """Everything but the rigs, flat."""
        plain = {f.name: getattr(self, f.name) for f in fields(self) if f.repr and f.name != "depth_error_m"}
        depths = {f"depth_error_at_{depth}_m": error for depth, error in self.depth_error_m.items()}
        return plain | depths | {"corrected": self.corrected}

    def values(self) -> dict[str, str]:
        """The figures as text, for diagnostics and `KnownDrift.from_values`."""
        text = {k: f"{v:.6g}" if isinstance(v, float) else str(v).lower() for k, v in self.figures().items()}
        return text | {"calibration": fingerprint(self.given_rig), "version": REPORT_VERSION}


def estimate_figures(view: View, estimate: Estimate, form: np.ndarray) -> dict[str, Any]:
    """The report's fields that come from the estimate. `form` is `View.vertical_form` for the recent scene."""
    drift, error = estimate.drift, estimate.error
    figures: dict[str, Any] = {"focal_scale": float(drift[SCALE]), "focal_scale_error": float(error[SCALE])}
    angles = [*zip(("pitch", "yaw", "roll"), view.rotation(drift), abs(view.rotation(error)), strict=True)]
    # A lean whose interval is not well inside the prior's has not been measured.
    leans = zip(("baseline_across", "baseline_forward"), drift[LEAN_Y:], error[LEAN_Y:], strict=True)
    for name, angle, half_width in angles + [lean for lean in leans if lean[2] < LEAN_SIGMA_RAD]:
        figures |= {f"{name}_deg": math.degrees(angle), f"{name}_error_deg": math.degrees(half_width)}
    figures["vertical_px"], figures["vertical_error_px"] = estimate.rms(form)
    rest = drift - estimate.with_lean_as_pitch(form).drift
    rest[LEAN_Y:] = drift[LEAN_Y:]
    figures["baseline_as_turn_deg"] = -math.degrees(rest[PITCH])
    figures["baseline_vertical_px"] = abs(float(rest @ form @ rest)) ** 0.5
    return figures | {"depth_error_m": _depth_errors(view, drift)}


def residual_figures(view: View, pair: Residuals, active: np.ndarray) -> dict[str, Any]:
    """The report's fields that come from the latest pair's matches."""
    given = view.residuals(pair.pixels, NO_DRIFT)[0]
    left_over = view.residuals(pair.pixels, active)[0] if active.any() else given
    return {
        "matches": len(given),
        "residual_median_px": median(given),
        "residual_rms_px": float(given @ given / len(given)) ** 0.5,
        "active_residual_rms_px": float(left_over @ left_over / len(given)) ** 0.5,
    }


def _depth_errors(view: View, drift: np.ndarray) -> dict[int, float]:
    """The median over the image of how far a point at each depth seems to move. inf: beyond infinity."""
    shift = horizontal_slopes(*view.probes) @ drift[:LEAN_Y] / view.rig.baseline_m
    depths = np.array(DEPTHS_M, float)[:, None]
    with np.errstate(divide="ignore"):
        errors = abs(1 / np.maximum(1 / depths - shift, 0) - depths)
    return {depth: median(row) for depth, row in zip(DEPTHS_M, errors, strict=True)}
