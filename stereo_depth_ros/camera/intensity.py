"""From the arrays that cameras give to the grey, 8-bit images that are matched."""

import cv2
import numpy as np

from ..errors import StereoError

_TO_GREY = {3: cv2.COLOR_BGR2GRAY, 4: cv2.COLOR_BGRA2GRAY}
_LEVEL_BITS = 12


def to_grey(image: np.ndarray) -> np.ndarray:
    """A contiguous 2-D image from grey, BGR or BGRA. uint8 and uint16 stay as they are; floats become float32."""
    if not isinstance(image, np.ndarray):
        raise StereoError(f"an image must be a NumPy array, not {type(image).__name__}. Check that it was read")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise StereoError(f"an image must be height x width, with 1, 3 or 4 channels, not of shape {image.shape}")
    if image.dtype.kind == "f":
        dtype = np.dtype(np.float32)
    elif image.dtype.kind == "u" and image.itemsize <= 2:
        dtype = image.dtype.newbyteorder("=")
    else:
        raise StereoError(f"an image must be uint8, uint16 or float, not {image.dtype}. Convert it with astype")
    image = np.ascontiguousarray(image, dtype)
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[2] == 1 else cv2.cvtColor(image, _TO_GREY[image.shape[2]])


def to_8_bit(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Map two grey images to uint8 by one rising curve, which spends its 256 levels on the values that occur.

    So 10 or 12 bits keep their detail wherever they lie in a 16-bit word, also beside a bright lamp.
    """
    if left.dtype != right.dtype:  # they share no scale, so each gets a curve of its own
        return to_8_bit(left, left)[0], to_8_bit(right, right)[0]
    if left.dtype == np.uint8:
        return left, right
    if left.dtype.kind == "f":
        left, right = _to_16_bit(left, right)
    curve = _tone_curve(np.concatenate([left[::3, ::3].ravel(), right[::3, ::3].ravel()]))
    return curve.take(left), curve.take(right)


def _to_16_bit(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    pair = np.nan_to_num(np.stack([left, right]), nan=0, posinf=0, neginf=0)
    low, high = float(pair.min(initial=0)), float(pair.max())
    return ((pair - low) * (65535 / (high - low or 1))).round().astype(np.uint16)


def _tone_curve(sample: np.ndarray) -> np.ndarray:
    """A table from 16 to 8 bits. Its slope is at most one step a 12-bit level, so that noise is not blown up."""
    counts = np.bincount(sample)
    brightest = int(np.searchsorted(counts.cumsum(), 0.999 * sample.size))  # a few hot pixels do not set the bit depth
    shift = max(brightest.bit_length() - _LEVEL_BITS, 0)
    counts = np.add.reduceat(counts, np.arange(0, counts.size, 1 << shift))
    levels = np.minimum(counts / max(sample.size / 2**16, 1), 1).cumsum()
    levels -= levels[0]
    curve = (levels * (255 / max(levels[-1], 255))).round().astype(np.uint8).repeat(1 << shift)
    return np.pad(curve, (0, 2**16 - curve.size), mode="edge")
