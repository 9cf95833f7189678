"""The depth node around OpenCV's remap, SGBM and reprojectImageTo3D: the benchmark's point of comparison."""

import sys
from functools import lru_cache

import cv2
import numpy as np

from ..depth.device import Device
from ..depth.frame import DepthFrame
from ..depth.pixels import Match
from ..depth.status import Status
from ..evaluation.opencv_chain import OpenCvChain
from ..settings import Settings
from .capture import Views
from .depth_node import StereoDepthNode
from .running import run_node

_SIGMA_D_PX = 0.3

_chain = lru_cache(maxsize=1)(OpenCvChain)


class OpenCvNode(StereoDepthNode):
    """SGBM knows no confidence or sigma, so they are constants that cost next to nothing."""

    def compute(self, views: Views) -> DepthFrame:
        """A frame for `depth/image`, `depth/sigma` and `points2`."""
        settings, rig = self.settings[Settings], views.rig
        cv2.setNumThreads(settings.threads or -1)
        chain = _chain(rig, settings.disparity_range)
        left, right = chain.rectify(views.left, views.right)
        sixteenths = chain.match(left, right)
        unknown = sixteenths <= 0
        depth = np.where(unknown, np.float32("nan"), chain.reproject(sixteenths)[..., 2])
        constant = np.full(depth.shape, _SIGMA_D_PX, np.float32)
        match = Match(None, constant, constant, unknown * np.uint8(Status.AMBIGUOUS))
        frame = DepthFrame(rig, settings, range(settings.disparity_range), Device(), match, (left, right))
        vars(frame).update(depth=depth, sigma_z=depth * depth * (_SIGMA_D_PX / (rig.focal_px * rig.baseline_m)))
        return frame


if __name__ == "__main__":
    sys.exit(run_node(OpenCvNode))
