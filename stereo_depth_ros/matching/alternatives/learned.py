"""A learned stereo network in an ONNX file. The shapes of its inputs say which family's conventions it follows."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

from ...errors import StereoError
from ...settings import Settings

_MULTIPLE_PX = 64  # of a free size, so that every level of a feature pyramid halves evenly
_PROBE_PX = 6
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}
_LEVELS = {
    "bytes": (np.zeros(3), np.ones(3)),
    "unit": (np.zeros(3), np.full(3, 255)),
    "imagenet": (255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])),
}
_EXPECTED = "one input that stacks both images, or left and right, or both at half size and then at full size"


@dataclass(frozen=True)
class _Input:
    name: str
    dtype: Any
    channels_last: bool
    channels: int
    shape: tuple[int, int] | None  # None where the network takes any size

    @classmethod
    def of(cls, declared: Any, stacked: bool) -> "_Input":
        sides, counts = declared.shape, (2, 6) if stacked else (1, 3)
        if len(sides) != 4 or declared.type not in _TYPES or not (sides[1] in counts or sides[3] in counts):
            raise StereoError(
                f"the network's input {declared.name} is {declared.type} {sides}, not an image with {counts[0]} or "
                f"{counts[1]} channels. Export it with {_EXPECTED}"
            )
        last = sides[1] not in counts
        height, width, channels = sides[1:] if last else (*sides[2:], sides[1])
        fixed = isinstance(height, int) and isinstance(width, int)
        return cls(declared.name, _TYPES[declared.type], last, channels, (height, width) if fixed else None)

    def tensor(self, images: tuple[np.ndarray, ...], shape: tuple[int, ...], levels: str) -> np.ndarray:
        """Grey stands for each of red, green and blue."""
        mean, spread = (values[: self.channels // len(images)] for values in _LEVELS[levels])
        layers = [(_resized(i, shape) - m) / s for i in images for m, s in zip(mean, spread, strict=True)]
        return np.stack(layers, -1 if self.channels_last else 0)[None].astype(self.dtype)


def _resized(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    shrinks = shape[0] <= image.shape[0] and shape[1] <= image.shape[1]
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Network:
    """Call it with two grey images of any size."""

    session: Any
    inputs: tuple[_Input, ...]
    levels: str
    sign: float = 1.0

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The left image's disparities, in its own pixels. A fixed size is met by resizing, a free one by padding."""
        height, width = left.shape
        if shape := self.inputs[-1].shape:
            return _resized(self._run(left, right, shape), left.shape) * np.float32(width / shape[1])
        padding = (0, -height % _MULTIPLE_PX), (0, -width % _MULTIPLE_PX)
        left, right = np.pad(left, padding, "edge"), np.pad(right, padding, "edge")
        return self._run(left, right, left.shape)[:height, :width]

    def _run(self, left: np.ndarray, right: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        images = [(left, right)] if len(self.inputs) == 1 else [(left,), (right,)] * 2
        shapes = ([(shape[0] // 2, shape[1] // 2)] * 2 + [shape] * 2)[-len(self.inputs) :]
        feed = {each.name: each.tensor(images[i], shapes[i], self.levels) for i, each in enumerate(self.inputs)}
        try:
            outputs = self.session.run(None, feed)
        except Exception as error:  # onnxruntime's errors share no other base
            raise StereoError(f"the network failed on {shape[1]}x{shape[0]} images: {error}") from error
        # RAFT-Stereo gives a coarse flow first, and CREStereo a second channel of vertical flow.
        for output in outputs:
            if output.shape[-2:] == shape or output.shape[-3:] == (*shape, 1):
                return output.reshape(-1, *shape)[0].astype(np.float32) * np.float32(self.sign)
        raise StereoError(
            f"the network gives {[output.shape for output in outputs]} for {shape[1]}x{shape[0]} images. "
            "Export it with an output of disparities at the input's size"
        )


def load_network(settings: Settings) -> Network:
    """The network in `model_file`. It is loaded again only if the file changes."""
    if not settings.model_file:
        raise StereoError("the onnx matcher needs a network. Set model_file to an ONNX file first")
    path = Path(settings.model_file).expanduser()
    if not path.is_file():
        raise StereoError(f"there is no file {path}. Set model_file to an ONNX file")
    return _loaded(path, path.stat().st_mtime_ns, settings.model_levels, settings.threads, settings.backend == "cpu")


@lru_cache(1)
def _loaded(path: Path, _changed_ns: int, levels: str | None, threads: int, cpu_only: bool) -> Network:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leaves the cores to the kernels
    gpu = not cpu_only and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    try:
        session = onnxruntime.InferenceSession(
            str(path), options, providers=["CUDAExecutionProvider"] * gpu + ["CPUExecutionProvider"]
        )
    except Exception as error:
        raise StereoError(f"cannot load {path}. Set model_file to an ONNX export of the network. {error}") from error
    declared = session.get_inputs()
    if len(declared) not in (1, 2, 4):
        raise StereoError(f"{path} has the inputs {[each.name for each in declared]}. Export it with {_EXPECTED}")
    if len(declared) == 2:
        declared.sort(key=lambda each: "right" in each.name.lower())
    inputs = tuple(_Input.of(each, len(declared) == 1) for each in declared)
    scaled = len(inputs) == 1 and inputs[0].dtype is not np.uint8
    return _signed(Network(session, inputs, levels or ("unit" if scaled else "bytes")), path)


def _signed(network: Network, path: Path) -> Network:
    """Try a pair whose disparity is known. Some networks give the flow, which is its negative."""
    height, width = network.inputs[-1].shape or (2 * _MULTIPLE_PX, 4 * _MULTIPLE_PX)
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(height, width + _PROBE_PX)), (0, 0), 1)
    texture = (128 + 50 * noise / noise.std()).clip(0, 255).astype(np.uint8)
    answer = float(np.median(network(texture[:, :width], texture[:, _PROBE_PX:])))
    if not abs(abs(answer) - _PROBE_PX) < 1.5:
        raise StereoError(
            f"{path} finds a disparity of {answer:.3g} px in a pair that has {_PROBE_PX}. Set model_levels to what it "
            "was trained on, and check that it takes the left image first and gives disparity in pixels"
        )
    return replace(network, sign=np.sign(answer))
