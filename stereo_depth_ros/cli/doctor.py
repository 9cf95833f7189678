"""Check this installation, and a calibration."""

import argparse
import os
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ..errors import StereoError
from .options import add_calibration, add_size, read_rig

OK, NOTE, PROBLEM = "ok", "note", "PROBLEM"
Findings = Iterator[tuple[str, str]]

_LIBRARIES = {"numpy": (1, 22), "numba": (0, 60), "cv2": (4, 5), "PIL": (9, 0), "yaml": (5, 4)}
_OPTIONAL = {
    "rclpy": "the nodes",
    "rosbags": "bags",
    "matplotlib": "plots",
    "message_filters": "pairing (the nodes have their own)",
    "cv_bridge": "rare image encodings",
    "tf2_ros": "the static transforms",
    "launch_ros": "launch files",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    add_calibration(parser)
    add_size(parser)


def run(args: argparse.Namespace) -> int:
    """Print what each check finds. The status is 1 if any finds a problem."""
    checks: dict[str, Callable[[], Findings]] = {
        "Versions": _versions,
        "Processor": _processor,
        "Compile cache": _compile_cache,
        "DDS profile": _dds_profile,
    }
    if args.calibration:
        checks["Calibration"] = partial(_calibration, args)
    levels = []
    for title, check in checks.items():
        print(title)
        for level, text in _guarded(check):
            print(f"  {level:8}{text}")
            levels.append(level)
    return int(PROBLEM in levels)


def _guarded(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except (StereoError, ImportError, OSError) as error:
        yield PROBLEM, str(error)


def _versions() -> Findings:
    yield OK, f"Python {platform.python_version()}"
    for name, floor in _LIBRARIES.items():
        yield _library(name, floor)
    for name, purpose in _OPTIONAL.items():
        yield (OK, name) if find_spec(name) else (NOTE, f"{name} is not installed. It serves {purpose}")
    on_numpy_1 = os.environ.get("ROS_DISTRO") in ("humble", "jazzy") and find_spec("cv_bridge")
    if on_numpy_1 and not import_module("numpy").__version__.startswith("1."):
        yield PROBLEM, "this cv_bridge was built for NumPy 1 and fails on NumPy 2. Run: pip install 'numpy<2'"


def _library(name: str, floor: tuple[int, int]) -> tuple[str, str]:
    remedy = "Install {}.{} or later".format(*floor)
    try:
        version = import_module(name).__version__
    except ImportError as error:
        return PROBLEM, f"{name} does not load ({error}). {remedy}"
    if tuple(map(int, version.split(".")[:2])) < floor:
        return PROBLEM, f"{name} {version} is too old. {remedy}"
    return OK, f"{name} {version}"


def _processor() -> Findings:
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    found = [name for name in ("avx512bw", "avx2", "sse4.2", "neon") if features.get(name)]
    text = f"{binding.get_host_cpu_name()}, {os.cpu_count()} cores, vector instructions: {', '.join(found) or 'none'}"
    yield (OK, text) if {"avx2", "neon"} & set(found) else (NOTE, f"{text}. Without AVX2 or NEON matching is slower")
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        yield PROBLEM, "NUMBA_DISABLE_JIT is set, and the kernels run only when compiled. Unset it"
    for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_BOUNDSCHECK"):
        if name in os.environ:
            yield NOTE, f"{name} is set, which may slow the kernels"


def _compile_cache() -> Findings:
    from ..compiling import cache_folder

    folder = cache_folder().absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield PROBLEM, f"{folder} is not writable, so every start compiles. Set NUMBA_CACHE_DIR to a writable folder"
    elif count := sum(1 for _ in folder.rglob("*.nbc")):
        yield OK, f"{folder} holds {count} compiled kernels"
    else:
        yield NOTE, f"{folder} is empty, so the first start will compile"


def _dds_profile() -> Findings:
    from xml.etree import ElementTree

    from ..messages.dds import PROFILE_VARIABLES, dds_profile

    middleware = os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    own = next((os.environ[name] for name in PROFILE_VARIABLES if os.environ.get(name)), None)
    if "fastrtps" not in middleware:
        yield NOTE, f"{middleware} does not read the Fast DDS profile. Size its own buffers for large images"
    elif own:
        try:
            has_segment = any(item.tag.endswith("segment_size") for item in ElementTree.parse(own).iter())
        except (OSError, ElementTree.ParseError) as error:
            raise StereoError(f"the profile {own} cannot be read ({error}). Correct it, or unset it") from None
        yield (OK, own) if has_segment else (NOTE, f"{own} sets no segment_size, so best-effort images may be lost")
    elif shipped := dds_profile(os.environ):
        ((variable, path),) = shipped.items()
        yield OK, f"the launch file uses {Path(path).name}. For the camera's driver, set {variable}={path}"
    else:
        yield NOTE, "the profile for large messages is not in use, so best-effort images may be lost"


def _calibration(args: argparse.Namespace) -> Findings:
    from ..camera.rectification import Rectifier
    from ..camera.sizing import depth_at
    from ..pipeline import search_range
    from ..settings import Settings

    rig = read_rig(args, args.size)
    layout = "one above the other" if rig.vertical else "side by side"
    yield OK, f"{rig.left.width}x{rig.left.height}, {rig.left.model}, {layout}"
    yield OK, f"baseline {rig.baseline_m:.4f} m (compare it with a ruler), focal length {rig.focal_px:.1f} px"
    yield OK, f"the default search reaches in to {depth_at(rig, search_range(rig, Settings())[-1]):.2f} m"
    for side, camera in (("left", rig.left), ("right", rig.right)):
        seen = Rectifier(camera).seen
        share = 1.0 if seen is None else float(seen.mean())
        text = f"the lens covers {share:.0%} of the {side} rectified image"
        yield (OK, text) if share > 0.5 else (PROBLEM, f"{text}. Calibrate again, with the board also in the corners")
