"""A textured slab before a textured wall, at whole disparities."""

import cv2
import numpy as np

from stereo_depth_ros import Rig, Settings, StereoDepth


def slab_pair(wall_px=4, slab_px=12, shape=(64, 160), slab_x=70, seed=0):
    """The left and right images and the true disparity. The slab is 40 pixels wide and half the image high."""
    rng, (y, x) = np.random.default_rng(seed), np.indices(shape)
    grain = cv2.GaussianBlur(rng.normal(size=(shape[0], 1024)), (0, 0), 1)
    texture = (120 + 35 * grain / grain.std()).clip(0, 255).astype(np.uint8)

    def view(share):
        on_slab = x + share * slab_px - slab_x
        inside = (on_slab >= 0) & (on_slab < 40) & (abs(y - shape[0] / 2) < shape[0] / 4)
        return texture[y, np.where(inside, 900 + on_slab, 100 + x + share * wall_px)], inside

    (left, inside), (right, _) = view(0), view(1)
    return left, right, np.where(inside, slab_px, wall_px).astype(np.float32)


def stereo_for(image, right_cx_shift=0, **settings):
    height, width = image.shape
    rig = Rig.rectified(
        width=width, height=height, focal_px=200, baseline_m=0.1, cx=width / 2, right_cx=width / 2 + right_cx_shift
    )
    return StereoDepth(rig, Settings(**{"disparity_range": 32, "backend": "cpu", **settings}))
