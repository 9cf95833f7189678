import numpy as np
import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.camera.intensity import to_8_bit, to_grey

TEXTURE = np.random.default_rng(0).integers(0, 200, (120, 160)).astype(np.uint16)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
def test_a_grey_scene_keeps_its_values_in_any_layout(dtype, channels):
    image = (np.multiply.outer(TEXTURE, np.ones(channels))).astype(dtype)[::-1]
    grey = to_grey(image)
    np.testing.assert_allclose(grey, TEXTURE[::-1], atol=1e-3)
    assert grey.flags.c_contiguous and grey.dtype.isnative


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "Check that it was read"),
        (np.zeros((4, 4, 2), np.uint8), r"not of shape \(4, 4, 2\)"),
        (np.zeros((0, 4), np.uint8), r"not of shape \(0, 4\)"),
        (np.zeros((4, 4), np.int64), "not int64"),
    ],
)
def test_what_is_no_image_is_refused(image, message):
    with pytest.raises(StereoError, match=message):
        to_grey(image)


@pytest.mark.parametrize(("shift", "lamp"), [(0, 0), (0, 1023), (0, 4095), (4, 4095), (6, 1023)])
def test_dim_texture_keeps_its_levels_beside_a_lamp_wherever_the_bits_lie(shift, lamp):
    image = TEXTURE + 300
    image[:10] = lamp
    left, right = to_8_bit(image << shift, image[:, ::-1] << shift)
    np.testing.assert_array_equal(left, right[:, ::-1])
    assert left.dtype == np.uint8 and len(np.unique(left[10:])) == 200
    assert (np.diff(left.ravel()[image.argsort(axis=None)].astype(int)) >= 0).all()


def test_a_blank_images_noise_is_not_blown_up():
    assert np.ptp(to_8_bit(*[TEXTURE % 4 + 2000] * 2)[0]) <= 4


def test_floats_with_gaps_and_unlike_types_keep_their_texture():
    floats = (TEXTURE / 200).astype(np.float32)
    floats[0, :2] = np.nan, np.inf
    for image in to_8_bit(floats, TEXTURE):
        assert np.corrcoef(image[1:].ravel(), TEXTURE[1:].ravel())[0, 1] > 0.99
