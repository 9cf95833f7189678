"""The two stages before writing: reading with the drift monitor, and matching."""

from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from ..camera.rig import Rig
from ..depth.frame import DepthFrame
from ..drift.monitor import DriftMonitor
from ..drift.report import DriftReport
from ..drift.verdict import Verdict
from ..drift.widening import widen
from ..errors import StereoError
from ..pipeline import StereoDepth
from .options import Job
from .pictures import read_mask
from .source import UNREADABLE, Carried, Pair, Recording, Skipped

_MOST_BETWEEN_PAIRS = 64


@dataclass(frozen=True, eq=False)
class Step:
    """A pair, and what came before it. Small events travel with it so that they do not fill the queues."""

    before: list[Skipped | Carried]
    pair: Pair | None = None
    drift: DriftReport | None = None  # the latest
    monitored: bool = False  # whether `drift` is from this very pair
    frame: DepthFrame | None = None


def refuse_swapped(pair: Pair, job: Job) -> None:
    """Swapped images still match here and there, and all that depth is wrong. Exchanging them must prove the remedy."""

    def verdict(left: np.ndarray, right: np.ndarray) -> Verdict | None:
        with suppress(StereoError):  # The run names the pair as unreadable.
            return DriftMonitor(pair.rig, job.drift).update(left, right).verdict
        return None

    if verdict(pair.left, pair.right) is Verdict.SWAPPED and verdict(pair.right, pair.left) is Verdict.GOOD:
        remedy = "Leave out" if job.source.input.swap_cameras else "Add"
        raise StereoError(f"the left and the right camera are swapped in {pair.name}. {remedy} --swap-cameras")


def read_steps(recording: Recording, job: Job) -> Generator[Step, None, None]:
    """Decode the pairs and show some to the drift monitor. It goes by stamps, so every run decides the same."""
    before: list[Skipped | Carried] = []
    rig, monitor, report = None, None, None
    with closing(recording.events()) as events:
        for event in events:
            if not isinstance(event, Pair):
                before.append(event)
                if len(before) >= _MOST_BETWEEN_PAIRS:
                    yield Step(before)
                    before = []
                continue
            if monitor is None or event.rig is not rig:
                rig, monitor, report = event.rig, DriftMonitor(event.rig, job.drift), None
            try:
                if monitored := monitor.due(event.stamp_ns):
                    report = monitor.update(event.left, event.right)
            except StereoError as error:
                before.append(Skipped(UNREADABLE, event.name, str(error)))
                continue
            yield Step(before, event, report, monitored)
            before = []
    yield Step(before)


class Matching:
    """The pipeline for the rig in force, made anew when the calibration or its correction changes."""

    def __init__(self, job: Job, rig: Rig) -> None:
        self._job = job
        self._use(rig)
        self._stereo.warm_up()

    def steps(self, steps: Iterable[Step]) -> Generator[Step, None, None]:
        """Give each step its frame."""
        for step in steps:
            try:
                yield replace(step, frame=self._compute(step.pair, step.drift)) if step.pair else step
            except StereoError as error:
                yield Step([*step.before, Skipped(UNREADABLE, step.pair.name if step.pair else "", str(error))])

    def _use(self, rig: Rig) -> None:
        mask = read_mask(self._job.mask, rig.left.size) if self._job.mask else None
        self._stereo, self._rig = StereoDepth(rig, self._job.settings, mask), rig

    def _compute(self, pair: Pair, drift: DriftReport | None) -> DepthFrame:
        rig = drift.active_rig if drift else pair.rig
        if rig is not self._rig:
            self._use(rig)
        frame = self._stereo.compute(pair.left, pair.right)
        if drift is None or drift.known is None:
            return frame
        if not self._job.drift.auto_correct:
            # The disparities are then exactly those of the given calibration: drift widens sigma, but removes none.
            frame = replace(frame, settings=replace(frame.settings, min_confidence=0, max_sigma_z_m=None))
        return widen(frame, drift.known, pair.rig)
