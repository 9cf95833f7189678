"""Time the depth node from topic to topic, between processes, and print the figures as one JSON object."""

import argparse
import itertools
import json
import os
import struct
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from ..errors import StereoError
from ..evaluation.benchmark.workload import Size, raw_pairs, raw_rig
from ..messages.dds import dds_profile
from ..messages.header import NS_PER_S
from ..messages.memory import reuse_freed_memory
from ..messages.outputs import OUTPUTS
from ..pipeline import StereoDepth
from ..settings import Settings
from .convert import message_class
from .harness.driver import Driver, image_message
from .harness.session import DEPTH_NODE, DRIFT_NODE, Session, isolated_context
from .topic import mute_qos_events

TOPICS = ("depth/image", "depth/sigma", "points2")

_OPENCV_NODE = "stereo_depth_ros.ros.opencv_node"
_IDLE_RATE_HZ = 30
_OVERLOAD = 3


class Stream:
    """Sends changing pairs to one node, and notes when each one's outputs come back."""

    def __init__(self, session: Session, size: Size) -> None:
        self.session = session
        self._driver = Driver(session, raw_rig(size))
        self._pairs = itertools.cycle([[image_message(image) for image in pair] for pair in raw_pairs(size)])
        self._subscriptions: list[Any] = []
        self.reset()

    def reset(self) -> None:
        """Forget the pairs sent so far."""
        self.sent_s: dict[int, float] = {}
        self.depth_latencies_s: list[float] = []
        self.latencies_s: list[float] = []
        self._arrived: Counter[int] = Counter()

    def send(self) -> None:
        """Publish the next pair. Its latency counts from before its camera_info and left image leave."""
        self._driver.images, now = next(self._pairs), time.monotonic()
        self.sent_s[self._driver.send()] = now

    def subscribe(self) -> None:
        """Take the messages as bytes: what a consumer does with them is not the node's time."""
        for topic in TOPICS:
            kind, callback = message_class(OUTPUTS[topic].type), partial(self._receive, topic)
            self._subscriptions.append(self.session.node.create_subscription(kind, topic, callback, 2, raw=True))
            mute_qos_events(self.session.node, self._subscriptions[-1])

    def unsubscribe(self) -> None:
        """Leave the node with no subscriber."""
        while self._subscriptions:
            self.session.node.destroy_subscription(self._subscriptions.pop())

    def paced(self, rate_hz: float, seconds: float) -> None:
        """Send at a fixed rate, whatever comes back, and for longer if nothing has."""
        self.reset()
        end = time.monotonic() + seconds
        self.session.until(
            lambda: time.monotonic() > end and (self.latencies_s or not self._subscriptions), self.send, 1 / rate_hz
        )

    def saturated(self, seconds: float) -> float:
        """The output rate when a new pair is always waiting: each finished pair calls for the next."""
        self.paced(5, 0)
        self.reset()
        start = time.monotonic()
        while time.monotonic() < start + seconds or not self.latencies_s:
            stalled = time.monotonic() - max(self.sent_s.values(), default=0) > 0.5
            if stalled or not self._has_two_in_flight():
                self.send()
            self.session.executor.spin_once(timeout_sec=0.1)
        return len(self.latencies_s) / (time.monotonic() - start)

    def _has_two_in_flight(self) -> bool:
        answered = max((stamp for stamp, count in self._arrived.items() if count == len(TOPICS)), default=0)
        return sum(stamp > answered for stamp in self.sent_s) >= 2

    def _receive(self, topic: str, serialized: bytes) -> None:
        sec, nanosec = struct.unpack_from("<iI", serialized, 4)  # The header's stamp follows CDR's own four bytes.
        stamp = sec * NS_PER_S + nanosec
        if stamp not in self.sent_s:
            return
        self._arrived[stamp] += 1
        latency_s = time.monotonic() - self.sent_s[stamp]
        if topic == TOPICS[0]:
            self.depth_latencies_s.append(latency_s)
        if self._arrived[stamp] == len(TOPICS):
            self.latencies_s.append(latency_s)


