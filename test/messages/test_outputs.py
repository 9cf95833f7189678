from dataclasses import replace

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from stereo_depth_ros import Rig, Settings, Status, StereoDepth
from stereo_depth_ros.messages import cloud
from stereo_depth_ros.messages.camera_info import camera_info_fields, info_key, rig_from_infos
from stereo_depth_ros.messages.frames import static_transforms
from stereo_depth_ros.messages.header import header_fields
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.messages.outputs import OUTPUTS, Result
from stereo_depth_ros.messages.settings import InputSettings, OutputSettings
from stereo_depth_ros.navigation.settings import NavigationSettings
from support.messages import SMALL_RIG, as_object, cloud_array, shifted_pair, verged_rig, xyz

MOUNTED = NavigationSettings(camera_height_m=0.8, camera_pitch_deg=20)
OFFSET_RIG = Rig.rectified(width=160, height=96, focal_px=120.0, baseline_m=0.1, cx=80, right_cx=83.3)


def built(topic, frame, **options):
    return as_object(OUTPUTS[topic].build(Result(frame, 1_500_000_000, "eye", **options)))


@pytest.fixture(scope="module")
def frame():
    left, right = (np.dstack([image, image // 2, 255 - image // 3]) for image in shifted_pair())
    return StereoDepth(OFFSET_RIG, Settings(disparity_range=32)).compute(left, right)


def assert_has_every_field(fields, type_name, types):
    assert set(fields) == {name for name, _ in types[type_name][1]}
    for name, (_, detail) in types[type_name][1]:
        if isinstance(fields[name], dict):
            assert_has_every_field(fields[name], detail, types)


@pytest.mark.parametrize("topic", OUTPUTS)
def test_a_message_has_every_field_and_the_image_stamp(frame, topic):
    fields = OUTPUTS[topic].build(Result(frame, 1_500_000_000, "eye", navigation=MOUNTED))
    assert_has_every_field(fields, OUTPUTS[topic].type, get_typestore(Stores.ROS2_JAZZY).fielddefs)
    assert fields["header"] == header_fields(1_500_000_000, "eye_scan" if topic == "scan" else "eye")


def test_disparity_means_what_it_does_in_stereo_image_proc(frame):
    message = built("disparity", frame)
    disparity, known = decode_image(message.image), np.isfinite(frame.disparity)
    assert 0.5 < known.mean() < 1
    assert np.isfinite(disparity).all()
    np.testing.assert_array_equal(disparity >= message.min_disparity, known)
    assert (message.min_disparity, message.max_disparity) == pytest.approx((-4 + 3.3, 27 + 3.3))
    assert np.median(disparity[known]) == pytest.approx(8 + 3.3, abs=0.05)
    valid = frame.status == Status.VALID
    np.testing.assert_allclose(message.f * message.t / disparity[valid], frame.depth[valid], rtol=1e-5)
    window = message.valid_window
    assert (window.x_offset, window.y_offset, window.width, window.height) == (0, 0, 160, 96)


def test_millimetres_are_rounded_and_zero_where_they_cannot_be_told(frame):
    odd = replace(frame)
    vars(odd)["depth"] = np.array([[1.2344, 1.2346, np.nan, np.inf, -np.inf, 65.535, 65.6]], np.float32)
    message = built("depth/image_mm", odd)
    assert message.encoding == "16UC1"
    assert decode_image(message).tolist() == [[1234, 1235, 0, 0, 0, 65535, 0]]


@pytest.mark.parametrize(
    ("color", "packed", "step", "rgb_offset"),
    [(True, True, 24, 12), (True, False, 32, 16), (False, True, 20, None), (False, False, 32, None)],
)
def test_the_cloud_equals_the_frame(frame, color, packed, step, rgb_offset):
    message = built("points2", frame, output=OutputSettings(use_color=color, avoid_point_cloud_padding=packed))
    points = cloud_array(message)
    assert (message.point_step, message.row_step) == (step, 160 * step)
    assert {field.name: field.offset for field in message.fields}.get("rgb") == rgb_offset
    np.testing.assert_allclose(xyz(message), frame.points(), atol=1e-5)
    np.testing.assert_array_equal(points["sigma_z"], frame.sigma_z)
    np.testing.assert_array_equal(points["confidence"], frame.confidence)
    if color:
        np.testing.assert_array_equal(points["rgb"], frame.left_color @ np.array([1, 2**8, 2**16]))


def test_the_cloud_is_turned_back_and_has_no_infinities(frame):
    raw = replace(frame, rig=verged_rig((160, 96)))
    expected = raw.points(raw.rig.left.r.T)
    raw.depth[40, 50:52], expected[40, 50:52] = (np.inf, -np.inf), np.nan
    np.testing.assert_allclose(xyz(built("points2", raw)), expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_no_kind_of_image_makes_the_cloud_compile_again(frame, dtype):
    cloud.load_kernels()
    grey = frame.left_rect.astype(dtype)
    grey.flags.writeable = False
    other = replace(frame)
    vars(other)["left_color"] = grey
    rgb = cloud_array(built("points2", other))["rgb"]
    np.testing.assert_array_equal(rgb, (rgb & 255) * 0x010101)
    assert len(cloud._fill.signatures) == 1


def test_scan_is_withheld_until_the_floor_is_known(frame):
    assert built("scan", frame) is None


def test_a_swapped_pair_clears_nothing():
    stereo, pair = StereoDepth(SMALL_RIG, Settings(disparity_range=32, min_confidence=0)), shifted_pair()
    assert built("clearing", stereo.compute(*pair), inputs=pair).width > 100
    assert built("clearing", stereo.compute(*pair[::-1]), inputs=pair[::-1]).width == 0


def test_camera_info_survives_the_round_trip():
    rig = verged_rig()
    infos = [as_object(camera_info_fields(camera, header_fields(0, ""))) for camera in (rig.left, rig.right)]
    assert rig_from_infos(*infos, InputSettings()) == rig
    assert rig_from_infos(*infos, InputSettings(rectified=True)) == rig.as_rectified()
    assert rig_from_infos(*infos[::-1], InputSettings(swap_cameras=True)) == rig
    assert info_key(infos[0]) == info_key(as_object(camera_info_fields(rig.left, header_fields(5, "later"))))
    assert info_key(infos[0]) != info_key(infos[1])


def rotations(rig, navigation):
    found = static_transforms(rig, "eye", navigation)
    assert all(transform["header"]["frame_id"] == "eye" for transform in found)
    return {t["child_frame_id"]: Rotation.from_quat(list(t["transform"]["rotation"].values())) for t in found}


def test_the_rectified_frame_exists_only_where_there_is_a_rotation():
    assert rotations(SMALL_RIG, NavigationSettings()) == {}
    rig = verged_rig()
    np.testing.assert_allclose(rotations(rig, NavigationSettings())["eye_rect"].as_matrix(), rig.left.r.T, atol=1e-9)


def test_the_scan_frame_is_level_with_x_forward():
    forward, left, up = rotations(SMALL_RIG, MOUNTED)["eye_scan"].apply(np.eye(3))
    sine, cosine = np.sin(np.radians(20)), np.cos(np.radians(20))
    np.testing.assert_allclose([forward, left, up], [[0, -sine, cosine], [-1, 0, 0], [0, -cosine, -sine]], atol=1e-6)
