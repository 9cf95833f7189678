"""Watching a rig's calibration, pair by pair."""

import math
from dataclasses import replace

import numpy as np

from ..camera.rig import Rig
from . import kernels
from .correction import Corrector, determined
from .doubt import Doubt
from .estimate import Estimate
from .model import NO_DRIFT, YAW
from .pacing import Pacer
from .pairs import Examiner, Finding
from .report import DRIFTED, OK, UNKNOWN, DriftReport, estimate_figures, residual_figures
from .residuals import Residuals
from .settings import DriftSettings
from .tracking import CONFIRMING_PAIRS, Track
from .verdict import Verdict

CELLS = 300
# After this many unusable pairs in a row, nobody can say that the rig is still sound.
BLIND_PAIRS = 5

_RECOVERED_SHARE = 0.7  # of the tolerances: the hysteresis
# Widths of the intervals, in tolerances, within which a rig becomes ok, and stays so.
_SHARP_ENOUGH, _STILL_SHARP_ENOUGH = 2.0, 3.0


class DriftMonitor:
    """Estimates how far a rig has moved from the calibration that it was given. Not thread-safe.

    `finding` is what the latest pair showed, for `picture.draw_residuals`. `settings` may be replaced while running.
    """

    def __init__(self, rig: Rig, settings: DriftSettings | None = None) -> None:
        self.rig, self.settings = rig, settings or DriftSettings()
        self._examiner = Examiner(rig, CELLS)
        self.view = self._examiner.view
        self._pacer = Pacer()
        self.reset()

    def reset(self) -> None:
        """Forget every pair, and withdraw the correction."""
        self._track, self._doubt, self._corrector = Track(), Doubt(self.view), Corrector(self.view)
        self._count = self._blind = 0
        self.finding: Finding | None = None
        self.report = self._nothing_known(Verdict.FEATURELESS)

    @staticmethod
    def warm_up() -> None:
        """Compile or load the kernels, which the first update would otherwise do."""
        image = np.zeros((32, 32), np.float32)
        kernels.search(image, image, image, np.zeros((0, 2), np.int64), np.zeros(3, np.int64))
        detail = kernels.detail(image.astype(np.uint8))
        kernels.align(detail, detail, np.zeros((0, 4)), 1.0)

    def due(self, stamp_ns: int) -> bool:
        """Whether to monitor the pair with this stamp, so as to keep to `drift_rate_hz`. True takes the slot."""
        return self._pacer.due(stamp_ns, self.settings.drift_rate_hz)

    def update(self, left: np.ndarray, right: np.ndarray) -> DriftReport:
        """Take in a pair as the cameras gave it."""
        expected = NO_DRIFT if self._track.estimate is None else self._track.estimate.drift
        self.finding = self._examiner.examine(left, right, expected)
        self._count += 1
        pair = self.finding.residuals
        if self.finding.verdict is Verdict.DIFFERENT_MOMENTS:
            self._track.contradict()
        verdict = self.finding.verdict if pair is None else self._track.add(self._count, pair)
        self._blind = 0 if verdict is Verdict.GOOD else self._blind + 1
        if pair is not None and self._track.estimate is not None and verdict is Verdict.GOOD:
            self.report = self._assess(pair, self._track.estimate)
        elif self._track.estimate is None:
            self.report, self._doubt = self._nothing_known(verdict), Doubt(self.view)
        else:  # a known drift does not go away in the dark
            lapsed = self._blind >= BLIND_PAIRS and not (self.report.state == DRIFTED and self._track.confirmed)
            self.report = replace(self.report, verdict=verdict, state=UNKNOWN if lapsed else self.report.state)
        if self.report.corrected and not self.settings.auto_correct:
            self._corrector.withdraw()
            self.report = replace(self.report, active_rig=self.rig, uncorrected=self.report.state == DRIFTED)
        return self.report

    def _nothing_known(self, verdict: Verdict) -> DriftReport:
        return DriftReport(state=UNKNOWN, verdict=verdict, given_rig=self.rig, active_rig=self.rig)

    def _assess(self, pair: Residuals, estimate: Estimate) -> DriftReport:
        form = self.view.vertical_form(np.concatenate([p.parallax for p in self._track.pairs.values()]))
        state = self._state(*self._in_tolerances(estimate, form))
        doubtful = self._doubt.yaw(self._track, estimate, state == OK, math.radians(self.settings.yaw_tolerance_deg))
        correctable = replace(estimate, drift=estimate.drift - doubtful * np.eye(6)[YAW]).with_lean_as_pitch(form)
        wanted = determined(self.view, correctable, self.settings)
        if state == OK:
            self._corrector.withdraw()
        elif self.settings.auto_correct and (state == DRIFTED or self.report.corrected):
            self._corrector.consider(pair, wanted, correctable)
        active = self._corrector.drift

        def exceeds(correction: np.ndarray) -> bool:
            size, error = self._in_tolerances(replace(estimate, drift=estimate.drift - correction), form)
            return not correction.any() or bool((size - error > 1).any())

        return DriftReport(
            state=state,
            verdict=Verdict.GOOD,
            given_rig=self.rig,
            correction=tuple(wanted.tolist()),
            active_rig=self._corrector.rig,
            pairs=len(self._track.pairs),
            doubtful_yaw_deg=math.degrees(doubtful),
            uncorrected=state == DRIFTED and exceeds(active),
            uncorrectable=state == DRIFTED and exceeds(wanted),
            **estimate_figures(self.view, estimate, form),
            **residual_figures(self.view, pair, active),
        )

    def _in_tolerances(self, estimate: Estimate, form: np.ndarray) -> np.ndarray:
        """The vertical error and the yaw, then the half-widths of their intervals, as multiples of their tolerances."""
        figures = np.array([estimate.rms(form), np.degrees([abs(estimate.drift[YAW]), estimate.error[YAW]])])
        return figures.T / (self.settings.vertical_tolerance_px, self.settings.yaw_tolerance_deg)

    def _state(self, size: np.ndarray, error: np.ndarray) -> str:
        # Hysteresis must not preserve what the first pair or two said.
        before = self.report.state if self._track.history > CONFIRMING_PAIRS else UNKNOWN
        if (size - error > 1).any() or (before == DRIFTED and (size > _RECOVERED_SHARE).any()):
            return DRIFTED
        return OK if (error < (_STILL_SHARP_ENOUGH if before == OK else _SHARP_ENOUGH)).all() else UNKNOWN