def measure(size: Size, parameters: dict[str, Any], seconds: float, cold: bool) -> dict[str, float]:
    """Every figure. Each of five phases takes `seconds`."""
    figures = {"pipeline_ms": _pipeline_ms(size, Settings(**parameters), seconds / 2)}
    with isolated_context(dds_profile(os.environ)) as context:
        with _running(context, size, [DEPTH_NODE], parameters) as (stream, _):
            figures |= _loaded(stream, seconds, figures["pipeline_ms"])
            figures["idle_cpu_share"] = _idle_share(stream, seconds)
        with _running(context, size, [_OPENCV_NODE], parameters) as (stream, _):
            figures["opencv_rate_hz"] = stream.saturated(seconds)
        for name in ("first_depth_s", "cold_first_depth_s")[: 1 + cold]:
            with _running(context, size, [DEPTH_NODE, DRIFT_NODE], parameters, cold="cold" in name) as (
                _,
                first_depth_s,
            ):
                figures[name] = first_depth_s
    return figures | {"rate_over_opencv": figures["rate_hz"] / figures["opencv_rate_hz"]}


@contextmanager
def _running(
    context: Any, size: Size, modules: list[str], parameters: dict[str, Any], cold: bool = False
) -> Iterator[tuple[Stream, float]]:
    """Nodes that have given their first depth, and the seconds from their start until then."""
    with tempfile.TemporaryDirectory() as folder, Session(context, Path(folder)) as session:
        stream = Stream(session, size)
        stream.subscribe()
        start = time.monotonic()
        for module in modules:
            session.start(module, env={"NUMBA_CACHE_DIR": folder} if cold else None, **parameters)
        session.until(lambda: stream.depth_latencies_s, stream.send)
        yield stream, time.monotonic() - start


def _pipeline_ms(size: Size, settings: Settings, seconds: float) -> float:
    """The median time from a raw pair to depth, sigma and the cloud, with no ROS."""
    stereo, pairs, times = StereoDepth(raw_rig(size), settings), itertools.cycle(raw_pairs(size)), [0.0]
    stereo.warm_up()
    while sum(times) < seconds:
        pair, start = next(pairs), time.monotonic()
        frame = stereo.compute(*pair)
        _ = frame.depth, frame.sigma_z, frame.points()
        times.append(time.monotonic() - start)
    return median(times[1:]) * 1e3


def _loaded(stream: Stream, seconds: float, pipeline_ms: float) -> dict[str, float]:
    stream.saturated(seconds / 4)  # Shared memory is slow the first time that each page is used.
    rate_hz = stream.saturated(seconds)
    stream.paced(rate_hz / 2, seconds)
    latency_ms, depth_latency_ms = median(stream.latencies_s) * 1e3, median(stream.depth_latencies_s) * 1e3
    stream.paced(_OVERLOAD * rate_hz, seconds)
    return {
        "rate_hz": rate_hz,
        "latency_ms": latency_ms,
        "latency_over_pipeline": latency_ms / pipeline_ms,
        "depth_latency_ms": depth_latency_ms,
        "depth_latency_over_pipeline": depth_latency_ms / pipeline_ms,
        "overload_latency_ms": median(stream.latencies_s) * 1e3,
        "overload_latency_frames": median(stream.latencies_s) * rate_hz,
    }


def _idle_share(stream: Stream, seconds: float) -> float:
    stream.unsubscribe()
    stream.paced(_IDLE_RATE_HZ, seconds / 4)
    node = stream.session.processes[0]
    start, used_s = time.monotonic(), node.cpu_s
    stream.paced(_IDLE_RATE_HZ, seconds)
    return (node.cpu_s - used_s) / (time.monotonic() - start)


def main(arguments: list[str] | None = None) -> None:
    """`python -m stereo_depth_ros.ros.benchmark`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(752, 480), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--disparity-range", type=int, default=128)
    parser.add_argument("--preset", default=Settings().preset)
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--seconds", type=float, default=2.5, help="length of each of five phases")
    parser.add_argument("--cold", action="store_true", help="also time a start with an empty compile cache")
    args = parser.parse_args(arguments)
    if not 0 < args.seconds <= 60:
        parser.error("--seconds must be above 0 and at most 60")
    reuse_freed_memory()
    parameters = {name: getattr(args, name) for name in ("disparity_range", "preset", "threads", "backend")}
    try:
        figures = measure(tuple(args.size), parameters, args.seconds, args.cold)
    except StereoError as error:
        sys.exit(str(error))
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
