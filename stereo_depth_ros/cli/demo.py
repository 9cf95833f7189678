"""Stream a real stereo pair through the node, and show its rate and its error."""

import argparse
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..errors import StereoError

if TYPE_CHECKING:
    from ..pipeline import StereoDepth
    from ..recordings.datasets import Sample

_OUTPUTS = ("left_color", "disparity", "depth", "sigma_z", "confidence", "status")
_CREDIT = "Motorcycle, Middlebury 2014 (Scharstein et al., GCPR 2014)"
_TIMED_PAIRS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    parser.add_argument("--out", type=Path, default=Path("demo"), help="Folder for overview.png. Default: demo.")
    parser.add_argument("--no-ros", action="store_true", help="Run the pipeline directly, without the node.")


def run(args: argparse.Namespace) -> int:
    """Run the demo."""
    from ..evaluation.methods import Estimate
    from ..evaluation.metrics import score
    from ..pipeline import StereoDepth
    from ..recordings.destination import Destination
    from ..recordings.pictures import frame_panels, overview

    destination = Destination(args.out, ["overview.png"], force=True)  # replaces only a picture that we wrote
    with TemporaryDirectory() as folder:
        sample = save_pair(Path(folder))
        assert sample.rig
        stereo = StereoDepth(sample.rig)
        stereo.warm_up()  # also for the node, which then finds its kernels cached however slowly they compile
        if args.no_ros or not find_spec("rclpy"):
            print("Running the pipeline directly" + ("." if args.no_ros else ", because rclpy is not installed."))
            result = _directly(stereo, sample)
        else:
            print("Streaming through stereo_depth_node over DDS.", flush=True)
            result = _through_the_node(Path(folder))
    figures = score(Estimate(result["disparity"], 1 / result["rate_hz"]), sample).figures
    print("{}, {}x{}: {:.0f} depth images a second".format(_CREDIT, *sample.left.shape[1::-1], result["rate_hz"]))
    print(f"{figures['density']:.1f}% of the pixels with known truth have depth, occluded ones counted")
    print(f"{figures['bad_2']:.2f}% of those are more than 2 px off; the mean error is {figures['epe_px']:.2f} px")
    path = destination.path("overview.png")
    overview(frame_panels(*(result[name] for name in _OUTPUTS)), _CREDIT).savefig(path)
    print(f"Wrote {path}")
    return 0


def save_pair(folder: Path) -> "Sample":
    """Write scikit-image's Motorcycle pair as left and right .png and .yaml, and return it with its truth."""
    import numpy as np

    from ..camera.formats import save_ros_yaml
    from ..camera.rig import Rig
    from ..recordings.datasets import Sample
    from ..recordings.pictures import encode_image

    if not find_spec("skimage"):
        raise StereoError("the demo's pair comes with scikit-image. Install it, or this package as '.[demo]'")
    from skimage.data import stereo_motorcycle

    *rgb, truth = stereo_motorcycle()
    left, right = (np.ascontiguousarray(image[..., ::-1]) for image in rgb)
    # The calibration that scikit-image documents for its quarter-size copy.
    rig = Rig.rectified(741, 500, 994.978, 0.193001, cx=311.193, cy=254.877, right_cx=311.193 + 31.086)
    for path, image in zip(save_ros_yaml(rig, folder), (left, right), strict=True):
        path.with_suffix(".png").write_bytes(encode_image(image))
    known = np.isfinite(truth)
    return Sample("Motorcycle", left, right, np.where(known, truth, np.nan), known, rig)


def _through_the_node(folder: Path) -> dict[str, Any]:
    import numpy as np

    environment = {"AMENT_PREFIX_PATH": sys.prefix, **os.environ}
    if subprocess.run([sys.executable, "-m", "stereo_depth_ros.ros.demo", folder], env=environment).returncode:
        raise StereoError("the stream failed, as said above. Try `stereo-depth doctor`, or --no-ros")
    with np.load(folder / "received.npz") as received:
        result = dict(received)
    if not result["rate_hz"]:
        raise StereoError("the node answered once and then no more. Try again on a machine that is less busy")
    return result


def _directly(stereo: "StereoDepth", sample: "Sample") -> dict[str, Any]:
    start = time.perf_counter()
    for _ in range(_TIMED_PAIRS):
        frame = stereo.compute(sample.left, sample.right)
        _ = frame.depth
    rate_hz = _TIMED_PAIRS / (time.perf_counter() - start)
    return {name: getattr(frame, name) for name in _OUTPUTS} | {"rate_hz": rate_hz}
