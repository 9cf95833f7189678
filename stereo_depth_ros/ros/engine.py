"""The pipeline of a running node, rebuilt as its settings and calibration change."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..camera.rig import Rig
from ..errors import StereoError
from ..pipeline import StereoDepth
from ..settings import Settings

_SWITCH_WAIT_S = 0.25


@dataclass(frozen=True, eq=False)
class _Built:
    settings: Settings
    rig: Rig | None
    mask: np.ndarray | None
    stereo: StereoDepth


@dataclass(frozen=True, eq=False)
class _Successor:
    built: _Built
    warming: threading.Thread
    deadline_s: float


class Engine:
    """`propose` runs on the executor's thread, and `warm_up` and `stereo` on the worker's."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._built: _Built | None = None
        self._proposed: _Successor | None = None
        self._adopted: _Successor | None = None

    @property
    def compiling(self) -> bool:
        """Whether new settings still wait for their kernels."""
        return self._proposed is not None and self._proposed.warming.is_alive()

    @property
    def current(self) -> StereoDepth | None:
        """The pipeline that was last used."""
        built = self._built
        return built.stereo if built else None

    def warm_up(self) -> None:
        """Compile or load the kernels, which are the same for every rig."""
        _build(self._settings, None, None).stereo.warm_up()

    def propose(self, settings: Settings) -> None:
        """Refuse settings that cannot work, or switch to them once their kernels are ready. The stream goes on."""
        current = self._built
        built = _build(settings, current.rig, current.mask) if current else _build(settings, None, None)
        warming = threading.Thread(target=_warm_up, args=[built.stereo], name="compiler", daemon=True)
        warming.start()
        self._proposed = _Successor(built, warming, time.monotonic() + _SWITCH_WAIT_S)

    def stereo(self, rig: Rig, mask: np.ndarray | None) -> StereoDepth:
        """The pipeline for the next pair."""
        successor = self._proposed
        if successor is not None and successor is not self._adopted:
            # A short wait, so that a change which needs no compiling holds from the very next pair.
            successor.warming.join(max(successor.deadline_s - time.monotonic(), 0) if self._built else None)
            if not successor.warming.is_alive():
                self._adopted, self._built, self._settings = successor, successor.built, successor.built.settings
        built = self._built
        if built is None or (built.rig is not rig and built.rig != rig) or built.mask is not mask:
            built = self._built = _build(self._settings, rig, mask)
        return built.stereo


def _build(settings: Settings, rig: Rig | None, mask: np.ndarray | None) -> _Built:
    if rig is not None:
        return _Built(settings, rig, mask, StereoDepth(rig, settings, mask))
    any_rig = Rig.rectified(width=128, height=64, focal_px=100.0, baseline_m=0.1)
    for_any_rig = replace(settings, disparity_range=32, min_disparity=None, min_depth_m=None, scale=1.0)
    any_mask = np.ones((64, 128), np.uint8)  # It takes the kernel that a lens's edge does.
    return _Built(settings, None, None, StereoDepth(any_rig, for_any_rig, any_mask))


def _warm_up(stereo: StereoDepth) -> None:
    with suppress(StereoError):  # The first pair raises it again, where it is counted and reported.
        stereo.warm_up()
