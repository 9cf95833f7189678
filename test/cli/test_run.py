import cv2
import numpy as np
import pytest

from stereo_depth_ros import Settings, StereoDepth
from stereo_depth_ros.camera.formats import save_ros_yaml
from stereo_depth_ros.cli.main import main
from stereo_depth_ros.depth.status import Status
from support.bags import run, summary
from support.messages import SMALL_RIG, shifted_pair
from support.recorded import KITTI_CALIBRATION

IMAGES = [np.dstack([grey // 2, grey, grey]) for grey in shifted_pair()]  # yellow, to tell red from blue


@pytest.fixture
def arguments(tmp_path):
    for name, image in zip("lr", IMAGES, strict=True):
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    calibration = save_ros_yaml(SMALL_RIG, tmp_path)
    return [tmp_path / "l.png", tmp_path / "r.png", "--calibration", *calibration, "--out", tmp_path / "out"]


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_a_pair_gives_lossless_images_a_cloud_and_an_overview(arguments):
    out = arguments[-1]
    assert run(*arguments) == 0
    frame = StereoDepth(SMALL_RIG, Settings(disparity_range=32)).compute(*IMAGES)
    files = {"disparity.tiff": frame.disparity, "depth.tiff": frame.depth, "sigma.tiff": frame.sigma_z}
    for name, expected in {**files, "confidence.tiff": frame.confidence, "status.png": frame.status}.items():
        np.testing.assert_array_equal(read(out / name), expected)
    header, _, body = (out / "cloud.ply").read_bytes().partition(b"end_header\n")
    lines = [line.split() for line in header.decode().splitlines()]
    cloud = np.frombuffer(body, [(w[2], {"float": "<f4", "uchar": "u1"}[w[1]]) for w in lines if w[0] == "property"])
    valid = frame.status == 0
    assert ["element", "vertex", str(valid.sum())] in lines
    np.testing.assert_array_equal(np.column_stack([cloud[axis] for axis in "xyz"]), frame.points()[valid])
    np.testing.assert_array_equal(np.column_stack([cloud[c] for c in ("blue", "green", "red")]), IMAGES[0][valid])
    np.testing.assert_array_equal(cloud["sigma_z"], frame.sigma_z[valid])
    assert np.median(cloud["z"]) == pytest.approx(1.5, rel=0.005)
    assert read(out / "overview.png").shape[1] == 1600
    assert summary(out)["cameras"][0]["fx"] == 120


def test_a_mask_leaves_pixels_out(arguments, tmp_path):
    mask = np.full((96, 160), 255, np.uint8)
    mask[60:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert run(*arguments, "--mask-file", tmp_path / "mask.png") == 0
    np.testing.assert_array_equal(read(arguments[-1] / "status.png") == Status.MASKED, mask == 0)


def test_swapped_images_are_refused_and_can_be_put_right(arguments, capsys):
    assert run(*arguments, "--swap-cameras") == 2
    assert "swapped in l. Leave out --swap-cameras" in capsys.readouterr().err
    arguments[:2] = arguments[1::-1]
    assert run(*arguments) == 2
    assert "swapped in r. Add --swap-cameras" in capsys.readouterr().err
    assert run(*arguments, "--swap-cameras") == 0
    assert np.nanmedian(read(arguments[-1] / "depth.tiff")) == pytest.approx(1.5, rel=0.005)


@pytest.mark.parametrize(
    ("left", "message"), [(IMAGES[1], "identical"), (IMAGES[0][:90], "160x90"), (None, "l.png is damaged")]
)
def test_a_bad_pair_is_refused_and_nothing_is_written(arguments, capsys, left, message):
    arguments[0].write_bytes(b"?" if left is None else cv2.imencode(".png", left)[1].tobytes())
    assert run(*arguments) == 2
    assert message in capsys.readouterr().err
    assert not arguments[-1].exists()


def test_cameras_chooses_among_those_of_a_calibration(arguments, tmp_path):
    (tmp_path / "calib.txt").write_text(KITTI_CALIBRATION)
    assert run(*arguments, "--calibration", tmp_path / "calib.txt", "--cameras", 2, 3) == 0
    assert np.nanmedian(read(arguments[-1] / "depth.tiff")) == pytest.approx(3, rel=0.005)


def test_the_floor_of_the_raw_euroc_pairs_is_flat(data, tmp_path):
    out = tmp_path / "out"
    assert main(["run", str(data / "euroc/V1_01_easy"), "--out", str(out), "--every", "3"]) == 0
    camera, heights_m = summary(out)["cameras"][0], []
    rows, columns = np.mgrid[300:400, 60:740]  # from wall to wall, so that a lens that is undone wrongly bends it
    rays = np.dstack([(columns - camera["cx"]) / camera["fx"], (rows - camera["cy"]) / camera["fy"], 1 + 0 * rows])
    for path in sorted((out / "depth").iterdir()):
        points = rays * read(path)[rows, columns, None]
        points = points[np.isfinite(points[..., 2])]
        centre = points.mean(axis=0)
        normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
        off_m = abs((points - centre) @ normal)
        assert len(points) > 0.85 * rows.size
        assert np.sqrt(np.mean(off_m**2)) < 0.01
        assert np.percentile(off_m, 99) < 0.03
        heights_m.append(abs(centre @ normal))
    assert len(heights_m) == 4
    assert np.ptp(heights_m) < 0.01
