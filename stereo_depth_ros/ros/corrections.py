"""The depth node's side of drift correction: it follows what the monitor publishes."""

import logging

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from ..camera.rig import Camera, Rig
from ..drift.correction import with_correction
from ..drift.report import OK
from ..drift.widening import KnownDrift
from ..errors import StereoError
from .topic import LATCHED, mute_qos_events

log = logging.getLogger("stereo_depth_ros")


class Corrections:
    """The monitor's latest right camera and estimate. The worker asks between two frames."""

    def __init__(self, node: Node) -> None:
        self.known: KnownDrift | None = None
        self.corrected = False
        self._camera: Camera | None = None
        self._given: Rig | None = None
        self._chosen: tuple[Camera | None, Rig] | None = None
        for message_class, topic, callback in (
            (CameraInfo, "drift/right/camera_info", self._on_camera),
            (DiagnosticArray, "drift/report", self._on_report),
        ):
            mute_qos_events(node, node.create_subscription(message_class, topic, callback, LATCHED))

    def rig_for(self, given: Rig, auto_correct: bool) -> Rig:
        """The rig to compute depth with, for images whose calibration says `given`."""
        if self._given is not None and given is not self._given and given != self._given:
            log.info("The calibration changed%s", ", so the drift correction is discarded" if self.corrected else "")
            self._camera, self.known, self._chosen, self.corrected = None, None, None, False
        self._given = given
        camera = self._camera if auto_correct else None
        if self._chosen is None or self._chosen[0] is not camera:
            rig = (camera and with_correction(given, camera)) or given
            if rig != given:
                log.info("Using the drift monitor's corrected calibration of the right camera")
            elif self.corrected:
                log.info("The drift correction is withdrawn: using the given calibration again")
            self._chosen, self.corrected = (camera, rig), rig != given
        return self._chosen[1]

    def _on_camera(self, info: CameraInfo) -> None:
        try:
            camera = Camera.from_camera_info(info)
        except StereoError as error:
            log.warning("Ignoring drift/right/camera_info: %s", error)
            return
        if camera != self._camera:
            self._camera = camera

    def _on_report(self, report: DiagnosticArray) -> None:
        values = {entry.key: entry.value for status in report.status for entry in status.values}
        if values.get("state") == OK:  # A restarted monitor does not know of the correction that it should withdraw.
            self._camera = None
        try:
            self.known = KnownDrift.from_values(values)
        except StereoError as error:
            log.warning("Ignoring drift/report: %s", error)
