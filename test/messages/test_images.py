import struct
import sys
import zlib

import cv2
import numpy as np
import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.messages.header import header_fields
from stereo_depth_ros.messages.images import decode_image, decode_pair, image_fields
from stereo_depth_ros.messages.settings import InputSettings
from support.messages import ENCODINGS, as_object, encoded

ROWS, COLUMNS = np.indices((24, 32))
PICTURE = np.dstack([40 + ROWS, 110 + COLUMNS, 220 - ROWS - COLUMNS]).astype(np.uint8)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)


def compressed(content, format="jpeg"):
    return as_object({"format": format, "data": np.frombuffer(content, np.uint8)})


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture(encoding, padding, big_endian):
    image = decode_image(as_object(encoded(PICTURE, encoding, padding, big_endian)))
    assert image.dtype == (np.uint16 if "16" in encoding else np.uint8)
    expected, scale = GREY if image.ndim == 2 else PICTURE, 16 if "16" in encoding else 1
    lossy = encoding.startswith(("bayer", "yu", "uy", "nv"))
    np.testing.assert_allclose(image / scale, expected, atol=5 * lossy)


@pytest.mark.parametrize("image", [GREY, PICTURE, GREY * np.uint16(200), GREY / np.float32(3), PICTURE[::2, 1::2]])
def test_an_array_survives_the_round_trip(image):
    np.testing.assert_array_equal(decode_image(as_object(image_fields(image, header_fields(0, "")))), image)


def test_the_last_row_needs_no_padding():
    fields = encoded(PICTURE, "mono8", padding=8)
    np.testing.assert_array_equal(decode_image(as_object(fields | {"data": fields["data"][:-8]})), GREY)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"data": np.zeros(767, np.uint8)}, "needs 768 bytes, but the message has 767"),
        ({"data": np.zeros(0, np.uint8)}, "has 0"),
        ({"data": np.zeros(3 * 768, np.uint8)}, "has 2304"),
        ({"step": 31}, "step of 32"),
        ({"width": 0}, "empty"),
        ({"width": 100_000, "height": 100_000}, "limit"),
        ({"encoding": "yuyv", "width": 15}, "even"),
        ({"encoding": "nv21"}, "needs 1152 bytes"),
    ],
)
def test_a_bad_image_is_refused_with_its_numbers(change, said):
    with pytest.raises(StereoError, match=said):
        decode_image(as_object(encoded(PICTURE, "mono8") | change))


def test_other_encodings_name_cv_bridge_where_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv_bridge", None)
    with pytest.raises(StereoError, match="'16SC1' needs cv_bridge"):
        decode_image(as_object(encoded(PICTURE, "mono16") | {"encoding": "16SC1"}))


def test_other_encodings_go_to_cv_bridge():
    pytest.importorskip("cv_bridge", reason="cv_bridge comes only with a ROS installation")
    image = decode_image(as_object(encoded(PICTURE, "mono16") | {"encoding": "16SC1"}))
    np.testing.assert_array_equal(image, GREY * 16.0)


@pytest.mark.parametrize(
    ("image", "suffix", "format", "expected", "tolerance"),
    [
        (PICTURE, ".jpg", "rgb8; jpeg compressed bgr8", PICTURE, 5),
        (GREY, ".jpg", "jpeg", GREY, 2),
        (GREY * np.uint16(16), ".png", "mono16; png compressed ", GREY * np.uint16(16), 0),
        (cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA), ".png", "png", PICTURE, 0),
        (encoded(PICTURE, "bayer_grbg8")["data"].reshape(24, 32), ".png", "bayer_grbg8; png compressed ", PICTURE, 5),
    ],
)
def test_compressed_images(image, suffix, format, expected, tolerance):
    decoded = decode_image(compressed(cv2.imencode(suffix, image)[1].tobytes(), format))
    np.testing.assert_allclose(decoded.astype(int), expected, atol=tolerance)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.97])
def test_a_compressed_image_cut_short_is_refused(suffix, kept):
    content = cv2.imencode(suffix, np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))[1].tobytes()
    with pytest.raises(StereoError, match="damaged"):
        decode_image(compressed(content[: int(len(content) * kept)]))


@pytest.mark.parametrize("side", [5000, 10_000, 30_000])
def test_a_huge_compressed_image_is_refused_by_its_header(side):
    content = cv2.imencode(".png", GREY)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(StereoError, match="limit"):
        decode_image(compressed(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:], "png"))


@pytest.mark.parametrize(("layout", "join"), [("side_by_side", np.hstack), ("stacked", np.vstack)])
@pytest.mark.parametrize("swap", [False, True])
def test_one_frame_holds_both_views(layout, join, swap):
    message = as_object(image_fields(join([GREY, 255 - GREY]), header_fields(0, "")))
    pair = decode_pair(message, None, InputSettings(layout=layout, swap_cameras=swap))
    np.testing.assert_array_equal(pair, [255 - GREY, GREY] if swap else [GREY, 255 - GREY])


def test_an_odd_frame_cannot_be_split():
    message = as_object(image_fields(GREY[:, 1:], header_fields(0, "")))
    with pytest.raises(StereoError, match="even width, not 31"):
        decode_pair(message, None, InputSettings(layout="side_by_side"))
