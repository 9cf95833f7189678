"""A stereo pair in, a DepthFrame out."""

import math
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from .camera.intensity import to_8_bit, to_grey
from .camera.rectification import Rectifier
from .camera.rig import Rig
from .depth.closeness import mark_close
from .depth.device import Job
from .depth.frame import DepthFrame, limits
from .depth.pixels import Match, judge
from .depth.view import View, limit_to_view, restricted_view
from .errors import StereoError
from .matching.cpu.device import Cpu
from .matching.matcher import Matcher
from .matching.sgm.matcher import Sgm
from .matching.too_close import CloseSearch
from .settings import MAX_DISPARITY_RANGE, Settings


def search_range(rig: Rig, settings: Settings) -> range:
    """The disparities to search, in the pixels of this rig."""
    first = math.floor(rig.disparity_offset) if settings.min_disparity is None else settings.min_disparity
    if settings.min_depth_m is None:
        return range(first, first + settings.disparity_range)
    nearest = rig.focal_px * rig.baseline_m / settings.min_depth_m + rig.disparity_offset
    count = 16 * max(math.ceil((nearest + 2 - first) / 16), 1)
    if count > MAX_DISPARITY_RANGE:
        raise StereoError(
            f"min_depth_m {settings.min_depth_m:g} needs {count} disparities on this rig, and the limit is "
            f"{MAX_DISPARITY_RANGE}. Raise min_depth_m, or lower scale"
        )
    return range(first, first + count)


class StereoDepth:
    """Computes depth for one rig. `mask` is an image like the left input, 0 where pixels are to be ignored."""

    def __init__(self, rig: Rig, settings: Settings | None = None, mask: np.ndarray | None = None) -> None:
        self.settings = settings = settings or Settings()
        self.rig = rig = rig.scaled(settings.scale)
        self.search = search_range(rig, settings)
        self._device = device = Cpu(settings.threads)
        self._rectifiers = Rectifier(rig.left), Rectifier(rig.right)
        width, height = rig.left.rect_size
        shape = (width, height) if rig.vertical else (height, width)
        view = restricted_view(*self._rectifiers, mask, rig.vertical)
        self._view = view and View(*map(device.upload, view))
        self._matcher: Matcher = Sgm(device, shape, self.search, settings)
        blocked = view.blocked if view else None
        self._close = CloseSearch(device, shape, self.search, blocked) if settings.detect_too_close else None
        self._limits = limits(rig, settings)
        self._busy = Lock()

    @property
    def backend(self) -> str:
        """Where the work is done: "cpu" or "cuda"."""
        return self._device.name

    def warm_up(self) -> None:
        """Compile the kernels, or load them from the cache, so that the first pair is not late."""
        blank = np.zeros(self.rig.left.size[::-1], np.uint8), np.zeros(self.rig.right.size[::-1], np.uint8)
        frame = self.compute(*blank)
        _ = frame.depth, frame.sigma_z, frame.points()

    def compute(self, left: np.ndarray, right: np.ndarray) -> DepthFrame:
        """The depth of a pair of images as the cameras give them: grey or BGR, of 8 or 16 bits."""
        device = self._device
        rectified = device.together(*map(partial(partial, _rectify), self._rectifiers, (left, right)))
        pair = to_8_bit(*rectified)
        if self.rig.vertical:
            pair = tuple(map(device.transposed, pair))
        with self._busy:
            match, close = self._match(*pair)
        if self.rig.vertical:
            match, close = Match(*map(device.transposed, match)), close if close is None else device.transposed(close)
        color = partial(self._rectifiers[0], left.copy()) if left.ndim == 3 else None
        return DepthFrame(self.rig, self.settings, self.search, device, match, tuple(rectified), color, close)

    def _match(self, left: Any, right: Any) -> tuple[Match, Any]:
        """Match, and keep only what can be trusted. Also returns the coarse disparities of what is too close."""
        checks: list[Job] = []
        if self._close:
            searches = partial(self._matcher.match, left, right), partial(self._close.find, left, right)
            match, (coarse, close) = self._device.together(*searches)
            checks.append((mark_close, (coarse, match)))
        else:
            match, close = self._matcher.match(left, right), None
        if self._view:
            checks.append((limit_to_view, (self._view, match)))
        self._device.each(left.shape, *checks, (judge, (self._limits, match, match)))
        return match, close


def _rectify(rectifier: Rectifier, image: np.ndarray) -> np.ndarray:
    """Always a new array, since drivers reuse their buffers."""
    grey = to_grey(image)
    rectified = rectifier(grey)
    return rectified.copy() if rectified is grey else rectified
