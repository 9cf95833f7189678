"""Which pixels a rig can match at all: those inside both lenses' images and outside the mask."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from ..camera.intensity import to_grey
from ..camera.rectification import Rectifier
from ..errors import StereoError
from .lanes import F, Lanes, formula, get, ramp
from .pixels import Match, reject
from .status import Status

_EDGE = np.ones((5, 5), np.uint8)  # pixels this near to a lens's edge are matched partly on what lies outside it


class View(NamedTuple):
    """Laid out as the matcher's images are, so transposed for a vertical rig."""

    blocked: Any  # the Status of left pixels that are masked or outside the lens's image, else 0
    right_begin: Any  # for each row, the first and the last right pixel inside the lens's image
    right_end: Any


def restricted_view(left: Rectifier, right: Rectifier, mask: np.ndarray | None, vertical: bool) -> View | None:
    """The view of two cameras, or None if nothing is hidden from either."""
    if mask is None and left.seen is None and right.seen is None:
        return None
    left_seen, right_seen = (_well_inside(each) for each in (left, right))
    blocked = np.where(left_seen, 0, Status.OUT_OF_VIEW).astype(np.uint8)
    if mask is not None:
        blocked[_masked(mask, left)] = Status.MASKED
    if vertical:
        blocked, right_seen = blocked.T.copy(), right_seen.T
    begin = np.where(right_seen.any(1), right_seen.argmax(1), np.inf)
    end = right_seen.shape[1] - 1 - right_seen[:, ::-1].argmax(1)
    return View(blocked, (begin - 0.5).astype(np.float32), (end + 0.5).astype(np.float32))


def _well_inside(rectifier: Rectifier) -> np.ndarray:
    if rectifier.seen is None:
        return np.ones(rectifier.camera.rect_size[::-1], bool)
    return cv2.erode(rectifier.seen.astype(np.uint8), _EDGE) > 0


def _masked(mask: np.ndarray, rectifier: Rectifier) -> np.ndarray:
    """The rectified pixels that any masked input pixel contributes to."""
    hidden = to_grey(np.asarray(mask, np.float32)) == 0
    if hidden.shape[::-1] != rectifier.camera.size:
        sizes = ("x".join(map(str, size)) for size in (hidden.shape[::-1], rectifier.camera.size))
        raise StereoError("the mask is {}, but the left image is {}. Draw it over a left input image".format(*sizes))
    return rectifier(hidden.astype(np.float32)) > 0


@formula
def limit_to_view(data: tuple[View, Match], y: int, x: Lanes) -> None:
    """Reject the pixels that are blocked, or whose match is."""
    view, match = data
    right_x, blocked = ramp(x) - get(match.disparity, (y, x)), get(view.blocked, (y, x))
    reject(match, (y, x), (right_x < view.right_begin[y]) | (right_x > view.right_end[y]), F(Status.OUT_OF_VIEW.value))
    reject(match, (y, x), blocked > F(0), blocked)
