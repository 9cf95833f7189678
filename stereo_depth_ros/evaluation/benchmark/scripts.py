"""Two small programs as users would write them, which are timed from the start of their process.

Arguments: the program's name, two images, two calibration files, and the settings as JSON.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from ...camera.formats import load_rig
from ...camera.rig import Rig
from ...settings import Settings
from ..opencv_chain import OpenCvChain


def first_depth(rig: Rig, settings: Settings, pair: list[np.ndarray], _: Path) -> None:
    """Load or compile the kernels, and compute one depth image."""
    from ...pipeline import StereoDepth  # the other program must not pay for numba

    print(np.nanmedian(StereoDepth(rig, settings).compute(*pair).depth[::8, ::8]))


def opencv_files(rig: Rig, settings: Settings, pair: list[np.ndarray], folder: Path) -> None:
    """Write disparity, depth, a cloud's bare points and a coloured picture with OpenCV."""
    cv2.setNumThreads(settings.threads)
    peer = OpenCvChain(rig, settings.disparity_range)
    sixteenths = peer.match(*peer.rectify(*pair))
    points = peer.reproject(sixteenths)
    shades = cv2.convertScaleAbs(sixteenths, alpha=16 / settings.disparity_range)
    cv2.imwrite(str(folder / "disparity.tiff"), sixteenths * np.float32(1 / 16))
    cv2.imwrite(str(folder / "depth.tiff"), points[..., 2])
    cv2.imwrite(str(folder / "overview.png"), cv2.applyColorMap(shades, cv2.COLORMAP_TURBO))
    np.save(folder / "cloud.npy", points[sixteenths > 0])


def main(program: str, left: str, right: str, left_yaml: str, right_yaml: str, settings: str) -> None:
    """Run one of the programs. Its files go beside the images."""
    run = {each.__name__: each for each in (first_depth, opencv_files)}[program]
    pair = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in (left, right)]
    run(load_rig(left_yaml, right_yaml), Settings(**json.loads(settings)), pair, Path(left).parent)


if __name__ == "__main__":
    main(*sys.argv[1:])
