"""Stream pairs through both nodes while much goes wrong, and print the outcome as one JSON object."""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from statistics import median
from typing import Any

from sensor_msgs.msg import CameraInfo

from ..camera.rig import Rig
from ..errors import StereoError
from ..evaluation.benchmark.workload import Size, raw_pairs, raw_rig
from ..messages.dds import dds_profile
from ..messages.header import NS_PER_S, stamp_ns
from ..messages.outputs import OUTPUTS
from .convert import message_class
from .harness.driver import Driver, image_message
from .harness.session import DRIFT_NODE, Session, isolated_context
from .worker import INTERNAL_ERROR

MAX_PAIRS = 1_000_000
MOST_GROWTH = 0.05

_BURST = 4
_HANG_S = 60.0
_PARAMETERS: dict[str, list[Any]] = {
    "disparity_range": [32, 48, 64, 50],  # The last is refused.
    "min_confidence": [0.0, 0.8, 0.95],
    "max_depth_m": ["auto", 3.0],
    "scale": [1.0, 0.5],
    "threads": [1, 2],
    "use_color": [True, False],
    "approximate_sync": [True, False],
    "camera_pitch_deg": [10.0, 12.0],
}


class Soak:
    """A seeded series of mishaps. After each one come a few sound pairs, and their depth must arrive."""

    def __init__(self, session: Session, size: Size, seed: int) -> None:
        self.session, self.images_sent = session, 0
        self._chance = random.Random(seed)
        sizes = size, (size[0] * 3 // 4, size[1] * 3 // 4)
        self._modes = [(raw_rig(each), raw_pairs(each)) for each in sizes]
        self._driver = Driver(session, self._modes[0][0])
        self._pairs = self._modes[0][1]
        self._subscriptions: dict[str, Any] = {}
        self._answers: deque[int] = deque(maxlen=2 * _BURST)
        session.node.create_subscription(CameraInfo, "depth/camera_info", self._note_answer, 10)
        self.nodes = {
            "depth": session.start(disparity_range=64, camera_height_m=0.5, camera_pitch_deg=10.0),
            "drift": session.start(DRIFT_NODE),
        }
        self.consumer = session.start("stereo_depth_ros.ros.harness.consumer")

    def start(self) -> None:
        """Wait until both nodes are ready, and leave what they counted meanwhile behind."""
        session, self._driver.images = self.session, self._pairs[0]
        session.until(lambda: self._answers and session.status("drift_monitor_node").get("state"), self._driver.send)
        self._settle()
        self._before = _counts(session.status())

    def step(self) -> None:
        """One mishap, and the recovery from it."""
        mishaps = [self._corrupt, self._resize, self._recalibrate, self._jump, self._tune, self._subscribe, self._stall]
        self._chance.choice(mishaps)()
        for _ in range(3):
            self._exchange()

    def account(self) -> dict[str, int]:
        """What the depth node says became of the images."""
        self._settle()
        counts = {key: count - self._before.get(key, 0) for key, count in _counts(self.session.status()).items()}
        pairs = counts["pairs published"] + sum(n for key, n in counts.items() if key.startswith("pairs dropped"))
        singles = sum(count for key, count in counts.items() if key.startswith("images dropped"))
        return counts | {"images unaccounted for": self.images_sent - 2 * pairs - singles}

    def _exchange(self) -> None:
        """Send sound pairs faster than they can be matched, and wait for the depth of the last."""
        self._answers.clear()
        for _ in range(_BURST):
            self._send(*self._chance.choice(self._pairs))
            self.session.executor.spin_once(timeout_sec=0.005)
        self.session.until(lambda: self._driver.stamp_ns in self._answers, deadline_s=_HANG_S)

    def _settle(self) -> None:
        self._exchange()
        self.session.next_status()
        self.session.next_status()

    def _note_answer(self, info: CameraInfo) -> None:
        self._answers.append(stamp_ns(info))

    def _send(self, *images: Any) -> None:
        self._driver.images = images
        self._driver.send()
        self.images_sent += len(images)

    def _corrupt(self) -> None:
        left, right = self._pairs[0]
        short, unknown = image_message(left), image_message(right, "no such encoding")
        del short.data[len(short.data) // 2 :]
        self._send(*self._chance.choice([(short, right), (left, unknown), (left, left), (left,), (left[1:], right)]))

    def _resize(self) -> None:
        rig, self._pairs = self._chance.choice(self._modes)
        self._send(*self._pairs[0])  # Its calibration comes a frame late.
        self._driver.rig = rig

    def _recalibrate(self) -> None:
        rig = self._driver.rig
        self._driver.rig = Rig.from_cameras(rig.left, rig.right, baseline_m=self._chance.uniform(0.06, 0.08))

    def _jump(self) -> None:
        self._driver.stamp_ns = self._chance.randrange(1, 10**6) * NS_PER_S

    def _tune(self) -> None:
        name, values = self._chance.choice(list(_PARAMETERS.items()))
        self.session.set_parameters(**{name: self._chance.choice(values)})

    def _subscribe(self) -> None:
        node, topic = self.session.node, self._chance.choice(list(OUTPUTS))
        if topic in self._subscriptions:
            node.destroy_subscription(self._subscriptions.pop(topic))
        else:
            kind = message_class(OUTPUTS[topic].type)
            self._subscriptions[topic] = node.create_subscription(kind, topic, lambda _message: None, 1, raw=True)

    def _stall(self) -> None:
        self.consumer.popen.send_signal(self._chance.choice([signal.SIGSTOP, signal.SIGCONT]))


def soak(session: Session, pairs: int, size: Size, seed: int = 0) -> dict[str, Any]:
    """Run until that many pairs are sent. A crash or a hang raises a StereoError."""
    run = Soak(session, size, seed)
    run.start()
    start, run.images_sent = time.monotonic(), 0
    resident_mb: dict[str, list[float]] = {name: [] for name in run.nodes}
    try:
        while run.images_sent < 2 * pairs:
            run.step()
            for name, node in run.nodes.items():
                resident_mb[name].append(node.resident_mb)
    finally:
        run.consumer.popen.send_signal(signal.SIGCONT)
    counts = run.account()
    figures: dict[str, Any] = {"pairs sent": run.images_sent // 2, "seconds": round(time.monotonic() - start), **counts}
    for name, samples in resident_mb.items():
        quarter = max(len(samples) // 4, 1)  # The first fills buffers and caches.
        early, late = median(samples[: 2 * quarter][-quarter:]), median(samples[-quarter:])
        figures |= {f"{name} memory mb": round(late, 1), f"{name} memory growth": round(late / early - 1, 4)}
    figures["clean exit"] = all(node.stop() == 0 and "Traceback" not in node.log for node in run.nodes.values())
    figures["passed"] = (
        figures["clean exit"]
        and not counts["images unaccounted for"]
        and not counts.get(f"pairs dropped: {INTERNAL_ERROR}")
        and all(figures[f"{name} memory growth"] <= MOST_GROWTH for name in run.nodes)
    )
    return {key.replace(":", "").replace(" ", "_"): value for key, value in figures.items()}


def _counts(status: dict[str, Any]) -> dict[str, int]:
    return {key: int(value) for key, value in status.items() if key.startswith(("pairs ", "images dropped"))}


def main(arguments: list[str] | None = None) -> None:
    """`python -m stereo_depth_ros.ros.soak`. The exit code is 1 unless it passed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--size", type=int, nargs=2, default=(256, 160), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    if not 0 < args.pairs <= MAX_PAIRS:
        parser.error(f"--pairs must be from 1 to {MAX_PAIRS}")
    try:
        with (
            isolated_context(dds_profile(os.environ)) as context,
            tempfile.TemporaryDirectory() as folder,
            Session(context, Path(folder)) as session,
        ):
            figures = soak(session, args.pairs, tuple(args.size), args.seed)
    except StereoError as error:
        sys.exit(str(error))
    print(json.dumps(figures))
    sys.exit(not figures["passed"])


if __name__ == "__main__":
    main()
