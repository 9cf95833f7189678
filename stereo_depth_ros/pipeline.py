"""A stereo pair in, a DepthFrame out."""

import math
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from .camera.intensity import to_8_bit
from .camera.rectification import Rectifier
from .camera.rig import Rig
from .depth.closeness import mark_close
from .depth.device import DeviceError, Job
from .depth.frame import DepthFrame, limits
from .depth.pixels import Match, judge
from .depth.view import View, limit_to_view, restricted_view
from .errors import StereoError
from .matching.backend import Backend
from .matching.matcher import Matcher
from .matching.sgm.device import SgmDevice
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
    """Computes depth for one rig. `mask` is an image like the left input, 0 where pixels are to be ignored.

    A `device` is used in place of the one that `settings.backend` would choose.
    """

    def __init__(
        self,
        rig: Rig,
        settings: Settings | None = None,
        mask: np.ndarray | None = None,
        *,
        device: SgmDevice | None = None,
    ) -> None:
        self.settings = settings = settings or Settings()
        self.rig = rig = rig.scaled(settings.scale)
        self.search = search = search_range(rig, settings)
        self._rectifiers = rectifiers = Rectifier(rig.left), Rectifier(rig.right)
        view = restricted_view(*rectifiers, mask, rig.vertical)

        def set_up(device: SgmDevice) -> _Stages:
            return _Stages(device, rectifiers, _Matching(device, rig, search, settings, view))

        self._backend = Backend(settings, set_up, device)

    @property
    def backend(self) -> str:
        """Where the work is done: "cpu" or "cuda"."""
        return self._backend.name

    @property
    def gpu_failure(self) -> str | None:
        """What happened, if the GPU failed in mid-run and the CPU has taken over."""
        return self._backend.failure

    def warm_up(self) -> None:
        """Compile the kernels, or load them from the cache, so that the first pair is not late."""
        blank = np.zeros(self.rig.left.size[::-1], np.uint8), np.zeros(self.rig.right.size[::-1], np.uint8)
        frame = self.compute(*blank)
        _ = frame.depth, frame.sigma_z, frame.points()

    def compute(self, left: np.ndarray, right: np.ndarray) -> DepthFrame:
        """The depth of a pair of images as the cameras give them: grey or BGR, of 8 or 16 bits."""
        stages = self._backend.stages
        images = stages.device.keep(left), stages.device.keep(right)
        color = partial(self._rectifiers[0], left.copy()) if isinstance(left, np.ndarray) and left.ndim == 3 else None
        recompute = partial(self._recompute, images, color)
        try:
            return self._frame(stages, images, color, recompute if stages.device.name == "cuda" else None)
        except DeviceError as error:
            return recompute(error)

    def _recompute(self, images: Any, color: Any, error: DeviceError) -> DepthFrame:
        return self._frame(self._backend.fall_back(error), images, color, None)

    def _frame(self, stages: "_Stages", images: Any, color: Any, recompute: Any) -> DepthFrame:
        rectified, match, close = stages.run(*images)
        return DepthFrame(
            self.rig, self.settings, self.search, stages.device, match, rectified, color, close, recompute
        )


class _Stages:
    """The steps from input images to a judged match, on one device."""

    def __init__(self, device: SgmDevice, rectifiers: tuple[Rectifier, ...], matching: Callable[..., Any]) -> None:
        self.device = device
        self._rectify_left, self._rectify_right = map(device.rectifier, rectifiers)
        self._matching = device.repeated(matching)
        self._busy = Lock()

    def run(self, left: np.ndarray, right: np.ndarray) -> tuple[tuple[Any, Any], Match, Any]:
        """The rectified pair, and what `_Matching` makes of it."""
        left, right = self.device.together(partial(self._rectify_left, left), partial(self._rectify_right, right))
        pair = [self.device.upload(image) for image in to_8_bit(left, right)]
        with self._busy:
            match, close = self._matching(*pair)
        return (left, right), match, close


class _Matching:
    """From a rectified 8-bit pair to the match that can be trusted, and the coarse disparities of what is too close."""

    def __init__(self, device: SgmDevice, rig: Rig, search: range, settings: Settings, view: View | None) -> None:
        width, height = rig.left.rect_size
        shape = (width, height) if rig.vertical else (height, width)
        self._device, self._vertical, self._limits = device, rig.vertical, limits(rig, settings)
        self._view = view and View(*map(device.upload, view))
        self._matcher = _chosen_matcher(device, shape, search, settings)
        self._fusion = _fusion(device, shape) if settings.temporal_fusion else None
        blocked = view.blocked if view else None
        self._close = CloseSearch(device, shape, search, blocked) if settings.detect_too_close else None

    def __call__(self, left: Any, right: Any) -> tuple[Match, Any]:
        if not self._vertical:
            return self._along_rows(left, right)
        transposed = self._device.transposed
        match, close = self._along_rows(transposed(left), transposed(right))
        return Match(*map(transposed, match)), None if close is None else transposed(close)

    def _along_rows(self, left: Any, right: Any) -> tuple[Match, Any]:
        checks: list[Job] = []
        if self._close:
            searches = partial(self._matcher.match, left, right), partial(self._close.find, left, right)
            match, (coarse, close) = self._device.together(*searches)
            checks.append((mark_close, (coarse, match)))
        else:
            match, close = self._matcher.match(left, right), None
        if self._view:
            checks.append((limit_to_view, (self._view, match)))
        if self._fusion:
            checks.append(self._fusion.job(left, match))
        self._device.each(left.shape, *checks, (judge, (self._limits, match, match)))
        return match, close


def _chosen_matcher(device: Any, shape: tuple[int, int], search: range, settings: Settings) -> Matcher:
    if (settings.matcher, settings.cost) == ("sgm", "census"):
        return Sgm(device, shape, search, settings)
    from .matching.alternatives.matcher import Alternative

    return Alternative(device, shape, search, settings)


def _fusion(device: SgmDevice, shape: tuple[int, int]) -> Any:
    from .depth.temporal import Fusion

    return Fusion(device, shape)
