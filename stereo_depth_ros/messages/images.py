"""sensor_msgs/Image and CompressedImage to arrays, and arrays to Image."""

import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..errors import StereoError
from .header import Fields
from .pictures import check_size, decode_picture
from .settings import InputSettings


@dataclass(frozen=True)
class _Encoding:
    dtype: str
    channels: int = 1
    to_bgr: int | None = None
    block: tuple[int, int] = (1, 1)  # Width and height must be multiples of these.
    rows_per_row: float = 1  # Planar formats keep their colour in extra rows.


# OpenCV names a Bayer pattern by the second row's second and third pixels, and ROS by the first four.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}


def _encodings_of_depth(bits: int) -> dict[str, _Encoding]:
    dtype = f"u{bits // 8}"
    return {
        **dict.fromkeys([f"mono{bits}", f"{bits}UC1"], _Encoding(dtype)),
        **dict.fromkeys([f"bgr{bits}", f"{bits}UC3"], _Encoding(dtype, 3)),
        **dict.fromkeys([f"bgra{bits}", f"{bits}UC4"], _Encoding(dtype, 4, cv2.COLOR_BGRA2BGR)),
        f"rgb{bits}": _Encoding(dtype, 3, cv2.COLOR_RGB2BGR),
        f"rgba{bits}": _Encoding(dtype, 4, cv2.COLOR_RGBA2BGR),
        **{f"bayer_{pattern}{bits}": _Encoding(dtype, 1, code) for pattern, code in _BAYER.items()},
    }


_ENCODINGS = {
    **_encodings_of_depth(8),
    **_encodings_of_depth(16),
    "32FC1": _Encoding("f4"),
    **dict.fromkeys(["uyvy", "yuv422"], _Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY, (2, 1))),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], _Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2, (2, 1))),
    "nv21": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), 1.5),
    "nv12": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), 1.5),
}

_NAMES = {
    ("uint8", 1): "mono8",
    ("uint8", 3): "bgr8",
    ("uint8", 4): "bgra8",
    ("uint16", 1): "mono16",
    ("uint16", 3): "bgr16",
    ("uint16", 4): "bgra16",
    ("float32", 1): "32FC1",
    ("float32", 3): "32FC3",
}


def decode_image(message: Any) -> np.ndarray:
    """An Image or a CompressedImage as a grey or BGR array, which may be a view of the message."""
    if hasattr(message, "format"):
        return _decompress(message)
    check_size(message.width, message.height, "an image")
    encoding = _ENCODINGS.get(message.encoding)
    if encoding is None:
        return _through_cv_bridge(message)
    return _to_bgr(_view(message, encoding), encoding)


def split_views(image: np.ndarray, layout: str) -> tuple[np.ndarray, np.ndarray]:
    """The two halves of a side_by_side or stacked frame."""
    axis, extent = (1, "width") if layout == "side_by_side" else (0, "height")
    if image.shape[axis] % 2:
        raise StereoError(f"a {layout} frame needs an even {extent}, not {image.shape[axis]}: check `layout`")
    first, second = np.split(image, 2, axis)
    return first, second


def decode_pair(first: Any, second: Any | None, settings: InputSettings) -> tuple[np.ndarray, np.ndarray]:
    """The left and right images of a pair of messages, or of one message that holds both."""
    image = decode_image(first)
    left, right = split_views(image, settings.layout) if second is None else (image, decode_image(second))
    return (right, left) if settings.swap_cameras else (left, right)


def image_fields(image: np.ndarray, header: Fields, encoding: str | None = None) -> Fields:
    """A sensor_msgs/Image of a grey or BGR array."""
    height, width = image.shape[:2]
    data = np.ascontiguousarray(image).reshape(-1).view(np.uint8)
    return {
        "header": header,
        "height": height,
        "width": width,
        "encoding": encoding or _NAMES[image.dtype.name, image.size // (height * width)],
        "is_bigendian": 0,
        "step": data.size // height,
        "data": data,
    }


def _view(message: Any, encoding: _Encoding) -> np.ndarray:
    width, height, step = message.width, message.height, message.step
    dtype = np.dtype(encoding.dtype).newbyteorder(">" if message.is_bigendian else "<")
    rows, row_bytes = int(height * encoding.rows_per_row), width * encoding.channels * dtype.itemsize
    data = np.frombuffer(message.data, np.uint8)
    what = f"a {width}x{height} {message.encoding} image"
    if width % encoding.block[0] or height % encoding.block[1]:
        raise StereoError(f"{what} is impossible, as that encoding needs even sizes: check the camera driver")
    if step < row_bytes:
        raise StereoError(f"{what} needs a step of {row_bytes} bytes or more, not {step}: check the camera driver")
    # A whole extra row or more means that the step or the encoding is wrong, and the picture would be garbage.
    if not (rows - 1) * step + row_bytes <= data.size < (rows + 1) * step:
        raise StereoError(
            f"{what} with step {step} needs {rows * step} bytes, but the message has {data.size}: "
            "check the camera driver and its connection"
        )
    pixels = np.ascontiguousarray(np.ndarray((rows, row_bytes), np.uint8, data, strides=(step, 1))).view(dtype)
    shape = (rows, width) if encoding.channels == 1 else (rows, width, encoding.channels)
    return pixels.astype(encoding.dtype, copy=False).reshape(shape)


def _to_bgr(image: np.ndarray, encoding: _Encoding) -> np.ndarray:
    return image if encoding.to_bgr is None else cv2.cvtColor(image, encoding.to_bgr)


def _decompress(message: Any) -> np.ndarray:
    try:
        image = decode_picture(bytes(memoryview(message.data)), f"a CompressedImage of format {message.format!r}")
    except StereoError as error:
        raise StereoError(f"{error}. Check the camera driver, or use the raw topic") from None
    source = message.format.partition(";")[0].strip()
    if image.ndim == 2 and source.startswith("bayer_") and source in _ENCODINGS:  # Compressed as a grey mosaic.
        return _to_bgr(image, _ENCODINGS[source])
    return image if image.ndim == 2 or image.shape[2] == 3 else cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)


def _through_cv_bridge(message: Any) -> np.ndarray:
    remedy = "make the driver publish mono8, mono16, bgr8, rgb8, Bayer or YUV"
    try:
        from cv_bridge import CvBridge, CvBridgeError
    except ImportError:
        raise StereoError(f"the encoding {message.encoding!r} needs cv_bridge: install it, or {remedy}") from None
    plain_numbers = re.fullmatch(r"\d+[USF]C\d*", message.encoding)
    try:
        image = CvBridge().imgmsg_to_cv2(message, "passthrough" if plain_numbers else "bgr8")
    except (CvBridgeError, TypeError, ValueError) as error:
        raise StereoError(f"cv_bridge cannot read the encoding {message.encoding!r} ({error}): {remedy}") from None
    return image.astype(np.float32) if plain_numbers else image
