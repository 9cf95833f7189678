"""One made-up rig, written as each calibration tool would write it."""

import json
from dataclasses import dataclass, field

import cv2
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from stereo_depth_ros import Camera, Rig
from stereo_depth_ros.camera.lens import intrinsics

from .cameras import pose_at

SIZE = (1280, 720)
LEFT = Camera.from_intrinsics(*SIZE, intrinsics(700, 701, 631.5, 352), (-0.17, 0.026, 0.0002, -0.0001))
RIGHT = Camera.from_intrinsics(*SIZE, intrinsics(698, 699, 646, 371.25), (-0.16, 0.025, -0.0003, 0.0002))
POSE = pose_at((0.12, 0.001, -0.002), (0.009, -0.02, 0.004))
RAW = Rig.from_pose(LEFT, RIGHT, POSE)
RECTIFIED = RAW.as_rectified()

_BODY_FROM_LEFT = pose_at((0.3, -0.1, 0.05), (1.2, -1.2, 1.2))
_BODY_FROM = _BODY_FROM_LEFT, _BODY_FROM_LEFT @ np.linalg.inv(POSE)
_SIDES = {"left": RAW.left, "right": RAW.right}


@dataclass(frozen=True)
class Sample:
    """The text of each file by its name, the options that `load_rig` needs, and the rig that it must give."""

    files: dict
    options: dict = field(default_factory=dict)
    rig: Rig = RAW

    def write(self, folder, change=lambda text: text):
        """Write the files, each as `change` turns it into text or bytes, and return their paths."""
        for name, text in self.files.items():
            content = change(text)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [folder / name for name in self.files]


def _list(values):
    return np.ravel(values).tolist()


def _row(values):
    return " ".join(map(repr, _list(values)))


def _pinhole(camera):
    return dict(zip(("fx", "fy", "cx", "cy"), _list(camera.k[[0, 1, 0, 1], [0, 1, 2, 2]]), strict=True))


def _lens(camera):
    return _pinhole(camera) | dict(zip(("k1", "k2", "p1", "p2", "k3"), _list(camera.d), strict=True))


def _yaml(tree):
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=None)


def _matrix(values):
    rows, cols = np.atleast_2d(values).shape
    return {"rows": rows, "cols": cols, "data": _list(values)}


def _storage(suffix, entries):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in entries.items():
        storage.write(name, np.atleast_2d(value).copy() if isinstance(value, np.ndarray) else value)
    return storage.releaseAndGetString()


def _ros(c):
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    matrices = dict(zip(names, map(_matrix, (c.k, c.d, c.r, c.p)), strict=True))
    return _yaml({"image_width": c.width, "image_height": c.height, "distortion_model": c.model, **matrices})


def _echo(c):
    arrays = {name: _list(getattr(c, name)) for name in "dkrp"}
    roi = {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False}
    message = {"height": c.height, "width": c.width, "distortion_model": c.model, **arrays, "binning_x": 0, "roi": roi}
    return (yaml.safe_dump(message) + "---\n") * 2


def _ost(side, c):
    blocks = {"camera matrix": c.k, "distortion": c.d[None], "rectification": c.r, "projection": c.p}
    head = f"# oST version 5.0 parameters\n\n[image]\n\nwidth\n{c.width}\n\nheight\n{c.height}\n\n[stereo/{side}]\n"
    return head + "".join("\n".join(["", name, *map(_row, rows), ""]) for name, rows in blocks.items())


def _kalibr(c, **more):
    model = {"camera_model": "pinhole", "distortion_model": "radtan", "distortion_coeffs": _list(c.d[:4])}
    return {**model, "intrinsics": list(_pinhole(c).values()), "resolution": list(SIZE), **more}


def _opencv(suffix):
    lenses = {"M1": LEFT.k, "D1": LEFT.d, "M2": RIGHT.k, "D2": RIGHT.d}
    millimetres = {"R": POSE[:3, :3], "T": POSE[:3, 3:] * 1000}
    files = {f"intrinsics{suffix}": _storage(suffix, lenses), f"extrinsics{suffix}": _storage(suffix, millimetres)}
    return Sample(files, {"size": SIZE, "baseline_m": RAW.baseline_m})


def _opencv_without_pose():
    entries = {f"{m}{i}": getattr(c, m.lower()) for i, c in enumerate(_SIDES.values(), 1) for m in "KDRP"}
    text = _storage(".yml", {"image_width": SIZE[0], "image_height": SIZE[1], **entries})
    return Sample({"stereo.yml": text}, {"baseline_m": RAW.baseline_m})


def _kitti_raw():
    lines = ["calib_time: 09-Jan-2012 13:57:47"]
    for index, c in enumerate(_SIDES.values()):
        entries = {"S": SIZE, "K": c.k, "D": c.d, "S_rect": SIZE, "R_rect": c.r, "P_rect": c.p}
        lines += [f"{name}_0{index}: {_row(values)}" for name, values in entries.items()]
    return "\n".join(lines)


def _middlebury():
    k = "[" + "; ".join(map(_row, RECTIFIED.left.k)) + "]"
    return f"cam0={k}\ncam1={k}\ndoffs=0\nbaseline={RAW.baseline_m * 1000}\nwidth={SIZE[0]}\nheight={SIZE[1]}\n"


