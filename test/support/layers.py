"""Rectified pairs of flat layers. They share no code with the scenes that the models are fitted on."""

import cv2
import numpy as np

from stereo_depth_ros import Rig, Settings, StereoDepth

SHAPE = HEIGHT, WIDTH = 240, 480
Y, X = np.indices(SHAPE, np.float32)


def texture(seed, grain_px=1.0, contrast=40):
    """A function from the left image's x to brightness."""
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(HEIGHT, 2 * WIDTH)), (0, 0), grain_px)
    levels = (128 + contrast * grain / grain.std()).astype(np.float32)
    return lambda x: cv2.remap(levels, np.float32(x), Y, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT)


def box(left, right, top=0, bottom=HEIGHT):
    return lambda x: (x >= left) & (x < right) & (top <= Y) & (bottom > Y)


def everywhere(x):
    return np.ones(SHAPE, bool)


def photograph(*layers, noise=2.0, seed=0):
    """Left, right and the true disparity of layers of (brightness, outline, disparity), from back to front."""
    rng, (left, right, truth) = np.random.default_rng(seed), np.zeros((3, *SHAPE), np.float32)
    for brightness, outline, disparity in layers:
        left, truth = np.where(outline(X), brightness(X), left), np.where(outline(X), disparity, truth)
        right = np.where(outline(X + disparity), brightness(X + disparity), right)
    left, right = ((i + rng.normal(0, noise, SHAPE)).round().clip(0, 255).astype(np.uint8) for i in (left, right))
    return left, right, truth


def depth_of(left, right, rig=None, mask=None, **settings):
    rig = rig or Rig.rectified(width=WIDTH, height=HEIGHT, focal_px=700.0, baseline_m=0.12)
    return StereoDepth(rig, Settings(**{"disparity_range": 64, "backend": "cpu", **settings}), mask).compute(
        left, right
    )
