"""A node's input: image and camera_info topics in, calibrated pairs out."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..errors import StereoError
from ..messages.camera_info import info_key
from ..messages.pairing import Pairer
from ..messages.settings import InputSettings
from .capture import Calibration, Capture
from .running import every
from .settings import SourceSettings
from .synchronizer import new_synchronizer
from .topic import InputTopic

log = logging.getLogger("stereo_depth_ros")

NO_CALIBRATION = "no calibration"
ONE_TOPIC = "one topic for both sides"

SIDES = ("left", "right")
_POLL_S = 0.25
_SETTLE_S = 0.5
_AFTER_STAMP = 12  # CDR's own four bytes, then seconds and nanoseconds


class StereoSource:
    """Calls `on_capture` with each pair, on the executor's thread. watchdog.py explains why there is none."""

    def __init__(
        self, node: Node, inputs: InputSettings, settings: SourceSettings, on_capture: Callable[[Capture], None]
    ) -> None:
        self.node = node
        self.images: list[InputTopic] = []
        self.info_topics: list[InputTopic] = []
        self.infos: list[Any] = [None, None]
        self.pairs = 0
        self.paired_s = -math.inf
        self.drops: Counter[str] = Counter()  # of pairs
        self.unpaired: Counter[str] = Counter()  # of single images
        self._on_capture = on_capture
        self._info_bytes = [b"", b""]
        self._awaited: tuple[int, float] | None = None
        self._held: tuple[Any, Any, float] | None = None
        self._image_names: list[str] = []
        self._start(inputs, settings)
        every(node, _POLL_S, self._poll)

    def check(self, settings: SourceSettings) -> None:
        """Refuse new settings that name a file which is not there."""
        for name in ("calibration_file", "right_calibration_file", "mask_file"):
            path = getattr(settings, name)
            if path and path != getattr(self.settings, name) and not Path(path).expanduser().exists():
                raise StereoError(f"{name} {path} does not exist: give the whole path on the node's machine")

    def configure(self, inputs: InputSettings, settings: SourceSettings) -> None:
        """Take new settings, or refuse them before anything changes."""
        self.check(settings)
        if (inputs, settings) != (self.inputs, self.settings):
            self.pairer.flush()
            self._start(inputs, settings)

    @property
    def one_topic_for_both(self) -> bool:
        """Whether both sides were remapped to the same images."""
        return len({topic.name for topic in self.images}) < len(self.images)

    def take_waiting(self, most: int) -> None:
        """Handle up to `most` messages of each topic, in turns, at a fraction of the executor's cost for each."""
        for _ in range(most):
            taken = [topic.take() for topic in self.info_topics + self.images]
            if not any(taken):
                return

    def _start(self, inputs: InputSettings, settings: SourceSettings) -> None:
        self.inputs, self.settings = inputs, settings
        self.started_s = time.monotonic()
        self.pairer = Pairer(inputs, lambda _side, _stamp, reason: self.unpaired.update([reason]), new_synchronizer)
        self._subscribe_to_images()
        if not settings.calibration_file and not self.info_topics:
            self.info_topics = [
                InputTopic(self.node, CameraInfo, self._info_name(side), partial(self._on_info, side), raw=True)
                for side in (0, 1)
            ]
        self._renew_calibration()

    def _subscribe_to_images(self) -> None:
        image = "image_rect" if self.inputs.rectified else "image_raw"
        names = [f"{side}/{image}" for side in SIDES] if self.inputs.layout == "separate" else [image]
        compressed = self.settings.image_transport == "compressed"
        if compressed:  # As in image_transport, remapping the base topic moves its compressed form too.
            names = [self.node.resolve_topic_name(name).removesuffix("/compressed") + "/compressed" for name in names]
        if names == self._image_names:
            return
        for topic in self.images:
            topic.close()
        self._image_names = names
        self.images = [
            InputTopic(self.node, CompressedImage if compressed else Image, name, partial(self._on_image, side))
            for side, name in enumerate(names)
        ]
        log.info("Reading %s", " and ".join(topic.name for topic in self.images))

    def _info_name(self, side: int) -> str:
        """camera_info lies beside the image, as in image_transport, unless it was remapped itself."""
        name = f"{SIDES[side]}/camera_info"
        remapped = self.node.resolve_topic_name(name) != self.node.resolve_topic_name(name, only_expand=True)
        folders = [topic.name.removesuffix("/compressed").rpartition("/")[0] for topic in self.images]
        return name if remapped or len(set(folders)) < 2 else f"{folders[side]}/camera_info"

    def _on_image(self, side: int, message: Any) -> None:
        pair = self.pairer.add(side, message) if len(self.images) == 2 else (message, None)
        if pair is None:
            return
        self.pairs += 1
        self.paired_s = time.monotonic()
        if self.one_topic_for_both:
            self.drops[ONE_TOPIC] += 1
            return
        if self._held:
            self.drops[NO_CALIBRATION] += 1
        self._held = pair[0], pair[1], time.monotonic()
        self._release()

    def _on_info(self, side: int, serialized: bytes) -> None:
        changed, answered = self._keep_info(side, serialized), self._awaited is not None and self._awaited[0] == side
        if changed and not answered and self.calibration and not self.settings.calibration_file:
            # A new calibration comes in two messages. Half of it with half of the old one would give wrong depth.
            self._awaited = self._awaited or (1 - side, time.monotonic() + _SETTLE_S)
        if answered:
            self._awaited = None
        if changed and not self.settings.calibration_file:
            self._renew_calibration()
        self._release()

    def _keep_info(self, side: int, serialized: bytes) -> bool:
        """Whether the calibration in a message is new. Most repeat the last but for the stamp, and are not parsed."""
        if serialized[_AFTER_STAMP:] == self._info_bytes[side]:
            return False
        self._info_bytes[side] = serialized[_AFTER_STAMP:]
        before, self.infos[side] = self.infos[side], deserialize_message(serialized, CameraInfo)
        return before is None or info_key(before) != info_key(self.infos[side])

    def _renew_calibration(self) -> None:
        known = self.settings.calibration_file or all(info is not None for info in self.infos)
        self.calibration = Calibration(self.inputs, self.settings, tuple(self.infos)) if known else None

    def _release(self) -> None:
        if self._awaited and time.monotonic() > self._awaited[1]:
            self._awaited = None
        if self._held and self.calibration and not self._awaited:
            (first, second, arrival_s), self._held = self._held, None
            self._on_capture(Capture(first, second, self.calibration, arrival_s))

    def _poll(self) -> None:
        for topic in self.images + self.info_topics:
            topic.poll()
        self._release()
