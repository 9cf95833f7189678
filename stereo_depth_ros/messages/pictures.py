"""The bytes of a picture, from a message or a file, to an array."""

import io
import warnings

import cv2
import numpy as np

from ..camera.lens import MAX_PIXELS, MAX_SIDE_PX
from ..errors import StereoError

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
_LIMIT = f"the limit of {MAX_SIDE_PX} px a side and {MAX_PIXELS:,} pixels"


def check_size(width: int, height: int, what: str) -> None:
    """Refuse an image that is empty or too large to process."""
    if min(width, height) < 1 or max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise StereoError(f"{what} is {width}x{height}, which is empty or past {_LIMIT}: use another camera mode")


def decode_picture(content: bytes, what: str) -> np.ndarray:
    """A picture as it is stored: grey or BGR(A), in its own bit depth. Errors begin with `what`."""
    from PIL import Image  # Raw topics should not wait for it.

    damaged = StereoError(f"{what} is damaged or is not a picture; JPEG, PNG, TIFF, BMP, WebP and PGM are read")
    try:  # OpenCV cannot tell a size without first making room for that many pixels.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise StereoError(f"{what} is past {_LIMIT}: use another camera mode") from None
    except (OSError, ValueError):
        raise damaged from None
    check_size(*picture.size, what)
    # Some versions of OpenCV fill the missing end of a JPEG with grey and say nothing.
    cut_short = picture.format == "JPEG" and content.rfind(b"\xff\xd9") < content.rfind(b"\xff\xda")
    image = None if cut_short else cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise damaged
    return image
