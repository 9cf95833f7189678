"""One rig in every format, as saved by people and as damaged."""

import json
import random
import re

import numpy as np
import pytest
import yaml

from stereo_depth_ros import StereoError, load_rig
from stereo_depth_ros.camera.formats import save_ros_yaml
from support.calibrations import POSE, RAW, SAMPLES, SIZE

each_format = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)

HABITS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "stray white space": lambda text: text.replace("\n", "  \n") + "\n\n \n",
    "from a web page": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "upper case": lambda text: re.sub("pinhole|radtan|plumb_bob", lambda word: word[0].upper(), text),
}


def assert_same(rig, expected):
    for ours, theirs in ((rig.left, expected.left), (rig.right, expected.right)):
        assert ours.size == theirs.size
        np.testing.assert_allclose(np.trim_zeros(ours.d, "b"), np.trim_zeros(theirs.d, "b"))
        for name in "krp":
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)


def load(name, folder, change=lambda text: text, **options):
    return load_rig(*SAMPLES[name].write(folder, change), **SAMPLES[name].options | options)


@each_format
def test_the_files_or_their_folder_give_the_rig(sample, tmp_path):
    assert_same(load_rig(*sample.write(tmp_path), **sample.options), sample.rig)
    assert_same(load_rig(str(tmp_path), **sample.options), sample.rig)


@each_format
def test_how_a_file_was_saved_does_not_matter(sample, tmp_path):
    for habit in HABITS.values():
        assert_same(load_rig(*sample.write(tmp_path, habit), **sample.options), sample.rig)


@each_format
def test_decimal_commas_are_refused(sample, tmp_path):
    with pytest.raises(StereoError):
        load_rig(*sample.write(tmp_path, lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text)), **sample.options)


@each_format
def test_baseline_m_replaces_the_files_own(sample, tmp_path):
    assert load_rig(*sample.write(tmp_path), **sample.options | {"baseline_m": 0.3}).baseline_m == pytest.approx(0.3)


@each_format
def test_a_size_that_does_not_fit_is_shown(sample, tmp_path):
    with pytest.raises(StereoError, match="400x300"):
        load_rig(*sample.write(tmp_path), **sample.options | {"size": (400, 300)})


@each_format
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_gives_a_rig_or_a_stereo_error(sample, tmp_path):
    rng = random.Random(0)

    def damage(text):
        start, end = rng.choice(list(re.finditer(rng.choice([r"-?\d[\d.e+-]*", r"\w+", r".+\n?"]), text))).span()
        junk = rng.choice(["", "", "0", "-1", "1e300", "-1e-300", "40", "nan", "x", "[]", "{}", text[start:end] * 2])
        return text[:start] + junk + text[end:] if rng.random() < 0.9 else text[:start]

    refused = 0
    for _ in range(40):
        try:
            rig = load_rig(*sample.write(tmp_path, damage), **sample.options)
            assert 0 < rig.baseline_m <= 3 and np.isfinite(rig.focal_px)
        except StereoError as error:
            refused += 1
            assert str(tmp_path) in str(error)
    assert refused >= 10


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("ros", "plumb_bob", "fov", "'fov' is not supported"),
        ("ros", "projection_matrix", "projection_matrx", "projection_matrix .* is missing"),
        ("ros", "  rows: 3", "\trows: 3", r"line 5, '\\trows: 3'"),
        ("ros", "image_height: 720", "image_height: 720\nimage_height: 480", "image_height stands twice"),
        ("ros", "image_height: 720", "image_height: n/a", "image_height holds 'n/a'"),
        ("kalibr", "camera_model: pinhole", "camera_model: omni", "omni-radtan is not supported"),
        ("kalibr", "T_cn_cnm1", "T", "cam1/T_cn_cnm1 is missing"),
        ("middlebury", "doffs=0", "doffs=12", "doffs is 12"),
        ("zed", "k3=", "k4=0.1\nk3=", "k4, which is not supported"),
        ("orbslam 2 rectified", "Camera.bf", "Camera.k1: 0.2\nCamera.bf", "Camera2 is missing"),
        ("basalt", "pinhole-radtan8", "fov", "'fov' is not supported"),
        ("basalt", '"cx": 631.5', '"cx": 631,5', "5 stands alone after a comma"),
        ("depthai", '"toCameraSocket": 2', '"toCameraSocket": -1', "no extrinsics link"),
    ],
)
def test_a_fault_is_named(name, old, new, message, tmp_path):
    with pytest.raises(StereoError, match=message):
        load(name, tmp_path, lambda text: text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("opencv yaml", {"baseline_m": None}, "120.02 in no known unit"),
        ("opencv yaml", {"size": None}, "does not state the image size"),
        ("kitti", {"size": None}, "does not state the image size"),
        ("zed", {"size": None}, r"modes \(1280x720\)"),
        ("ros", {"cameras": (0, 1)}, "no cameras to choose among"),
        ("kalibr", {"cameras": (0, 2)}, "cam2 is missing"),
        ("kalibr", {"cameras": (1, 0)}, "wrong sign, -0.12 m"),
    ],
)
def test_what_the_caller_must_add_is_named(name, options, message, tmp_path):
    with pytest.raises(StereoError, match=message):
        load(name, tmp_path, **options)


