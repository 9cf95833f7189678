"""Corrected calibrations, and the decision to use one. Only the right camera's R and focal lengths ever change."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from ..camera.rig import Camera, Rig
from .estimate import SIGMAS_95, Estimate
from .model import LEAN_Y, NO_DRIFT, SCALE, YAW, View
from .residuals import Residuals
from .settings import DriftSettings

TRIAL_PAIRS = 3

_LEAST_REFINEMENT_PX = 0.015


def corrected(rig: Rig, drift: np.ndarray) -> Rig:
    """The rig whose rectification undoes a drift's rotation and scale."""
    if not drift[:LEAN_Y].any():
        return rig
    turn = cv2.Rodrigues(np.array(View(rig).rotation(drift)))[0]
    k = rig.right.k.copy()
    k[:2, :2] *= 1 + drift[SCALE] / _zoom_gain(rig)
    return Rig(rig.left, replace(rig.right, r=turn.T @ rig.right.r, k=k))


def correction_between(given: Rig, right: Camera) -> np.ndarray:
    """The drift that `right` undoes: the inverse of `corrected`."""
    turn = cv2.Rodrigues(given.right.r @ np.linalg.inv(right.r))[0].ravel()
    zoom = right.k[0, 0] / given.right.k[0, 0] - 1
    return np.array([*View(given).rotation(turn), zoom * _zoom_gain(given) if zoom else 0, 0, 0])


def with_correction(given: Rig, right: Camera) -> Rig | None:
    """`given` with a corrected right camera, or None if that camera was derived from another calibration."""
    k = right.k.copy()
    k[:2, :2] = given.right.k[:2, :2]
    return Rig(given.left, right) if replace(right, r=given.right.r, k=k) == given.right else None


@lru_cache(maxsize=4)
def _zoom_gain(rig: Rig) -> float:
    """The scale that the rectified image shows for a unit change of focal length. Barrel distortion magnifies it."""
    view, lens, step = View(rig), rig.right, 1e-3
    across = 0 if rig.vertical else 1
    rays = np.ones((96, 3))
    rays[:, [1 - across, across]] = view.grid(12, 8).T
    pixels = lens.project(rays @ lens.r)
    before, after = (lens.unproject(p) @ lens.r.T for p in (pixels, pixels + step * (pixels - lens.k[:2, 2])))
    before, after = before[:, across] / before[:, 2], after[:, across] / after[:, 2]
    return float((after - before) @ before / (before @ before) / step)


def determined(view: View, estimate: Estimate, settings: DriftSettings) -> np.ndarray:
    """The estimate, with zero for each parameter that the data leave open, and for the baseline's lean."""
    size, error = abs(estimate.drift), estimate.error
    yaw_tolerance = np.radians(settings.yaw_tolerance_deg)
    known = (size > 1.5 * error) & (error < np.maximum(yaw_tolerance, size / 3))
    # An imperfect lens model mimics a little yaw and scale, and to correct those would falsify depth.
    known[YAW] &= size[YAW] > yaw_tolerance / 2
    known[SCALE] &= size[SCALE] * view.turn_form[SCALE, SCALE] ** 0.5 > settings.vertical_tolerance_px / 2
    known[LEAN_Y:] = False
    return np.where(known, estimate.drift, 0.0)


class Corrector:
    """Holds the correction in force. Another replaces it only by doing better on pairs that came after it was made."""

    _proposal: np.ndarray | None
    _gains: list[float]

    def __init__(self, view: View) -> None:
        self._view = view
        self.withdraw()

    def withdraw(self) -> None:
        """Go back to the given calibration."""
        self._adopt(NO_DRIFT)

    def consider(self, pair: Residuals, wanted: np.ndarray, estimate: Estimate) -> None:
        """Try the pending proposal on a new pair; then, if none is pending, propose `wanted` where it is news."""
        # A proposal lapses when the data no longer determine one of its parameters.
        if self._proposal is not None and wanted[self._proposal != 0].all():
            self._gains.append(pair.cost(self._view, self.drift) - pair.cost(self._view, self._proposal))
            if len(self._gains) < TRIAL_PAIRS:
                return
            if min(np.mean(self._gains), np.median(self._gains)) > 0:
                self._adopt(self._proposal)
        form = np.pad(self._view.turn_form + self._view.horizontal_form, (0, 2))
        change = wanted - self.drift
        noise_px = estimate.rms(form * np.outer(change != 0, change != 0))[1] / SIGMAS_95
        news = (change @ form @ change) ** 0.5 > max(noise_px, _LEAST_REFINEMENT_PX)
        self._proposal, self._gains = wanted if news else None, []

    def _adopt(self, drift: np.ndarray) -> None:
        self.drift, self.rig = drift, corrected(self._view.rig, drift)
        self._proposal, self._gains = None, []