def _zed():
    values = _list([POSE[:3, 3] * -1000, cv2.Rodrigues(POSE[:3, :3])[0][:, 0]])
    stereo = dict(zip(("Baseline", "TY", "TZ", "RX_HD", "CV_HD", "RZ_HD"), values, strict=True))
    sections = {"LEFT_CAM_HD": _lens(LEFT), "RIGHT_CAM_HD": _lens(RIGHT), "STEREO": stereo}
    return "".join(f"[{name}]\n" + "".join(f"{k}={v}\n" for k, v in keys.items()) for name, keys in sections.items())


def _orbslam(entries, **cameras):
    flat = {f"{name}.{key}": value for name, values in cameras.items() for key, value in values.items()}
    tree = {"Camera.width": SIZE[0], "Camera.height": SIZE[1], **flat, **entries}
    return {"rig.yaml": "%YAML:1.0\n" + yaml.safe_dump(tree)}


def _orbslam_2_side(c):
    return {"width": c.width, "height": c.height} | {m: _matrix(getattr(c, m.lower())) for m in "KDRP"}


def _basalt():
    names = "px", "py", "pz", "qx", "qy", "qz", "qw"
    poses = [_list(m[:3, 3]) + _list(Rotation.from_matrix(m[:3, :3]).as_quat()) for m in _BODY_FROM]
    rational = dict.fromkeys(("k4", "k5", "k6"), 0.0)
    return {
        "T_imu_cam": [dict(zip(names, pose, strict=True)) for pose in poses],
        "intrinsics": [{"camera_type": "pinhole-radtan8", "intrinsics": _lens(c) | rational} for c in (LEFT, RIGHT)],
        "resolution": [SIZE, SIZE],
    }


def _depthai():
    def socket(c, target, pose):
        centimetres = dict(zip("xyz", _list(pose[:3, 3] * 100), strict=True))
        link = {"toCameraSocket": target, "rotationMatrix": pose[:3, :3].tolist(), "translation": centimetres}
        lens = {"intrinsicMatrix": c.k.tolist(), "distortionCoeff": _list(np.pad(c.d, (0, 9)))}
        return {"width": c.width, "height": c.height, "cameraType": 0, "extrinsics": link, **lens}

    return {
        "cameraData": [[2, socket(RIGHT, -1, np.eye(4))], [1, socket(LEFT, 2, POSE)]],
        "stereoRectificationData": {"leftCameraSocket": 1, "rightCameraSocket": 2},
    }


_KITTI = [_row(camera.p) for camera in _SIDES.values()]
_WITH_IMU = list(zip((LEFT, RIGHT), _BODY_FROM, strict=True))
_CHAIN = {"cam0": _kalibr(LEFT), "cam1": _kalibr(RIGHT, T_cn_cnm1=POSE.tolist())}
_OPENVINS = {f"cam{i}": _kalibr(c, T_imu_cam=m.tolist()) for i, (c, m) in enumerate(_WITH_IMU)}
_ORBSLAM_3 = {"Camera.type": "PinHole", "Stereo.T_c1_c2": _matrix(np.linalg.inv(POSE))}

SAMPLES = {
    "ros": Sample({f"{side}.yaml": _ros(c) for side, c in _SIDES.items()}),
    "ros echo": Sample({f"{side}_info.yaml": _echo(c) for side, c in _SIDES.items()}),
    "ost": Sample({"ost.txt": "".join(_ost(side, c) for side, c in _SIDES.items())}),
    "kalibr": Sample({"camchain.yaml": _yaml(_CHAIN)}),
    "openvins": Sample({"chain.yaml": "%YAML:1.0\n" + _yaml(_OPENVINS)}),
    "euroc": Sample({f"cam{i}/sensor.yaml": _yaml(_kalibr(c, T_BS=_matrix(m))) for i, (c, m) in enumerate(_WITH_IMU)}),
    "opencv yaml": _opencv(".yml"),
    "opencv xml": _opencv(".xml"),
    "opencv json": _opencv(".json"),
    "opencv without pose": _opencv_without_pose(),
    "kitti": Sample({"calib.txt": "P0: {}\nP1: {}\n".format(*_KITTI)}, {"size": SIZE}, RECTIFIED),
    "kitti unlabelled": Sample({"calib.txt": "\n".join(_KITTI)}, {"size": SIZE}, RECTIFIED),
    "kitti raw": Sample({"calib_cam_to_cam.txt": _kitti_raw()}, rig=RECTIFIED),
    "middlebury": Sample({"calib.txt": _middlebury()}, rig=RECTIFIED),
    "zed": Sample({"SN1.conf": _zed()}, {"size": SIZE}),
    "orbslam 2": Sample(_orbslam({}, LEFT=_orbslam_2_side(RAW.left), RIGHT=_orbslam_2_side(RAW.right))),
    "orbslam 2 rectified": Sample(
        _orbslam({"Camera.bf": RAW.focal_px * RAW.baseline_m}, Camera=_pinhole(RECTIFIED.left)), rig=RECTIFIED
    ),
    "orbslam 3": Sample(_orbslam(_ORBSLAM_3, Camera1=_lens(LEFT), Camera2=_lens(RIGHT))),
    "orbslam 3 rectified": Sample(
        _orbslam({"Camera.type": "Rectified", "Stereo.b": RAW.baseline_m}, Camera1=_pinhole(RECTIFIED.left)),
        rig=RECTIFIED,
    ),
    "basalt": Sample({"calibration.json": json.dumps({"value0": _basalt()}, indent=4)}),
    "depthai": Sample({"eeprom.json": json.dumps(_depthai(), indent="\t")}),
}
