"""The EEPROM of a Luxonis OAK camera, as DepthAI dumps it to JSON."""

import numpy as np

from ...errors import StereoError
from ..lens import Camera, resizing
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, pose

_MODELS = {0: "rational_polynomial", 1: "equidistant"}
_MONO_SIZES = ((1280, 800), (1280, 720))


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return "cameraData" in fields


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of the device's stereo pair, or of the requested sockets."""
    fields = merged(files)
    sockets = Fields({str(int(entry.number(0))): entry[1].tree for entry in fields["cameraData"]}, "cameraData")
    pair = request.cameras or fields["stereoRectificationData"].each("leftCameraSocket rightCameraSocket")
    left, right = (str(int(socket)) for socket in pair)
    from_left, from_right = _chain(sockets, left), _chain(sockets, right)
    shared = next((socket for socket in from_left if socket in from_right), None)
    if shared is None:
        raise StereoError(f"no extrinsics link the sockets {left} and {right}. Calibrate the device")
    cameras = [_camera(sockets[socket], request) for socket in (left, right)]
    return request.rig(cameras, np.linalg.inv(from_right[shared]) @ from_left[shared])


def _chain(sockets: Fields, socket: str) -> dict[str, np.ndarray]:
    """The pose, from `socket`, of each camera that its extrinsics lead to. Translations are stored in centimetres."""
    poses = {socket: np.eye(4)}
    while True:
        link = sockets[socket]["extrinsics"]
        target = str(int(link.number("toCameraSocket")))
        if target not in sockets or target in poses:
            return poses
        step = pose(link["rotationMatrix"].numbers(9), np.array(link["translation"].each("x y z")) / 100)
        poses[target], socket = step @ poses[socket], target


def _camera(fields: Fields, request: Request) -> Camera:
    kind = int(fields.number("cameraType", 0))
    if kind not in _MODELS:
        raise StereoError(f"the cameraType {kind} is not supported. Calibrate as perspective (0) or fisheye (1)")
    k = fields["intrinsicMatrix"].numbers(9).reshape(3, 3)
    # Early firmware states the colour camera's size for every camera.
    mono = next((size for size in _MONO_SIZES if (abs(2 * k[:2, 2] / size - 1) < 0.05).all()), None)
    stated = tuple(fields.each("width height"))
    width, height = request.size_for(k, mono if mono and stated == (1920, 1080) else stated)
    size = request.size or (width, height)
    if size != (width, height):
        # The sensors' other modes are binned by two, or cut about the centre (1280x720 from 1280x800), or both.
        scale = size[0] / width
        if scale not in (0.5, 1, 2) or not 0.85 < size[1] / (scale * height) < 1.15:
            raise StereoError(
                f"it is for {width}x{height}, and {size[0]}x{size[1]} is no plain binning of that. "
                "Use the calibrated mode, or the driver's camera_info"
            )
        k = resizing(scale) @ k
        k[1, 2] += (size[1] - scale * height) / 2
    d = fields["distortionCoeff"].numbers(4, 5, 8, 12, 14)
    return Camera.from_intrinsics(*size, k, d[:4] if kind == 1 else d, _MODELS[kind])