def test_wrong_files_are_named(tmp_path):
    left, right = SAMPLES["ros"].write(tmp_path)
    intrinsics, extrinsics = SAMPLES["opencv xml"].write(tmp_path)
    (other := tmp_path / "other.yaml").write_text("robot: rover")
    (wide := tmp_path / "wide.yaml").write_text(left.read_text(), encoding="utf-16")
    (empty := tmp_path / "empty").mkdir()
    for paths, message in {
        (): "0 paths",
        (left,): "1 camera",
        (left, left): "both zero",
        (right, right): "equal on both sides",
        (right, left): "order of the calibration's files",
        (left, intrinsics): "one is in the ROS format",
        (intrinsics,): "R and T, is missing",
        (extrinsics,): "K1 and K2, are missing",
        (other,): r"\(robot\) are in no supported format",
        (wide,): "Save it as UTF-8",
        (empty,): "Name the files",
        (tmp_path / "absent",): "no such file",
    }.items():
        with pytest.raises(StereoError, match=message):
            load_rig(*paths)


def test_quoted_numbers_are_numbers(tmp_path):
    assert_same(load("zed", tmp_path, lambda text: re.sub("=(.*)", r'="\1"', text)), RAW)


def test_kittis_raw_file_serves_unrectified_images_of_their_size(tmp_path):
    assert_same(load("kitti raw", tmp_path, size=SIZE), RAW)


def test_cameras_chooses_along_a_kalibr_chain(tmp_path):
    def with_a_third(text):
        chain = yaml.safe_load(text)
        return yaml.safe_dump(chain | {"cam2": chain["cam1"]})

    expected = np.linalg.norm((POSE @ POSE)[:3, 3])
    assert load("kalibr", tmp_path, with_a_third, cameras=(0, 2)).baseline_m == pytest.approx(expected)


@pytest.mark.parametrize("stated", [(1280, 720), (1920, 1080)], ids=["true size", "colour camera's size"])
def test_a_depthai_calibration_follows_the_sensors_mode(stated, tmp_path):
    def restated(text):
        tree = json.loads(text)
        for _, camera in tree["cameraData"]:
            camera["width"], camera["height"] = stated
        return json.dumps(tree)

    assert_same(load("depthai", tmp_path, restated), RAW)
    assert load("depthai", tmp_path, restated, size=(1280, 800)).left.k[1, 2] == 352 + 40
    assert load("depthai", tmp_path, restated, size=(640, 360)).left.k[0].tolist() == [350, 0, 315.5]


@pytest.mark.parametrize(
    ("model", "extra", "denominator"),
    [
        ("ds", [-0.2, 0.57], lambda x, z: 0.57 * np.hypot(x, z - 0.2) + 0.43 * (z - 0.2)),
        ("eucm", [0.6, 1.1], lambda x, z: 0.6 * np.sqrt(1.1 * x**2 + z**2) + 0.4 * z),
    ],
)
def test_a_spherical_lens_keeps_its_projection(model, extra, denominator, tmp_path):
    def spherical(text):
        chain = yaml.safe_load(text)
        for camera in chain.values():
            camera.update(camera_model=model, distortion_model="none", intrinsics=[*extra, 500, 500, 640, 360])
        return yaml.safe_dump(chain)

    x, z = np.sin(angles := np.linspace(0, 1, 20)), np.cos(angles)
    pixels = load("kalibr", tmp_path, spherical).left.project(np.column_stack([x, 0 * x, z]))
    np.testing.assert_allclose(pixels[:, 0], 640 + 500 * x / denominator(x, z), atol=0.05)


def test_a_saved_rig_loads_unchanged(tmp_path):
    assert load_rig(*save_ros_yaml(RAW, tmp_path / "new")) == RAW
