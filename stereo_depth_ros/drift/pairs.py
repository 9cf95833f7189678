"""Telling a stereo pair, however drifted, from one that is swapped, identical or from different moments."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..camera.intensity import to_grey
from ..camera.rectification import Rectifier
from ..camera.rig import Rig
from ..depth.frame import DepthFrame
from .matches import Matches, Pyramids
from .model import LEAN_Y, MAX_TURN_RAD, NO_DRIFT, ROLL, YAW, View
from .residuals import MIN_MATCHES, Residuals, fit_pair, median
from .verdict import Verdict

# No knock within the range turns, zooms or leans a rig further than this, but a camera's own motion does.
_PLAUSIBLE = np.array([1.3, 1.3, 1.3, 0.6, 0.7, 2.0]) * MAX_TURN_RAD
_CONVINCING_SHARE = 0.35  # of the corners
_MIN_LIKENESS = 0.4
_ON_THE_ROW_PX = 1.0
_TELLING_MATCHES = 4


@dataclass(frozen=True, eq=False)
class Finding:
    """The verdict on a pair, its rectified left image, and its residuals if the verdict is GOOD."""

    verdict: Verdict
    left_rect: np.ndarray
    residuals: Residuals | None = None


class Examiner:
    """Measures the pairs of one rig, at about `cells` corners each. It keeps nothing from pair to pair."""

    def __init__(self, rig: Rig, cells: int) -> None:
        self.view, self._cells = View(rig), cells
        self._rectify = Rectifier(rig.left), Rectifier(rig.right)

    def examine(self, left: np.ndarray, right: np.ndarray, expected: np.ndarray) -> Finding:
        """Judge two input images. A pair near the `expected` drift takes a short cut; any other is searched in full."""
        left, right = to_grey(left), to_grey(right)
        left_rect = self._rectify[0](left)
        pyramids = self.pyramids(left_rect, self._rectify[1](right))
        if len(pyramids.corners) < MIN_MATCHES:
            return Finding(Verdict.FEATURELESS, left_rect)
        matches, pair = _measure(pyramids, expected)
        support = _support(pyramids, pair, expected)
        unconvincing = support < _CONVINCING_SHARE * len(pyramids.corners)
        if unconvincing or _little_disparity(matches) or _reads_both_ways(self.view, matches):
            # Rectified with the other camera's calibration, a wrong raw image looks just like a turned one.
            right_as_left = self._rectify[0](right)
            if self.pyramids(left_rect, right_as_left).coincide():
                return Finding(Verdict.IDENTICAL, left_rect)
            swapped = self.pyramids(right_as_left, self._rectify[1](left))
            other = _measure(swapped, expected)[1]
            far_better = _support(swapped, other, expected, ahead=True) > 2 * support + MIN_MATCHES / 2
            if far_better or _only_near_when_swapped(self.view, pair, other):
                return Finding(Verdict.SWAPPED, left_rect)
            matches, pair = _search_everywhere(pyramids, matches, pair)
        verdict = _verdict(pyramids, matches, pair)
        return Finding(verdict, left_rect, pair if verdict is Verdict.GOOD else None)

    def pyramids(self, left_rect: np.ndarray, right_rect: np.ndarray) -> Pyramids:
        """Prepare rectified images for matching."""
        return Pyramids(self.view, left_rect, right_rect, self._cells, self._rectify[0].seen)


def check_frame(frame: DepthFrame, inputs: tuple[np.ndarray, np.ndarray] | None = None) -> Verdict:
    """Whether a frame's images are an aligned stereo pair. With its `inputs`, identical raw images are caught too."""
    examiner = _quick_examiner(frame.rig)
    pyramids = examiner.pyramids(frame.left_rect, frame.right_rect)
    if inputs is not None and len(pyramids.corners) and np.array_equal(*inputs):
        return Verdict.IDENTICAL
    matches = pyramids.match(NO_DRIFT)
    errors, slopes = examiner.view.residuals(matches.pixels, NO_DRIFT)
    sound = (abs(errors) < _ON_THE_ROW_PX) & (-slopes[:, LEAN_Y] > 0.5)
    convincing = np.count_nonzero(sound) > max(_CONVINCING_SHARE * len(pyramids.corners), 0.6 * len(sound))
    if convincing and not _reads_both_ways(examiner.view, matches):
        return Verdict.GOOD
    finding = examiner.examine(frame.left_rect, frame.right_rect, NO_DRIFT)
    if finding.residuals is None:
        return finding.verdict
    errors = examiner.view.residuals(finding.residuals.pixels, NO_DRIFT)[0]
    return Verdict.MISALIGNED if median(abs(errors)) > _ON_THE_ROW_PX else Verdict.GOOD


