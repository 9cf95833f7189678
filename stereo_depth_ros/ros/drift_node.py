"""drift_monitor_node: stereo pairs in; the drift, a picture of it and the corrected calibration out."""

import logging
import math
import sys
import threading
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from ..drift.monitor import DriftMonitor
from ..drift.pacing import Pacer
from ..drift.picture import draw_residuals
from ..drift.report import OK, DriftReport
from ..drift.settings import DriftSettings
from ..errors import StereoError
from ..messages.camera_info import camera_info_fields
from ..messages.header import Fields, header_fields
from ..messages.images import image_fields
from ..messages.settings import InputSettings
from .capture import Calibration, Capture
from .convert import to_message
from .diagnostics import Diagnostics, Health, status_array
from .drift_saving import save_correction
from .launching import DRIFT_GROUPS
from .parameters import Groups, Parameters
from .running import run_node
from .settings import SourceSettings
from .source import StereoSource
from .topic import LATCHED, mute_qos_events
from .watchdog import input_problems, input_values
from .worker import COMPILING, Worker

log = logging.getLogger("stereo_depth_ros")

NOT_DUE = "beyond drift_rate_hz"

_TITLE = "calibration drift"


class DriftMonitorNode(Node):
    """The executor's thread picks a few pairs a second. A worker decodes and measures them."""

    def __init__(self, **node_options: Any) -> None:
        super().__init__("drift_monitor_node", **node_options)
        self.settings = Parameters(self, DRIFT_GROUPS, self._reconfigure)
        self._source = StereoSource(self, self.settings[InputSettings], self.settings[SourceSettings], self._offer)
        self._cameras = self.create_publisher(CameraInfo, "drift/right/camera_info", LATCHED)
        self._reports = self.create_publisher(DiagnosticArray, "drift/report", LATCHED)
        self._pictures = self.create_publisher(Image, "drift/image", 1)
        for publisher in self._cameras, self._reports, self._pictures:
            mute_qos_events(self, publisher)
        self.create_service(Trigger, "drift/reset", self._reset)
        self.create_service(Trigger, "drift/save", self._save)
        self._pacer = Pacer()
        self._offered: tuple[Calibration | None, float] = None, -math.inf
        self._lock = threading.Lock()  # of the monitor, and of the order in which its results are published
        self._monitor: DriftMonitor | None = None
        self._latest: tuple[DriftReport, Capture] | None = None
        self._worker: Worker[Capture] = Worker(self._process, DriftMonitor.warm_up)
        Diagnostics(self, _TITLE, self._health)

    def destroy_node(self) -> None:
        """Stop the worker before its publishers go."""
        self._worker.stop()
        super().destroy_node()

    def _reconfigure(self, proposed: Groups) -> None:
        self._source.configure(proposed[InputSettings], proposed[SourceSettings])

    def _offer(self, capture: Capture) -> None:
        rate_hz, (calibration, offered_s) = self.settings[DriftSettings].drift_rate_hz, self._offered
        # Some drivers leave every stamp at zero. And a new calibration must end the old correction at once.
        overdue = time.monotonic() - offered_s > 2 / rate_hz or capture.calibration is not calibration
        if self._pacer.due(capture.stamp_ns, rate_hz) or overdue:
            self._offered = capture.calibration, time.monotonic()
            self._worker.offer(capture)
        else:
            self._worker.drop(NOT_DUE)

    def _process(self, capture: Capture) -> None:
        views = capture.decode()
        with self._lock:
            if self._monitor is None or views.rig != self._monitor.rig:
                if self._monitor is not None:
                    log.info("The calibration changed, so the drift estimate starts afresh")
                self._monitor = DriftMonitor(views.rig)
            monitor = self._monitor
            monitor.settings = self.settings[DriftSettings]
            self._publish(monitor.update(views.left, views.right), capture)
            if monitor.finding and self._pictures.get_subscription_count():
                picture = draw_residuals(monitor.view, monitor.finding, monitor.report)
                self._pictures.publish(to_message(Image, image_fields(picture, _header(capture))))

    def _publish(self, report: DriftReport, capture: Capture) -> None:
        before = self._latest[0] if self._latest else None
        was_corrected = before is not None and before.corrected
        if (report.corrected or was_corrected) and (before is None or report.active_rig is not before.active_rig):
            camera = camera_info_fields(report.active_rig.right, _header(capture))
            self._cameras.publish(to_message(CameraInfo, camera))
            if not report.corrected:
                log.info("The drift correction is discarded")
            elif not was_corrected:
                log.info("Correcting the right camera. %s", report.summary)
        self._latest = report, capture
        message = status_array(self, _TITLE, _health_of(report))
        message.header = to_message(type(message.header), _header(capture))
        self._reports.publish(message)

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._lock:
            if self._monitor and self._latest:
                self._monitor.reset()
                self._publish(self._monitor.report, self._latest[1])
        response.success, response.message = True, "The drift estimate starts afresh, from the given calibration."
        log.info("%s", response.message)
        return response

    def _save(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if self._latest is None:
                raise StereoError("no pair has been monitored yet, so there is nothing to save. See /diagnostics")
            report, capture = self._latest
            paths = save_correction(report, capture.calibration, self.settings[DriftSettings].drift_save_folder)
        except StereoError as error:
            response.success, response.message = False, str(error)
        else:
            response.success, response.message = True, f"Saved the corrected calibration as {paths[0]} and {paths[1]}"
        log.info("%s", response.message)
        return response

    def _health(self) -> Health:
        errors, warnings = input_problems(self._source)
        drift = _health_of(self._latest[0]) if self._latest else Health("waiting for a pair")
        if self._worker.preparing:
            warnings.append(COMPILING)
        values = {**drift.values, **input_values(self._source), "pairs monitored": self._worker.done}
        values |= self._worker.drop_values()
        return Health(drift.summary, errors + self._worker.problems() + drift.errors, warnings + drift.warnings, values)


def _health_of(report: DriftReport) -> Health:
    """An error where depth is false, and a warning where it is corrected or cannot be vouched for."""
    if report.verdict.bad or report.uncorrected:
        return Health(report.summary, errors=[report.summary], values=report.values())
    return Health(report.summary, warnings=[report.summary] * (report.state != OK), values=report.values())


def _header(capture: Capture) -> Fields:
    return header_fields(capture.stamp_ns, capture.frame_id)


def main() -> None:
    """The drift_monitor_node executable."""
    sys.exit(run_node(DriftMonitorNode))


if __name__ == "__main__":
    main()
