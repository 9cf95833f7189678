"""The demo's camera and listener, as a process: `python -m stereo_depth_ros.ros.demo FOLDER`.

It streams FOLDER's left and right .png and .yaml through the node, and leaves what came back in received.npz.
"""

import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from stereo_msgs.msg import DisparityImage

from ..camera.formats import load_rig
from ..errors import StereoError
from ..messages.dds import dds_profile
from ..messages.header import stamp_ns
from ..messages.images import decode_image
from ..recordings.pictures import read_image
from .harness.driver import PERIOD_NS, Driver, image_message
from .harness.session import Session, isolated_context

_STREAM_S = 3.0
_TOPICS = {"depth": "depth/image", "sigma_z": "depth/sigma", "confidence": "depth/confidence"}


def stream(folder: Path) -> dict[str, Any]:
    """The node's rate, and its outputs for one pair under their names in `DepthFrame`."""
    rig = load_rig(folder)
    images = [image_message(read_image(folder / f"{side}.png")) for side in ("left", "right")]
    with isolated_context(dds_profile(os.environ)) as context, Session(context, folder) as session:
        session.start()
        driver = Driver(session, rig, images)
        depths = session.listen(Image, _TOPICS["depth"])
        driver.fresh(depths)
        rate_hz = _rate_hz(session, driver, depths)
        topics = [_TOPICS["sigma_z"], _TOPICS["confidence"], "depth/status", "rectified/left/image_color"]
        inboxes = [depths, *(session.listen(Image, topic) for topic in topics)]
        *floats, status, color, disparity = driver.fresh(*inboxes, session.listen(DisparityImage, "disparity"))
    values = _floats(disparity.image)
    return dict(zip(_TOPICS, map(_floats, floats), strict=True)) | {
        "disparity": np.where(values < disparity.min_disparity, np.nan, values + rig.disparity_offset),
        "status": decode_image(status),
        "left_color": decode_image(color),
        "rate_hz": rate_hz,
    }


def _rate_hz(session: Session, driver: Driver, depths: list[Image]) -> float:
    def keep_two_in_flight() -> None:  # so that the node never waits, and is not flooded with pairs to drop
        del depths[:-1]
        answered.add(stamp_ns(depths[-1]))
        if driver.stamp_ns - stamp_ns(depths[-1]) < 2 * PERIOD_NS:
            driver.send_images()

    answered: set[int] = set()
    start = time.monotonic()
    session.until(lambda: time.monotonic() - start > _STREAM_S, keep_two_in_flight, period_s=0.002)
    return (len(answered) - 1) / (time.monotonic() - start)


def _floats(message: Image) -> np.ndarray:
    return np.frombuffer(message.data, np.float32).reshape(message.height, message.width)


if __name__ == "__main__":
    try:
        np.savez(Path(sys.argv[1], "received.npz"), **stream(Path(sys.argv[1])))
    except StereoError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
