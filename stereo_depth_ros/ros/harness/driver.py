"""A made-up stereo camera."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from ...camera.rig import Camera, Rig
from ...messages.camera_info import camera_info_fields
from ...messages.header import header_fields, stamp_ns
from ...messages.images import image_fields
from ..convert import to_message
from ..source import SIDES
from .session import Session

PERIOD_NS = 50_000_000


class Driver:
    """`rig` (or two CameraInfo) and `images` (arrays or ready messages) can be replaced at any time."""

    def __init__(
        self,
        session: Session,
        rig: Any,
        images: Sequence[Any] = (),
        image: str = "image_raw",
        qos: Any = 10,
        info_qos: Any = 10,
        message_class: Any = Image,
        sides: Sequence[str] = SIDES,
    ) -> None:
        self.session, self.rig, self.images = session, rig, images
        self.stamp_ns, self.skew_ns, self.frame_ids = 100 * 10**9, 0, ("left_optical", "right_optical")
        create = session.node.create_publisher
        self.image_publishers = [create(message_class, f"{side}/{image}", qos) for side in sides]
        self.info_publishers = [create(CameraInfo, f"{side}/camera_info", info_qos) for side in sides]
        self._info_message = lru_cache(maxsize=4)(info_message)

    def send(self) -> int:
        """Publish the calibration and the next pair. Returns its stamp."""
        self.send_infos()
        return self.send_images()

    def send_infos(self) -> None:
        """Publish the calibration alone."""
        infos = map(self._info_message, (self.rig.left, self.rig.right)) if isinstance(self.rig, Rig) else self.rig
        for publisher, info in zip(self.info_publishers, infos, strict=True):
            publisher.publish(info)

    def send_images(self) -> int:
        """Publish the next pair alone. Returns its stamp."""
        self.stamp_ns += PERIOD_NS
        for side, (publisher, image) in enumerate(zip(self.image_publishers, self.images, strict=False)):
            message = image_message(image) if isinstance(image, np.ndarray) else image
            header = header_fields(self.stamp_ns + side * self.skew_ns, self.frame_ids[side])
            message.header = to_message(type(message.header), header)
            publisher.publish(message)
        return self.stamp_ns

    def fresh(self, *inboxes: list[Any], send: Callable[[], Any] | None = None) -> Any:
        """Stream until each inbox has the message of one and the same pair sent from now on, and return those."""
        start = self.stamp_ns
        for inbox in inboxes:
            inbox.clear()

        def complete() -> list[Any] | None:
            by_stamp = [{stamp_ns(m): m for m in inbox if start < stamp_ns(m) <= self.stamp_ns} for inbox in inboxes]
            common = set.intersection(*map(set, by_stamp))
            return [messages[max(common)] for messages in by_stamp] if common else None

        messages = self.session.until(complete, send or self.send)
        return messages if len(inboxes) > 1 else messages[0]

    @property
    def connected(self) -> bool:
        """Whether each topic has a subscriber."""
        return all(publisher.get_subscription_count() for publisher in self.image_publishers + self.info_publishers)

    def close(self) -> None:
        """Stop being a publisher."""
        for publisher in self.image_publishers + self.info_publishers:
            self.session.node.destroy_publisher(publisher)


def image_message(image: np.ndarray, encoding: str | None = None) -> Image:
    """An Image with an empty header."""
    return to_message(Image, image_fields(image, header_fields(0, ""), encoding))


def info_message(camera: Camera) -> CameraInfo:
    """A CameraInfo with an empty header."""
    return to_message(CameraInfo, camera_info_fields(camera, header_fields(0, "")))
