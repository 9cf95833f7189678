"""The depth of one stereo pair."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from ..camera.rig import Rig
from ..settings import Settings
from . import geometry
from .closeness import CELL_PX
from .device import Device, DeviceError, Stage
from .lanes import F
from .pixels import Limits, Match, judge
from .status import Status

_Arguments = ParamSpec("_Arguments")
_Output = TypeVar("_Output")


def limits(rig: Rig, settings: Settings) -> Limits:
    """The settings that decide what is published, in terms of disparity."""
    focal_baseline = rig.focal_px * rig.baseline_m
    far = focal_baseline / settings.max_depth_m if settings.max_depth_m else -np.inf
    max_sigma = (settings.max_sigma_z_m or np.inf) / focal_baseline
    return Limits(F(rig.disparity_offset), F(settings.min_confidence), F(far), F(max_sigma))


def _rescued(
    method: Callable[Concatenate["DepthFrame", _Arguments], _Output],
) -> Callable[Concatenate["DepthFrame", _Arguments], _Output]:
    """If the GPU fails before an output has come down, take it from the same frame computed on the CPU."""

    @wraps(method)
    def fetch(frame: "DepthFrame", /, *args: _Arguments.args, **named: _Arguments.kwargs) -> _Output:
        if not frame._substitutes:
            try:
                return method(frame, *args, **named)
            except DeviceError as error:
                if frame._recompute is None:
                    raise
                frame._substitutes.append(frame._recompute(error))
        return method(frame._substitutes[0], *args, **named)

    return fetch


@dataclass(frozen=True, eq=False, repr=False)
class DepthFrame:
    """Images the size of the rectified left one. Each is worked out, or fetched from the GPU, when first read."""

    rig: Rig
    settings: Settings
    search: range
    """The disparities that were searched."""
    _device: Device
    _match: Match
    _rectified: tuple[Any, Any]
    _color: Callable[[], np.ndarray] | None = None
    _close: Any = None
    _recompute: Callable[[DeviceError], "DepthFrame"] | None = None
    _substitutes: list["DepthFrame"] = field(default_factory=list, init=False)

    @cached_property
    @_rescued
    def disparity(self) -> np.ndarray:
        """`u_left - u_right` in pixels, or `v_top - v_bottom`; NaN where unknown."""
        return self._device.download(self._match.disparity)

    @cached_property
    @_rescued
    def confidence(self) -> np.ndarray:
        """The probability that the disparity is within 2 px of the truth; 0 where there is none."""
        return self._device.download(self._match.confidence)

    @cached_property
    @_rescued
    def sigma_d(self) -> np.ndarray:
        """Half the width of the disparity's 68% error interval, in pixels."""
        return self._device.download(self._match.sigma_d)

    @cached_property
    @_rescued
    def status(self) -> np.ndarray:
        """A `Status` for each pixel: 0 where the depth is finite, else why it is not."""
        return self._device.download(self._match.status)

    @cached_property
    @_rescued
    def depth(self) -> np.ndarray:
        """Metres along the rectified optical axis: NaN unknown, -inf too close, +inf beyond `max_depth_m`."""
        return self._in_metres(geometry.depth)

    @cached_property
    @_rescued
    def sigma_z(self) -> np.ndarray:
        """Half the width of the depth's 68% error interval, in metres; NaN where the depth is not finite."""
        return self._in_metres(geometry.sigma_z)

    @cached_property
    @_rescued
    def close_depth(self) -> np.ndarray:
        """The rough depth of the pixels that are too close, in metres; NaN elsewhere."""
        depth = np.full(self.status.shape, np.nan, np.float32)
        if self._close is not None:
            rows, columns = np.divmod(np.flatnonzero(self.status == Status.TOO_CLOSE), depth.shape[1])
            disparity = self._device.download(self._close)[rows // CELL_PX, columns // CELL_PX]
            depth[rows, columns] = self.rig.focal_px * self.rig.baseline_m / (disparity - self.rig.disparity_offset)
        return depth

    @cached_property
    @_rescued
    def left_rect(self) -> np.ndarray:
        """The rectified left image, grey, in the input's bit depth."""
        return self._device.download(self._rectified[0])

    @cached_property
    @_rescued
    def right_rect(self) -> np.ndarray:
        """The rectified right image, likewise."""
        return self._device.download(self._rectified[1])

    @cached_property
    def left_color(self) -> np.ndarray:
        """The rectified left image with the input's channels."""
        return self._color() if self._color else self.left_rect

    @_rescued
    def points(self, rotation: np.ndarray | None = None) -> np.ndarray:
        """The H x W x 3 cloud in the rectified left camera's frame, or turned by `rotation`; NaN without depth."""
        rays = np.linalg.inv(self.rig.left.p[:, :3])
        rays = rays if rotation is None else rotation @ rays
        ranging = self._ranging(3)
        self._device.each(ranging.out.shape, (geometry.points, (ranging, tuple(rays.astype(np.float32).flat))))
        return self._device.download(ranging.out)

    @_rescued
    def with_uncertainty(self, confidence: np.ndarray, sigma_d: np.ndarray) -> "DepthFrame":
        """A frame with this confidence and sigma, without the pixels that then fall short of the settings."""
        device, images = self._device, [np.asarray(image, np.float32) for image in (confidence, sigma_d)]
        match = self._match._replace(confidence=device.upload(images[0]), sigma_d=device.upload(images[1]))
        result, again = Match.empty(device, sigma_d.shape), self._recompute
        device.each(sigma_d.shape, (judge, (limits(self.rig, self.settings), match, result)))
        return replace(self, _match=result, _recompute=again and (lambda error: again(error).with_uncertainty(*images)))

    def _ranging(self, *channels: int) -> geometry.Ranging:
        out = self._device.empty((*self._match.status.shape, *channels), np.float32)
        return geometry.Ranging(
            self._match, F(self.rig.disparity_offset), F(self.rig.focal_px * self.rig.baseline_m), out
        )

    def _in_metres(self, stage: Stage) -> np.ndarray:
        ranging = self._ranging()
        self._device.each(ranging.out.shape, (stage, ranging))
        return self._device.download(ranging.out)
