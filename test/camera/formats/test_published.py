"""Calibration files as their tools and owners published them."""

import numpy as np
import pytest

from stereo_depth_ros import StereoError, load_rig

ZED_YAML = "zed/SN5867575_HD_camera_info_left.yaml zed/SN5867575_HD_camera_info_right.yaml"

# The files, what they are refused for on their own, the options that settle it, and the baseline.
CASES = [
    ("basalt/euroc_ds_calib.json", None, {}, 0.1102),
    ("basalt/t265_kb4_calib.json", None, {}, 0.0632),
    ("depthai/calib_data2.json", None, {}, 0.0750),
    ("depthai/depthai_calib.json", None, {}, 0.0738),
    ("euroc/original", None, {}, 0.1101),
    ("kalibr/euroc_radtan", None, {}, 0.1101),
    ("kalibr/t265_equi", "wrong sign, -0.06478 m", {"swap_cameras": True}, 0.0648),
    ("kalibr/tumvi_openvins", None, {}, 0.1011),
    ("kalibr/visio_ds-none", None, {}, 0.0804),
    ("kalibr/voxblox", None, {}, 0.1101),
    ("kitti_odometry/00", "image size", {"size": (1241, 376)}, 0.5372),
    ("kitti_raw/2011_09_26", None, {"cameras": (2, 3)}, 0.5327),
    ("kitti_raw/2011_09_26", None, {"size": (1392, 512)}, 0.5372),
    ("middlebury/artroom1_2021", None, {}, 0.5366),
    ("opencv/chessboard_units", "3.3429 in no known unit", {"baseline_m": 0.08, "size": (640, 480)}, 0.08),
    ("opencv/roco321", "64.884 in no known unit", {"baseline_m": 0.0649, "size": (640, 480)}, 0.0649),
    ("opencv/single_file", "8.0643 in no known unit", {"baseline_m": 0.0806, "size": (640, 400)}, 0.0806),
    ("opencv/thaytan", "60.747 in no known unit", {"baseline_m": 0.0607, "size": (1160, 960)}, 0.0607),
    ("orbslam/v2/EuRoC.yaml", None, {}, 0.1101),
    ("orbslam/v2/KITTI04-12.yaml", None, {}, 0.5372),
    ("orbslam/v3/RealSense_D435i.yaml", "does not fit an image size of 848x480", None, None),
    ("orbslam/v3/TUM-VI.yaml", None, {}, 0.1011),
    ("ros/robotica_movil", None, {}, 0.0597),
    ("ros/robotica_movil/ost.txt", None, {}, 0.0597),
    ("ros/swapped_cameras", "wrong sign, -0.06312 m", {"swap_cameras": True}, 0.0631),
    ("ros/swapped_cameras/ost.txt", "wrong sign, -0.06312 m", {"swap_cameras": True}, 0.0631),
    ("ros/trebladev", None, {}, 0.0634),
    ("zed/SN5867575.conf", "choose among its modes", {"size": (1280, 720)}, 0.1201),
    (ZED_YAML, "83.813 m looks like millimetres", {"baseline_m": 0.12}, 0.12),
]


@pytest.mark.parametrize(("names", "refusal", "options", "baseline_m"), CASES, ids=[case[0] for case in CASES])
def test_a_file_gives_its_baseline_or_says_what_it_lacks(data, names, refusal, options, baseline_m):
    paths = [data / "calib" / name for name in names.split()]
    if refusal:
        with pytest.raises(StereoError, match=refusal):
            load_rig(*paths)
    if baseline_m:
        assert load_rig(*paths, **options).baseline_m == pytest.approx(baseline_m, abs=1e-4)


@pytest.mark.parametrize(
    "name", ["kalibr/euroc_radtan", "kalibr/voxblox", "basalt/euroc_ds_calib.json", "orbslam/v2/EuRoC.yaml"]
)
def test_other_calibrations_of_the_euroc_rig_see_a_point_where_its_own_does(data, name):
    def disparities(rig):
        point = np.array([0.3, -0.2, 3.0]) @ rig.left.r.T
        right = (point - (rig.baseline_m, 0, 0)) @ rig.right.r
        return rig.left.project(point @ rig.left.r) - rig.right.project(right)

    ours, theirs = (disparities(load_rig(data / "calib" / path)) for path in ("euroc/original", name))
    np.testing.assert_allclose(theirs, ours, atol=1)


def test_a_zed_conf_turns_its_cameras_as_the_camera_info_made_from_it_does(data):
    conf = load_rig(data / "calib/zed/SN5867575.conf", size=(1280, 720))
    info = load_rig(*(data / "calib" / name for name in ZED_YAML.split()), baseline_m=0.12)
    np.testing.assert_allclose(conf.right.r.T @ conf.left.r, info.right.r.T @ info.left.r, atol=1e-6)