@lru_cache(maxsize=4)
def _quick_examiner(rig: Rig) -> Examiner:
    return Examiner(rig.as_rectified(), cells=80)


def _measure(pyramids: Pyramids, guess: np.ndarray) -> tuple[Matches, Residuals | None]:
    """Match and fit, and do so again from the fit if the guess was too far off to reach every corner."""
    for _ in range(3):
        matches = pyramids.match(guess)
        start = np.concatenate([guess[:LEAN_Y], [0, 0]])
        pair = fit_pair(pyramids.view, matches, start, max(pyramids.coarse_step, 2))
        if pair is None or not _plausible(pair):
            break
        change = (pair.drift - guess)[:LEAN_Y]
        if change @ pyramids.view.turn_form @ change < (0.25 * pyramids.coarse_step) ** 2:
            break
        guess = pair.drift
    return matches, pair


def _search_everywhere(
    pyramids: Pyramids, matches: Matches, pair: Residuals | None
) -> tuple[Matches, Residuals | None]:
    """The better of a first reading and one that starts from a search of the whole range."""
    count = 0 if pair is None else len(pair.pixels)
    if count >= _CONVINCING_SHARE * len(pyramids.corners):
        return matches, pair
    others, other = _measure(pyramids, pyramids.rough_turn())
    better = (
        others.likeness > matches.likeness if other is None and pair is None else other and len(other.pixels) > count
    )
    return (others, other) if better else (matches, pair)


def _infinity_margin(view: View, pair: Residuals) -> float:
    """How far from zero the parallax of a very distant point may seem, given how well the pair knows its yaw."""
    return 1 / view.focal_px + 4 * float(pair.variance[YAW]) ** 0.5


def _support(pyramids: Pyramids, pair: Residuals | None, drift: np.ndarray, ahead: bool = False) -> int:
    """How many matches lie on the rows that `drift` expects, and not behind the cameras (or clearly `ahead`)."""
    if pair is None:
        return 0
    margin = _infinity_margin(pyramids.view, pair)
    on_the_row = abs(pyramids.view.residuals(pair.pixels, drift)[0]) < _ON_THE_ROW_PX * pyramids.step
    return int(np.count_nonzero(on_the_row & (pair.parallax > (margin if ahead else -margin))))


def _little_disparity(matches: Matches) -> bool:
    return median(abs(matches.pixels[:, 0] - matches.pixels[:, 2])) < 1


def _reads_both_ways(view: View, matches: Matches) -> bool:
    """Where infinity has a negative disparity, a swapped far scene looks like a sound one. Only near points tell."""
    offset = view.rig.disparity_offset
    near = matches.pixels[:, 0] - matches.pixels[:, 2] > 1 - offset
    return offset < -1 and int(near.sum()) < _TELLING_MATCHES


def _only_near_when_swapped(view: View, direct: Residuals | None, swapped: Residuals | None) -> bool:
    """Whether the swapped reading alone has points so near that the other reading puts them beyond infinity."""
    if view.rig.disparity_offset >= -1 or direct is None or swapped is None:
        return False
    limit = -2 * view.rig.disparity_offset / view.rig.focal_px
    ours, theirs = (np.count_nonzero(p.parallax > limit + _infinity_margin(view, p)) for p in (direct, swapped))
    return bool(theirs >= 3 * ours + _TELLING_MATCHES)


def _plausible(pair: Residuals) -> bool:
    limits = _PLAUSIBLE + np.minimum(2 * np.sqrt(pair.variance), _PLAUSIBLE / 4)
    limits[LEAN_Y] += abs(pair.drift[ROLL])  # a roll of the left camera leans the baseline by as much
    return bool((abs(pair.drift) < limits).all())


def _verdict(pyramids: Pyramids, matches: Matches, pair: Residuals | None) -> Verdict:
    if pair is not None and pair.sufficient:
        if (
            len(pair.pixels) < 0.6 * len(matches.pixels)
            or pair.scatter_px > 0.7 * pyramids.step
            or not _plausible(pair)
        ):
            return Verdict.DIFFERENT_MOMENTS
        if median(pair.parallax) < -_infinity_margin(pyramids.view, pair):
            return Verdict.SWAPPED
        if len(pair.pixels) > len(pyramids.corners) * _CONVINCING_SHARE or matches.likeness > _MIN_LIKENESS:
            return Verdict.GOOD
    # Both images have corners, but not each other's. A covered lens or a repeated pattern is no such case.
    unlike = matches.likeness < _MIN_LIKENESS and pyramids.count_bold_corners() >= MIN_MATCHES
    return Verdict.DIFFERENT_MOMENTS if unlike else Verdict.FEATURELESS
