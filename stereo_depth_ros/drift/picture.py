"""The residuals of a pair, drawn over its left image."""

import cv2
import numpy as np

from ..camera.intensity import to_8_bit
from .correction import correction_between
from .model import View
from .pairs import Finding
from .report import DriftReport

MAGNIFICATION = 20

_MAX_WIDTH = 1024
_MIN_WIDTH = 640  # the captions need it
_LONGEST_LINE_PX = 60
_WHITE, _BLUE, _ORANGE = (255, 255, 255), (255, 190, 80), (0, 150, 255)


def draw_residuals(view: View, finding: Finding, report: DriftReport) -> np.ndarray:
    """A BGR picture with a line at each match for the residual that the calibration in use leaves, and captions."""
    grey = to_8_bit(finding.left_rect, finding.left_rect)[0]
    zoom = np.clip(grey.shape[1], _MIN_WIDTH, _MAX_WIDTH) / grey.shape[1]
    picture = cv2.cvtColor(cv2.resize(grey, None, fx=zoom, fy=zoom) // 2, cv2.COLOR_GRAY2BGR)
    if finding.residuals is not None:
        pixels = finding.residuals.pixels
        errors = view.residuals(pixels, correction_between(view.rig, report.active_rig.right))[0]
        lengths = (MAGNIFICATION * errors).clip(-_LONGEST_LINE_PX, _LONGEST_LINE_PX)
        order = slice(None, None, -1 if view.rig.vertical else 1)
        for (x, y), length in zip((zoom * pixels[:, :2]).tolist(), lengths.tolist(), strict=True):
            start, end = (round(x), round(y))[order], (round(x), round(y + length))[order]
            colour = _ORANGE if length > 0 else _BLUE
            cv2.line(picture, start, end, colour, 2)
            cv2.circle(picture, start, 1, _WHITE, -1)
    return np.vstack([_captions(report, picture.shape[1]), picture])


def _captions(report: DriftReport, width: int) -> np.ndarray:
    lines = [
        f"{report.state}{', corrected' if report.corrected else ''}    pair: {report.verdict}"
        f"    lines: residual x {MAGNIFICATION}"
    ]
    if report.pairs:
        lines.append(
            f"pitch {report.pitch_deg:+.3f}  yaw {report.yaw_deg:+.3f}  roll {report.roll_deg:+.3f} deg"
            f"    residual {report.active_residual_rms_px:.2f} px RMS"
        )
    band = np.zeros((46, width, 3), np.uint8)
    for row, line in enumerate(lines):
        cv2.putText(band, line, (6, 17 + 21 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _WHITE, 1, cv2.LINE_AA)
    return band
