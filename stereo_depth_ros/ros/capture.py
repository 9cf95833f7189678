"""A pair of messages together with all that is needed to read it, as handed to a worker."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..camera.formats import load_rig
from ..camera.rig import Rig
from ..errors import StereoError
from ..messages.camera_info import arrange_rig, rig_from_infos
from ..messages.header import stamp_ns
from ..messages.images import decode_pair
from ..messages.settings import InputSettings
from ..recordings.pictures import read_mask
from .settings import SourceSettings
from .worker import SkippedError

BAD_IMAGE = "bad image"
BAD_CALIBRATION = "bad calibration"
WRONG_SIZE = "size unlike the calibration's"


@dataclass(frozen=True, eq=False)
class Calibration:
    """One version of the calibration and the mask, from camera_info or from files. A change makes a new one."""

    inputs: InputSettings
    source: SourceSettings
    infos: tuple[Any, ...] = ()
    _read: dict[tuple[int, int], tuple[Rig, np.ndarray | None]] = field(default_factory=dict)

    def read(self, size: tuple[int, int]) -> tuple[Rig, np.ndarray | None]:
        """The rig and the mask, the same objects each time. Some files need the images' `size`."""
        if size not in self._read:
            # A failure is not kept, so that a file which is put right is picked up.
            found = self._rig(size), self._mask(size)
            self._read.clear()
            self._read[size] = found
        return self._read[size]

    def _rig(self, size: tuple[int, int]) -> Rig:
        source = self.source
        if not source.calibration_file:
            return rig_from_infos(self.infos[0], self.infos[1], self.inputs, source.baseline_m)
        files = [Path(name).expanduser() for name in (source.calibration_file, source.right_calibration_file) if name]
        rig = load_rig(*files, baseline_m=source.baseline_m, size=size, swap_cameras=self.inputs.swap_cameras)
        return arrange_rig(rig, self.inputs)

    def _mask(self, size: tuple[int, int]) -> np.ndarray | None:
        return read_mask(Path(self.source.mask_file).expanduser(), size) if self.source.mask_file else None


@dataclass(frozen=True, eq=False)
class Views:
    """The images of a pair and their calibration. `rig` and `mask` stay the same objects until that changes."""

    left: np.ndarray
    right: np.ndarray
    rig: Rig
    mask: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Capture:
    """The messages of one moment. `second` is None where `first` holds both views."""

    first: Any
    second: Any | None
    calibration: Calibration
    arrival_s: float  # time.monotonic() when the pair was complete

    @property
    def stamp_ns(self) -> int:
        """The left image's stamp."""
        return stamp_ns(self._left)

    @property
    def frame_id(self) -> str:
        """The left image's frame."""
        return self._left.header.frame_id

    def decode(self) -> Views:
        """Read the images and check them against the calibration. Slow enough to belong on a worker."""
        try:
            left, right = decode_pair(self.first, self.second, self.calibration.inputs)
        except StereoError as error:
            raise SkippedError(BAD_IMAGE, str(error)) from None
        sizes = [(image.shape[1], image.shape[0]) for image in (left, right)]
        try:
            rig, mask = self.calibration.read(sizes[0])
        except StereoError as error:
            raise SkippedError(BAD_CALIBRATION, str(error)) from None
        for side, size, camera in zip(("left", "right"), sizes, (rig.left, rig.right), strict=True):
            if size != camera.size:
                raise SkippedError(WRONG_SIZE, _size_advice(side, size, camera.size))
        return Views(left, right, rig, mask)

    @property
    def _left(self) -> Any:
        return self.second if self.calibration.inputs.swap_cameras and self.second is not None else self.first


def _size_advice(side: str, size: tuple[int, int], calibrated: tuple[int, int]) -> str:
    width, height = calibrated
    layout = {(2 * width, height): "side_by_side", (width, 2 * height): "stacked"}.get(size)
    remedy = "use the calibrated mode, calibrate this one, or make the driver state its binning and ROI in camera_info"
    if layout:
        remedy = f"if the frame holds both views, set layout:={layout}"
    return f"the {side} image's size is {_named(size)}, but its calibration is for {_named(calibrated)}: {remedy}"


def _named(size: tuple[int, ...]) -> str:
    return f"{size[0]}x{size[1]}"
