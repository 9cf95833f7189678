"""Results as files: lossless images and PLY clouds."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from ..depth.frame import DepthFrame
from ..errors import StereoError
from ..messages.outputs import Result, millimetres
from .destination import Destination
from .options import Job
from .pictures import encode_image, viewable
from .source import Carried, Pair

_VERTEX = np.dtype([("xyz", "<f4", 3), ("rgb", "u1", 3), ("sigma_z", "<f4"), ("confidence", "<f4")])
_PLY_HEADER = """ply
format binary_little_endian 1.0
comment metres, from the rectified left camera: x right, y down, z forward
element vertex {}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
property float sigma_z
property float confidence
end_header
"""


def encode_ply(frame: DepthFrame) -> bytes:
    """The points that have a depth, with colour, sigma and confidence."""
    valid = np.flatnonzero(np.isfinite(frame.depth))
    vertices = np.empty(valid.size, _VERTEX)
    vertices["xyz"] = frame.points().reshape(-1, 3).take(valid, 0)
    vertices["rgb"] = viewable(frame.left_color).reshape(-1, 3).take(valid, 0)[:, ::-1]
    vertices["sigma_z"], vertices["confidence"] = frame.sigma_z.take(valid), frame.confidence.take(valid)
    return _PLY_HEADER.format(valid.size).encode() + vertices.tobytes()


def _tiff(name: str, frame: DepthFrame) -> bytes:
    return encode_image(getattr(frame, name), ".tiff", (cv2.IMWRITE_TIFF_COMPRESSION, 1))


def _png(name: str, frame: DepthFrame) -> bytes:
    image = getattr(frame, name)
    return encode_image(viewable(image) if image.dtype.kind == "f" else image)


# For each output, its files: the name of each, its suffix, and what makes its contents.
_FILES: dict[str, list[tuple[str, str, Callable[[DepthFrame], bytes]]]] = {
    "disparity": [("disparity", ".tiff", partial(_tiff, "disparity"))],
    "depth": [("depth", ".tiff", partial(_tiff, "depth"))],
    "depth_mm": [("depth_mm", ".png", lambda frame: encode_image(millimetres(frame)))],
    "sigma": [("sigma", ".tiff", partial(_tiff, "sigma_z"))],
    "confidence": [("confidence", ".tiff", partial(_tiff, "confidence"))],
    "status": [("status", ".png", partial(_png, "status"))],
    "cloud": [("cloud", ".ply", encode_ply)],
    "rectified": [(name, ".png", partial(_png, name)) for name in ("left_rect", "right_rect")],
    "color": [("left_color", ".png", partial(_png, "left_color"))],
}
ALL_NAMES = {name + end for files in _FILES.values() for name, suffix, _ in files for end in ("", suffix)}


class FileSink:
    """Writes depth/NAME.tiff and so on or, for a `single` pair, depth.tiff. Creating it only checks the job."""

    def __init__(self, job: Job, outputs: Sequence[str], single: bool) -> None:
        for_bags = [f"--outputs {name}" for name in job.outputs if name not in (*_FILES, "all")]
        for_bags += [
            f"--{flag}" for flag in ("keep-topics", "namespace", "compress") if vars(job)[flag.replace("-", "_")]
        ]
        if for_bags:
            raise StereoError(f"{for_bags[0]} applies only to a bag; add --format bag, or leave it out")
        self._files = [file for name in outputs for file in _FILES.get(name, ())]
        self._single = single
        self._stems: set[str] = set()
        self.names = [name + suffix if single else name for name, suffix, _ in self._files]

    def open(self, destination: Destination) -> None:
        """Begin to write."""
        self._destination = destination

    def carry(self, message: Carried) -> None:
        """Files have no place for other topics."""

    def write(self, pair: Pair, result: Result) -> int:
        """Write a pair's files, and return their size."""
        stem = f"{pair.name}_{pair.index}" if pair.name in self._stems else pair.name  # Stamps repeat in a loop.
        size = 0
        for name, suffix, encode in self._files:
            data = encode(result.frame)
            self._destination.write(name + suffix if self._single else f"{name}/{stem}{suffix}", data)
            size += len(data)
        self._stems.add(stem)
        return size

    def close(self) -> None:
        """Each file is closed as it is written."""

    def rescue(self) -> int:
        """Return the number of pairs that have all their files."""
        return len(self._stems)
