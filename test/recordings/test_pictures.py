import cv2
import numpy as np
import pytest
from matplotlib import colormaps

from stereo_depth_ros import StereoError
from stereo_depth_ros.depth.status import Status
from stereo_depth_ros.recordings import pictures


def test_what_is_not_a_depth_has_colours_of_its_own():
    painted = pictures.colorize(np.array([[np.nan, -np.inf, np.inf, 1, -5, 2, 9]]), (1, 2))[0].tolist()
    assert painted[:3] == [[0, 0, 0], [255, 0, 255], [255, 255, 255]]
    assert painted[3] == painted[4] != painted[5] == painted[6]


@pytest.mark.parametrize("name", ["turbo_r", "plasma", "viridis", "coolwarm"])
@pytest.mark.parametrize("log", [False, True])
def test_pictures_have_the_colours_of_their_bars(name, log):
    values = (np.geomspace if log else np.linspace)(1, 100, 50)
    expected = colormaps[name](np.linspace(0, 1, 50), bytes=True)[:, 2::-1]
    np.testing.assert_allclose(pictures.colorize(values[None], (1, 100), name, log)[0], expected.astype(int), atol=6)


def test_every_status_has_its_own_colour():
    assert len(np.unique(pictures.status_picture(np.array([list(Status)], np.uint8))[0], axis=0)) == len(Status)


def test_colour_bars_are_in_real_units_and_titles_stay_text():
    depth = np.tile(np.linspace(2, 4, 101), (20, 1))
    panels = [pictures.Panel("Depth", depth, "m", "turbo_r"), pictures.Panel("None", depth * np.nan, "m", "turbo")]
    figure = pictures.overview(panels, r"$\oops{$")
    figure.draw_without_rendering()
    (bar,) = figure.axes[0].child_axes
    assert (bar.get_ylabel(), bar.get_ylim()) == ("m", pytest.approx((2.02, 3.96)))


@pytest.mark.parametrize("shape", [(60, 80), (60, 80, 1), (60, 80, 3), (60, 80, 4)])
def test_any_camera_image_can_be_viewed(shape):
    shown = pictures.viewable(np.linspace(0, 4095, np.prod(shape)).astype(np.uint16).reshape(shape))
    assert (shown.shape, shown.dtype) == ((60, 80, 3), np.uint8)
    assert shown.max() > 200


def test_files_are_read_as_stored_or_refused_by_name(tmp_path):
    image = np.arange(4800, dtype=np.uint16).reshape(60, 80)
    (tmp_path / "é.png").write_bytes(pictures.encode_image(image))
    np.testing.assert_array_equal(pictures.read_image(tmp_path / "é.png"), image)
    (tmp_path / "cut.jpg").write_bytes(pictures.encode_image(image.astype(np.uint8), ".jpg")[:-200])
    (tmp_path / "empty.png").touch()
    for name in ("cut.jpg", "empty.png", "missing.png"):
        with pytest.raises(StereoError, match=name):
            pictures.read_image(tmp_path / name)


@pytest.mark.parametrize(("name", "white"), [("labels.png", 1), ("drawn.jpg", 255)])
def test_a_mask_is_zero_where_it_is_dark(tmp_path, name, white):
    mask = np.triu(np.ones((30, 40), np.uint8))
    cv2.imwrite(str(tmp_path / name), mask * white)
    np.testing.assert_array_equal(pictures.read_mask(tmp_path / name, (40, 30)), mask)
    with pytest.raises(StereoError, match="40x30, but the images are 30x40"):
        pictures.read_mask(tmp_path / name, (30, 40))
