"""Stand-ins for message objects, which messages/ reads by their attributes alone, and scenes with plain truth."""

from types import SimpleNamespace

import cv2
import numpy as np

from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rig import Camera, Rig

SMALL_RIG = Rig.rectified(width=160, height=96, focal_px=120.0, baseline_m=0.1)


def as_object(fields):
    if isinstance(fields, list):
        return [as_object(item) for item in fields]
    return SimpleNamespace(**{k: as_object(v) for k, v in fields.items()}) if isinstance(fields, dict) else fields


def verged_rig(size=(320, 240), model="plumb_bob", distortion=(-0.2, 0.05, 0.001, -0.001, 0), vertical=False):
    """Raw, distorted cameras that toe in, and whose rectified principal points differ by 7.5 px."""
    width, height = size
    focal, along = 0.8 * width, np.eye(3)[int(vertical)]
    cameras = []
    for side, turn_deg in enumerate([(0.4, 2.0, 0.5), (-0.3, -1.5, -0.4)]):
        k = intrinsics(focal + 3 * side, focal + 2 * side, width / 2 + 3 - 5 * side, height / 2 - 2 + side)
        p = intrinsics(focal, focal, width / 2, height / 2) @ np.eye(3, 4)
        p[:, 2:] -= side * np.outer(along, [7.5, focal * 0.12])
        cameras.append(Camera(width, height, model, k, distortion, cv2.Rodrigues(np.radians(turn_deg))[0], p))
    return Rig(*cameras)


def cloud_array(message):
    """A PointCloud2 as a structured array, read by its own field list."""
    names, offsets = zip(*((field.name, field.offset) for field in message.fields), strict=True)
    formats = ["<u4" if name == "rgb" else "<f4" for name in names]
    dtype = np.dtype({"names": names, "offsets": offsets, "formats": formats, "itemsize": message.point_step})
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width)


def xyz(message):
    cloud = cloud_array(message)
    return np.stack([cloud[axis] for axis in "xyz"], axis=-1)


def shifted_pair(size=(160, 96), disparity=8, seed=0):
    """A flat wall: at 1.5 m for SMALL_RIG."""
    width, height = size
    noise = np.random.default_rng(seed).uniform(0, 255, (height, width + disparity)).astype(np.float32)
    wall = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1.0), None, 10, 245, cv2.NORM_MINMAX).astype(np.uint8)
    return wall[:, :width].copy(), wall[:, disparity:].copy()


def encoded(bgr, encoding, padding=0, big_endian=False):
    """The fields of an Image, but for its header, that shows an 8-bit BGR picture in any supported encoding."""
    pixels = _pixels(bgr, encoding)
    if "16" in encoding:
        pixels = (pixels.astype(np.uint16) * 16).astype(">u2" if big_endian else "<u2")
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    return {
        "height": bgr.shape[0],
        "width": bgr.shape[1],
        "encoding": encoding,
        "is_bigendian": int(big_endian),
        "step": rows.shape[1],
        "data": rows.ravel(),
    }


def _pixels(bgr, encoding):
    planes = dict(zip("bgr", bgr.transpose(2, 0, 1), strict=True), a=np.full(bgr.shape[:2], 9, np.uint8))
    if encoding.startswith(("mono", "8UC1", "16UC1")):
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if encoding.startswith(("rgb", "bgr")):
        return np.dstack([planes[letter] for letter in encoding.rstrip("168")])
    if encoding.startswith("bayer_"):
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for (row, column), letter in zip(np.ndindex(2, 2), encoding[6:10], strict=True):
            mosaic[row::2, column::2] = planes[letter][row::2, column::2]
        return mosaic
    height, width = bgr.shape[:2]
    y, u, v = np.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).ravel(), [height * width, height * width * 5 // 4])
    y = y.reshape(height, width)
    chroma = np.stack([v, u] if encoding == "nv21" else [u, v], axis=1).reshape(height // 2, width)
    if encoding.startswith("nv"):
        return np.vstack([y, chroma])
    chroma = chroma.repeat(2, axis=0)
    return np.dstack([chroma, y] if encoding in ("uyvy", "yuv422") else [y, chroma])


ENCODINGS = [
    *("mono8", "mono16", "8UC1", "16UC1", "yuyv", "uyvy", "yuv422", "yuv422_yuy2", "nv21", "nv12"),
    *(f"{order}{bits}" for order in ("rgb", "bgr", "rgba", "bgra") for bits in (8, 16)),
    *(f"bayer_{pattern}{bits}" for pattern in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)),
]
