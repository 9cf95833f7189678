"""Stereo data sets with true disparity, each in its published layout: Middlebury, KITTI and ETH3D."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..camera.formats import load_rig
from ..camera.rig import Rig
from ..errors import StereoError

# KITTI's calibration is a separate download. Its recording days are within 2% of these.
_KITTI_FOCAL_PX, _KITTI_BASELINE_M = 721.5, 0.535
_DEEPEST_FOLDER = 2


@dataclass(frozen=True, eq=False)
class Sample:
    """A grey pair and the truth about its rectified left view."""

    name: str
    left: np.ndarray
    right: np.ndarray
    disparity: np.ndarray
    """float32, NaN where unknown. Pixels that only the left camera sees are included where the source has them."""
    visible: np.ndarray
    """True where the disparity is known and both cameras see the point."""
    rig: Rig | None = None
    region: np.ndarray | None = None
    """The pixels that a generated scene is about, such as its fence."""

    def __post_init__(self) -> None:
        shapes = {self.disparity.shape, self.visible.shape}
        if self.rig is None:
            shapes |= {self.left.shape, self.right.shape}
        else:
            shapes.add(self.rig.left.rect_size[::-1])
        _require_one_size(self.name, shapes)


def read_dataset(folder: str | Path) -> Iterator[Sample]:
    """Yield every scene in `folder`, which is one scene or has them up to two levels down."""
    readers = list(_find_scenes(Path(folder), _DEEPEST_FOLDER)) if Path(folder).is_dir() else []
    if not readers:
        raise StereoError(
            f"{folder} is not a folder of scenes with true disparity. Give a Middlebury or ETH3D folder "
            "(disp0GT.pfm, disp0.pfm, disp1.png, disp2.png or disp2.pgm in each scene) "
            "or a KITTI training folder (disp_noc_0 or disp_noc)"
        )
    return (read() for read in readers)


def read_pfm(path: Path) -> np.ndarray:
    """Read a one-channel PFM file. Only the sign of its scale counts, whereas cv2.imread divides by it."""
    try:
        magic, size, scale, data = path.read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        if magic.strip() != b"Pf":
            raise ValueError("it does not begin with Pf")
        values = np.frombuffer(data, "<f4" if float(scale) < 0 else ">f4").reshape(height, width)
    except (OSError, ValueError) as error:
        raise StereoError(f"{path} is not a whole one-channel PFM file ({error}). Download it again") from error
    return np.where(np.isfinite(values), values, np.nan)[::-1].astype(np.float32)


def _find_scenes(folder: Path, levels: int) -> Iterator[Callable[[], Sample]]:
    for truth_name, read in _SCENE_READERS.items():
        if (folder / truth_name).is_file():
            yield partial(read, folder / truth_name)
            return
    for truth_name in _KITTI_FOLDERS:
        if (folder / truth_name).is_dir():
            yield from (partial(_read_kitti, path) for path in sorted((folder / truth_name).glob("[0-9]*.png")))
            return
    if levels:
        for child in sorted(folder.glob("*")):
            if child.is_dir():
                yield from _find_scenes(child, levels - 1)


def _require_one_size(name: object, shapes: set[tuple[int, ...]]) -> None:
    if len(shapes) > 1:
        sizes = " and ".join(sorted(f"{shape[1]}x{shape[0]}" for shape in shapes))
        raise StereoError(f"The files of {name} differ in size ({sizes}). Take them all from the same download")


def _read(path: Path, flags: int = cv2.IMREAD_GRAYSCALE) -> np.ndarray:
    image = cv2.imread(str(path), flags) if path.is_file() else None
    if image is None:
        raise StereoError(f"{path} is missing or is not an image. Unpack the data set's images beside its truth")
    return image


def _read_levels(path: Path, levels_per_px: float) -> np.ndarray:
    levels = _read(path, cv2.IMREAD_ANYDEPTH)
    return np.where(levels > 0, levels / levels_per_px, np.nan).astype(np.float32)


def _agrees_with_right(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where the right view's truth names the same point, as Middlebury derives its own masks."""
    column = np.rint(np.arange(left.shape[1]) - np.nan_to_num(left)).astype(int)
    there = np.take_along_axis(right, np.clip(column, 0, right.shape[1] - 1), 1)
    return (column >= 0) & (np.abs(there - left) <= 1)


def _sample(name: str, left: Path, right: Path, truth: np.ndarray, visible: np.ndarray, rig: Rig | None) -> Sample:
    images = _read(left), _read(right)
    _require_one_size(name, {array.shape for array in (*images, truth, visible)})
    return Sample(name, *images, truth, visible & np.isfinite(truth), rig)


def _read_pfm_scene(path: Path) -> Sample:
    """Middlebury 2014 and ETH3D. The full-size Middlebury scenes have the right view's truth in place of a mask."""
    scene, truth = path.parent, read_pfm(path)
    if path.name == "disp0.pfm":
        visible = _agrees_with_right(truth, read_pfm(scene / "disp1.pfm"))
    else:
        visible = _read(scene / "mask0nocc.png") == 255
    rig = load_rig(scene / "calib.txt")
    return _sample(scene.resolve().name, scene / "im0.png", scene / "im1.png", truth, visible, rig)


def _read_two_truths(path: Path, others: tuple[str, str, str], levels_per_px: Callable[[int], float]) -> Sample:
    """Middlebury 2001 to 2006, whose unit of disparity follows from the width of the edition."""
    left, right, right_truth = (path.with_name(name) for name in others)
    unit = levels_per_px(_read(path).shape[1])
    truth = _read_levels(path, unit)
    visible = _agrees_with_right(truth, _read_levels(right_truth, unit))
    return _sample(path.resolve().parent.name, left, right, truth, visible, None)


def _read_tsukuba(path: Path) -> Sample:
    scene = path.parent
    visible = _read(scene / "nonocc.png") == 255
    return _sample(scene.resolve().name, scene / "imL.png", scene / "imR.png", _read_levels(path, 16), visible, None)


def _read_kitti(path: Path) -> Sample:
    left, right, with_hidden = (path.parents[1] / name / path.name for name in _KITTI_FOLDERS[path.parent.name])
    truth = _read_levels(path, 256)
    height, width = truth.shape
    rig = Rig.rectified(width=width, height=height, focal_px=_KITTI_FOCAL_PX, baseline_m=_KITTI_BASELINE_M)
    whole = _read_levels(with_hidden, 256) if with_hidden.is_file() else truth
    return _sample(path.stem, left, right, whole, np.isfinite(truth), rig)


_KITTI_FOLDERS = {"disp_noc_0": ("image_2", "image_3", "disp_occ_0"), "disp_noc": ("image_0", "image_1", "disp_occ")}
_SCENE_READERS: dict[str, Callable[[Path], Sample]] = {
    "disp0GT.pfm": _read_pfm_scene,
    "disp0.pfm": _read_pfm_scene,
    "truedisp.pgm": _read_tsukuba,
    "disp2.pgm": partial(_read_two_truths, others=("im2.ppm", "im6.ppm", "disp6.pgm"), levels_per_px=lambda _: 8),
    "disp2.png": partial(_read_two_truths, others=("im2.png", "im6.png", "disp6.png"), levels_per_px=lambda _: 4),
    "disp1.png": partial(
        _read_two_truths,
        others=("view1.png", "view5.png", "disp5.png"),
        levels_per_px=lambda width: round(1330 / width),
    ),
}
