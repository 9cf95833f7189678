"""A coarse search over three times the range, which finds objects that the main search would misplace."""

import math
from typing import Any

import cv2
import numpy as np

from ..depth.cells import Cells
from ..depth.closeness import CELL_PX, SHRINK, Nearness, find_close, grow_close
from ..depth.lanes import F
from ..settings import MAX_DISPARITY_RANGE, Settings
from .sgm.device import SgmDevice
from .sgm.matcher import Sgm

_WIDER = 3.1
_SETTINGS = Settings(preset="balanced", speckle_size=24, speckle_range=1)


class CloseSearch:
    """Looks for what is nearer than `search`, except where the image `blocked` is not 0."""

    def __init__(self, device: SgmDevice, shape: tuple[int, int], search: range, blocked: np.ndarray | None) -> None:
        height, width = (-(-side // SHRINK) for side in shape)
        first = search.start // SHRINK
        nearest = min(_WIDER * max(search.stop, len(search)) + min(search.start, 0), shape[1])
        count = min(max(math.ceil((nearest / SHRINK - first) / 32), 1) * 32, MAX_DISPARITY_RANGE)
        self._device, self._sgm = device, Sgm(device, (height, width), range(first, first + count), _SETTINGS)
        grid = self._sgm.cells.grid
        self._shape = grid.rows, grid.columns
        near_blocked = np.zeros(self._shape, np.uint8)
        if blocked is not None:
            near_blocked = cv2.dilate(blocked, np.ones((3 * CELL_PX,) * 2, np.uint8))[::CELL_PX, ::CELL_PX]
        self._nearness = Nearness(self._sgm.cells, device.upload(near_blocked), F(search[-1]))

    def find(self, left: Any, right: Any) -> tuple[Cells, Any]:
        """Coarse cells with the planes of `depth.closeness`, until the next call, and an image of their disparities."""
        device = self._device
        cells = self._sgm.rate_cells(*(device.halved(device.halved(image)) for image in (left, right)))
        device.each(self._shape, (find_close, self._nearness))
        disparities = device.empty(self._shape, np.float32)
        device.each(self._shape, (grow_close, (self._nearness, disparities)))
        return cells, disparities
