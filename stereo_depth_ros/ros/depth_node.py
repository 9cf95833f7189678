"""stereo_depth_node: stereo pairs in, depth out."""

import logging
import sys
import time
from typing import Any

from rclpy.node import Node

from ..depth.frame import DepthFrame
from ..drift.monitor import DriftMonitor
from ..drift.settings import DriftSettings
from ..drift.verdict import Verdict
from ..drift.widening import widen
from ..messages.cloud import load_kernels
from ..messages.outputs import Result
from ..messages.settings import InputSettings, OutputSettings
from ..navigation import survey
from ..navigation.scan import NO_SCAN
from ..navigation.settings import NavigationSettings
from ..recordings.source import are_identical
from ..settings import Settings
from .capture import Capture, Views
from .corrections import Corrections
from .diagnostics import Diagnostics, Health
from .engine import Engine
from .launching import DEPTH_GROUPS
from .outlets import Outlets, Transforms
from .parameters import Groups, Parameters, declare_inapplicable
from .quality import Quality
from .running import every, run_node
from .settings import SourceSettings
from .source import StereoSource
from .watchdog import input_problems, input_values
from .worker import COMPILING, SkippedError, Worker

log = logging.getLogger("stereo_depth_ros")

NO_SUBSCRIBER = "no subscriber"
IDENTICAL = "identical images"

_IDLE_CHECK_S = 1.0
_SLOW_S = 2.0
_NAP_S = 0.1
_PAIRS_A_NAP = 7


class StereoDepthNode(Node):
    """The executor's thread only pairs messages. A worker decodes, matches and publishes the newest pair."""

    def __init__(self, **node_options: Any) -> None:
        super().__init__("stereo_depth_node", **node_options)
        self.settings = Parameters(self, DEPTH_GROUPS, self._reconfigure)
        declare_inapplicable(self)
        self.engine = Engine(self.settings[Settings])
        self._source = StereoSource(self, self.settings[InputSettings], self.settings[SourceSettings], self._offer)
        self._outlets = Outlets(self)
        self._transforms = Transforms(self)
        self._corrections = Corrections(self)
        self._quality = Quality()
        self._offered_s = -_IDLE_CHECK_S
        self._worker: Worker[Capture] = Worker(self._process, self._warm_up)
        Diagnostics(self, "depth", self._health)
        every(self, 1.1 * _NAP_S, self._nap)

    def destroy_node(self) -> None:
        """Stop the worker before its publishers go."""
        self._worker.stop()
        super().destroy_node()

    def compute(self, views: Views) -> DepthFrame:
        """Depth from a pair, with drift corrected or, if it is not, reflected in sigma and confidence."""
        rig = self._corrections.rig_for(views.rig, self.settings[DriftSettings].auto_correct)
        frame = self.engine.stereo(rig, views.mask).compute(views.left, views.right)
        return widen(frame, self._corrections.known, views.rig)

    def _warm_up(self) -> None:
        self.engine.warm_up()
        load_kernels()
        survey.warm_up()
        DriftMonitor.warm_up()  # Its kernels recognise bad pairs.
        log.info("Ready")

    def _reconfigure(self, proposed: Groups) -> None:
        self._source.check(proposed[SourceSettings])  # First, so that a refusal leaves the engine as it is.
        if proposed[Settings] != self.settings[Settings]:
            self.engine.propose(proposed[Settings])
        self._source.configure(proposed[InputSettings], proposed[SourceSettings])

    def _wanted(self) -> list[str]:
        # A rectified image that is remapped onto the input's topic would come back in, for ever.
        return self._outlets.wanted(but=[topic.name for topic in self._source.images])

    def _nap(self) -> None:
        """With no subscriber, let a few pairs collect in DDS: waking for each message costs more than reading it."""
        if 0 < self._source.images[0].count_since(1.0) * _NAP_S < _PAIRS_A_NAP and not self._wanted():
            time.sleep(_NAP_S)
            self._source.take_waiting(_PAIRS_A_NAP)

    def _offer(self, capture: Capture) -> None:
        # With no subscriber one pair a second is still read, so that faults and new calibrations are noticed.
        if self._wanted() or time.monotonic() - self._offered_s > _IDLE_CHECK_S:
            self._offered_s = time.monotonic()
            self._worker.offer(capture)
        else:
            self._worker.drop(NO_SUBSCRIBER)

    def _process(self, capture: Capture) -> str | None:
        views, groups = capture.decode(), self.settings.groups
        if are_identical(views.left, views.right):
            raise SkippedError(IDENTICAL, Verdict.IDENTICAL.message)
        self._transforms.update(views.rig, capture.frame_id, groups[NavigationSettings])
        topics = self._wanted()
        if not topics:
            self.engine.stereo(self._corrections.rig_for(views.rig, groups[DriftSettings].auto_correct), views.mask)
            return NO_SUBSCRIBER
        result = Result(
            self.compute(views),
            capture.stamp_ns,
            capture.frame_id,
            groups[OutputSettings],
            groups[NavigationSettings],
            inputs=(views.left, views.right),
        )
        self._outlets.publish(result, topics)
        self._quality.record(result, capture.arrival_s)
        return None

    def _health(self) -> Health:
        topics = self._wanted()
        figures, warnings = self._quality.report()
        errors, input_warnings = input_problems(self._source, self._worker.ready_s)
        (warnings if figures["output rate (Hz)"] else errors).extend(self._worker.problems())
        warnings += input_warnings + self._outlets.problems()
        if self._worker.preparing or self.engine.compiling:
            warnings.append(COMPILING)
        if (busy_s := time.monotonic() - self._worker.busy_since_s) > _SLOW_S:
            warnings.append(
                f"one pair has taken {busy_s:.0f} s so far: lower scale or disparity_range, or use a faster matcher"
            )
        if "scan" in topics and not self.settings[NavigationSettings].mounted:
            warnings.append(NO_SCAN)
        stereo = self.engine.current
        if stereo and stereo.gpu_failure:
            warnings.append(stereo.gpu_failure)
        values = {
            **figures,
            **input_values(self._source),
            "pairs published": self._worker.done,
            **self._worker.drop_values(),
            "backend": stereo.backend if stereo else "",
            "subscribed outputs": " ".join(topics),
            "drift corrected": self._corrections.corrected,
        }
        if not topics:
            summary = "idle: no output has a subscriber, so nothing is computed"
        else:
            summary = "publishing depth" if figures["output rate (Hz)"] else "waiting for a pair"
        return Health(summary, errors, warnings, values)


def main() -> None:
    """The stereo_depth_node executable."""
    sys.exit(run_node(StereoDepthNode))


if __name__ == "__main__":
    main()
