"""The figures that compare one estimate with the truth. Shares are in per cent; NaN means nothing to measure."""

from dataclasses import dataclass

import numpy as np

from ..camera.rig import Rig
from ..recordings.datasets import Sample
from .methods import Estimate

WRONG_PX = 2.0
DEPTH_CAP_M = 80.0
REMOVED_SHARES = np.linspace(0, 0.95, 20)
SIGMA_MULTIPLES = np.linspace(0, 4, 17)


@dataclass(frozen=True)
class Score:
    """Single figures, and curves over REMOVED_SHARES or SIGMA_MULTIPLES, by name."""

    figures: dict[str, float]
    curves: dict[str, np.ndarray]


def score(estimate: Estimate, sample: Sample) -> Score:
    """Score the pixels that both cameras see, within the sample's region if it has one."""
    region = np.isfinite(sample.disparity) if sample.region is None else sample.region
    scored = region & sample.visible
    all_errors = np.abs(estimate.disparity - sample.disparity)
    given = scored & np.isfinite(all_errors)
    errors, truth = all_errors[given], sample.disparity[given]
    figures = {
        "density": _percent(given[scored]),
        "recall": _percent(all_errors[scored] <= WRONG_PX),
        **{f"bad_{limit:g}": _percent(errors > limit) for limit in (0.5, 1, 2, 3)},
        "d1": _percent((errors > 3) & (errors > 0.05 * truth)),
        "epe_px": _mean(errors),
        "published_of_all": _percent(np.isfinite(all_errors[region])),
        "wrong_of_all": _percent(all_errors[region] > WRONG_PX),
        "time_ms": 1e3 * estimate.seconds,
    }
    if sample.rig:
        figures |= _depth_figures(estimate.disparity[given], truth, sample.rig)
    if estimate.too_close is not None:
        figures["too_close"] = _percent(estimate.too_close[scored])
    if estimate.confidence is None or estimate.sigma_d is None or not given.any():
        return Score(figures, {})
    uncertainty = _uncertainty(errors, estimate.confidence[given], estimate.sigma_d[given])
    return Score(figures | uncertainty.figures, uncertainty.curves)


def mean_score(scores: list[Score]) -> Score:
    """The mean over scenes of each figure and curve, leaving out scenes that lack it."""
    figures = {
        name: np.array([each.figures.get(name, np.nan) for each in scores]) for s in scores for name in s.figures
    }
    curves = {name: [each.curves[name] for each in scores if each.curves] for s in scores for name in s.curves}
    return Score(
        {name: _mean(values[np.isfinite(values)]) for name, values in figures.items()},
        {name: np.mean(values, axis=0) for name, values in curves.items()},
    )


def sparsification(losses: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """The mean loss that remains once each of REMOVED_SHARES has been removed, most doubted first.

    Pixels of equal doubt go together, so that their order in the image earns nothing.
    """
    _, group, counts = np.unique(doubt, return_inverse=True, return_counts=True)
    kept = len(losses) * (1 - REMOVED_SHARES)
    return np.interp(kept, np.r_[0, counts.cumsum()], np.r_[0, np.bincount(group, losses).cumsum()]) / kept


def _uncertainty(errors: np.ndarray, confidence: np.ndarray, sigma_d: np.ndarray) -> Score:
    wrong = 100.0 * (errors > WRONG_PX)
    curves = {
        "bad_2_by_confidence": sparsification(wrong, -confidence),
        "bad_2_optimum": sparsification(wrong, wrong),
        "epe_by_sigma": sparsification(errors, sigma_d),
        "epe_optimum": sparsification(errors, errors),
        "coverage": np.array([_percent(errors <= multiple * sigma_d) for multiple in SIGMA_MULTIPLES]),
    }
    tenths = np.minimum(10 * confidence, 9).astype(np.intp)
    figures = {
        "confidence_error": float(np.abs(np.bincount(tenths, 100 * confidence + wrong - 100)).sum() / len(errors)),
        "ause": _mean(curves["bad_2_by_confidence"] - curves["bad_2_optimum"]),
        "in_1_sigma": _percent(errors <= sigma_d),
        "in_3_sigma": _percent(errors <= 3 * sigma_d),
    }
    return Score(figures, curves)


def _depth_figures(disparity: np.ndarray, truth: np.ndarray, rig: Rig) -> dict[str, float]:
    """Depth is capped, since one pixel near infinity would otherwise decide every mean."""
    product = rig.focal_px * rig.baseline_m
    depth, true_depth = (product / np.maximum(d - rig.disparity_offset, 1e-9) for d in (disparity, truth))
    within = true_depth <= DEPTH_CAP_M
    depth, true_depth = np.minimum(depth[within], DEPTH_CAP_M), true_depth[within]
    return {
        "abs_rel": _mean(np.abs(depth - true_depth) / true_depth),
        "rmse_m": _mean((depth - true_depth) ** 2) ** 0.5,
        "log_rmse": _mean(np.log(depth / true_depth) ** 2) ** 0.5,
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean(dtype=float)) if values.size else float("nan")


def _percent(flags: np.ndarray) -> float:
    return 100 * _mean(flags)
