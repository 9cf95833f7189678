"""Depth that a robot can trust, from any stereo camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .camera.formats import load_rig
    from .camera.rig import Camera, Rig
    from .camera.triangulation import triangulate
    from .depth.frame import DepthFrame
    from .depth.status import Status
    from .drift.monitor import DriftMonitor
    from .errors import StereoError
    from .pipeline import StereoDepth
    from .settings import Settings

__all__ = [
    "Camera",
    "DepthFrame",
    "DriftMonitor",
    "Rig",
    "Settings",
    "Status",
    "StereoDepth",
    "StereoError",
    "load_rig",
    "triangulate",
]

# Imported on first use, so that `stereo-depth --help` does not wait for numba and OpenCV.
_HOMES = {
    "Camera": "camera.rig",
    "DepthFrame": "depth.frame",
    "DriftMonitor": "drift.monitor",
    "Rig": "camera.rig",
    "Settings": "settings",
    "Status": "depth.status",
    "StereoDepth": "pipeline",
    "StereoError": "errors",
    "load_rig": "camera.formats",
    "triangulate": "camera.triangulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
