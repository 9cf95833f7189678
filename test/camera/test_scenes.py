"""Rectification, judged by the depth that comes of it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, Status, StereoDepth, load_rig
from stereo_depth_ros.camera.rectification import Rectifier
from support.cameras import FISHEYE, PLUMB_BOB
from support.messages import shifted_pair


def distances_from_their_plane(points):
    points = points[np.isfinite(points[..., 2])].astype(float)
    points -= points.mean(axis=0)
    return abs(points @ np.linalg.svd(points, full_matrices=False)[2][2])


@pytest.mark.parametrize(
    ("folder", "images", "region"),
    [
        ("euroc/V1_01_easy", "mav0/cam*/data/1403715273262142976.png", np.s_[290:410, 50:520]),
        ("fisheye/mynteye_s", "*.png", np.s_[160:440, 260:530]),
    ],
    ids=["a floor", "a board through fisheye lenses"],
)
def test_a_real_plane_is_flat(data, folder, images, region):
    pair = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted((data / folder).glob(images))]
    points = StereoDepth(load_rig(data / folder)).compute(*pair).points()[region]
    distances_m = distances_from_their_plane(points)
    assert len(distances_m) > 0.8 * points[..., 2].size
    assert np.percentile(distances_m, 95) < 0.015


@pytest.mark.parametrize("lens", [FISHEYE, PLUMB_BOB], ids=lambda lens: lens.model)
def test_there_is_no_depth_from_outside_either_lenss_image(lens):
    wide = Rig.rectified(320, 240, 40, 0.1)
    rig = Rig(*(replace(lens, p=camera.p, rect_size=(320, 240)) for camera in (wide.left, wide.right)))
    frame = StereoDepth(rig, Settings(disparity_range=16, min_confidence=0)).compute(*shifted_pair((640, 480), 12))
    seen = Rectifier(rig.left).seen
    assert not seen.all() and (frame.status[~seen] == Status.OUT_OF_VIEW).all() and np.isnan(frame.depth[~seen]).all()
    rows, columns = np.nonzero(np.isfinite(frame.disparity))
    assert len(rows) > seen.sum() / 4
    assert seen[rows, np.round(columns - frame.disparity[rows, columns]).astype(int)].all()
