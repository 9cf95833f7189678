import cv2
import numpy as np
import pytest

from stereo_depth_ros.errors import StereoError
from stereo_depth_ros.recordings.datasets import read_dataset, read_pfm

COUNTS = {"middlebury2001": 3, "middlebury2003": 2, "middlebury2005": 3, "middlebury2006": 10}
COUNTS |= {"middlebury2014": 8, "eth3d": 9, "kitti2015": 15}
TRUTH = np.array([[1, 2, np.inf], [4, 5, 6]], np.float32)


def mismatch(sample, disparity):
    y, x = np.indices(disparity.shape, np.float32)
    warped = cv2.remap(sample.right, x - np.nan_to_num(disparity), y, cv2.INTER_LINEAR)
    return -np.corrcoef(warped[sample.visible], sample.left[sample.visible])[0, 1]


@pytest.mark.parametrize("name", COUNTS)
def test_the_truth_of_each_public_layout_aligns_its_images(data, name):
    samples = list(read_dataset(data / name))
    assert len(samples) >= COUNTS[name]
    for sample in samples[:3]:
        assert np.isfinite(sample.disparity[sample.visible]).all()
        assert mismatch(sample, sample.disparity) < min(mismatch(sample, sample.disparity * s) for s in (0.8, 1.25))


def test_middlebury_2014_keeps_its_offset_and_unit(data):
    (sample,) = read_dataset(data / "middlebury2014/Pipes")
    assert (sample.rig.disparity_offset, sample.rig.baseline_m) == pytest.approx((-19.331, 0.236922), abs=2e-3)
    assert 60 < np.nanmax(sample.disparity) < 75


@pytest.mark.parametrize(("scale", "order"), [(b"-0.003922", "<f4"), (b"1.0", ">f4")])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_pfm_scale_gives_only_the_byte_order(tmp_path, scale, order, newline):
    (tmp_path / "d.pfm").write_bytes(newline.join([b"Pf", b"3 2", scale, TRUTH[::-1].astype(order).tobytes()]))
    np.testing.assert_array_equal(read_pfm(tmp_path / "d.pfm"), [[1, 2, np.nan], [4, 5, 6]])


@pytest.mark.parametrize("content", [b"", b"Pf\n3 2\n-1\nshort", b"PF\n1 1\n-1\n1234", b"Pf\n99999 99999\n-1\n"])
def test_a_broken_pfm_is_named(tmp_path, content):
    (tmp_path / "d.pfm").write_bytes(content)
    with pytest.raises(StereoError, match=r"d\.pfm"):
        read_pfm(tmp_path / "d.pfm")


def write_kitti(root, folders):
    truth = np.full((20, 30), 512, np.uint16)
    images = np.zeros((20, 30), np.uint8), np.zeros((20, 30), np.uint8), truth, np.where(np.arange(30) < 2, 0, truth)
    for folder, image in zip(folders, images, strict=True):
        (root / folder).mkdir(parents=True)
        cv2.imwrite(str(root / folder / "000000_10.png"), image)


@pytest.mark.parametrize(
    "folders", [("image_2", "image_3", "disp_occ_0", "disp_noc_0"), ("image_0", "image_1", "disp_occ", "disp_noc")]
)
def test_kitti_as_unpacked_has_hidden_pixels_too(tmp_path, folders):
    write_kitti(tmp_path / "training", folders)
    (sample,) = read_dataset(tmp_path)
    assert (sample.disparity == 2).all()
    assert sample.visible.sum() == 20 * 28


def test_missing_and_mismatched_files_are_named(tmp_path):
    with pytest.raises(StereoError, match="not a folder of scenes"):
        read_dataset(tmp_path)
    write_kitti(tmp_path, ("image_2", "image_3", "disp_occ_0", "disp_noc_0"))
    cv2.imwrite(str(tmp_path / "image_3/000000_10.png"), np.zeros((10, 15), np.uint8))
    with pytest.raises(StereoError, match="15x10 and 30x20"):
        list(read_dataset(tmp_path))
    (tmp_path / "image_3/000000_10.png").unlink()
    with pytest.raises(StereoError, match="image_3"):
        list(read_dataset(tmp_path))
