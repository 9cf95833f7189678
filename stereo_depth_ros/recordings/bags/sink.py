"""Results as a bag with the node's topics."""

import re
from collections.abc import Mapping, Sequence

from ...errors import StereoError
from ...messages.frames import static_transforms
from ...messages.outputs import OUTPUTS, Result
from ..destination import Destination
from ..options import OUTPUT_TOPICS, Job
from ..source import Carried, Pair
from .types import TF_TYPE, TopicType, serialize, standard_type
from .writer import BagWriter

FOLDER = "bag"
_TF_STATIC = "/tf_static"


class BagSink:
    """Creating it checks the job; `open` begins to write."""

    def __init__(self, job: Job, outputs: Sequence[str], carried: Mapping[str, TopicType]) -> None:
        namespace = job.namespace.strip("/")
        if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", namespace, re.ASCII):
            raise StereoError(f"{job.namespace!r} is not a ROS namespace; use letters, digits, _ and /, as in /stereo")
        if "scan" in outputs and not job.navigation.mounted and "all" not in job.outputs:
            raise StereoError("a scan needs to know where the ground is; add --camera-height-m and --camera-pitch-deg")
        wanted = {topic for name in outputs for topic in OUTPUT_TOPICS[name]}
        self._outputs = {f"/{namespace}/{t}".replace("//", "/"): OUTPUTS[t] for t in OUTPUTS if t in wanted}
        self._names = {topic: _absolute(topic) for topic in carried}
        for topic in sorted(self._outputs.keys() & self._names.values()):
            raise StereoError(f"{topic} is both kept and an output; move the outputs with --namespace")
        self._types = {topic: standard_type(output.type) for topic, output in self._outputs.items()}
        self._types[_TF_STATIC] = standard_type(TF_TYPE, latched=True)
        self._types |= {self._names[topic]: kind for topic, kind in carried.items()}
        self._compress = job.compress
        self._transforms_for: object = None
        self.names = [FOLDER]

    def open(self, destination: Destination) -> None:
        """Create the bag."""
        for name in ("metadata.yaml", "metadata.yaml.tmp", f"{FOLDER}.mcap"):
            destination.note(f"{FOLDER}/{name}")
        self._writer = BagWriter(destination.folder / FOLDER, self._types, self._compress)

    def carry(self, message: Carried) -> None:
        """Copy a message of the input."""
        self._writer.write(self._names[message.topic], message.recorded_ns, message.data)

    def write(self, pair: Pair, result: Result) -> int:
        """Add a pair's messages, and return their size."""
        if self._transforms_for != (pair.rig, pair.frame_id):
            self._transforms_for = pair.rig, pair.frame_id
            if transforms := static_transforms(result.frame.rig, pair.frame_id, result.navigation):
                self._writer.write(_TF_STATIC, pair.recorded_ns, serialize({"transforms": transforms}, TF_TYPE))
        size = 0
        for topic, output in self._outputs.items():
            if (fields := output.build(result)) is not None:
                data = serialize(fields, output.type)
                self._writer.write(topic, pair.recorded_ns, data)
                size += len(data)
        self._writer.end_pair()
        return size

    def close(self) -> None:
        """Finish the bag."""
        self._writer.close()

    def rescue(self) -> int:
        """Finish the bag after an OSError, and return the number of pairs in it."""
        self._writer.rescue()
        return self._writer.pairs


def _absolute(topic: str) -> str:
    """ROS 1 bags may hold relative names."""
    return "/" + topic.lstrip("/")
