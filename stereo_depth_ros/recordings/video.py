"""The stereo pairs of a video that holds both views in each frame."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2

from ..errors import StereoError
from ..messages.header import NS_PER_S
from ..messages.images import split_views
from .options import SourceOptions
from .source import UNREADABLE, Found, Images, Recording, Skipped

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mjpeg", ".mjpg", ".mpg", ".h264"}
_LONGEST_GAP = 100  # frames that fail in a row before the video counts as ended


class VideoRecording(Recording):
    """A video, side by side unless `layout` says stacked."""

    def __init__(self, name: str, path: Path, options: SourceOptions) -> None:
        if options.input.layout == "separate":
            options = replace(options, input=replace(options.input, layout="side_by_side"))
        super().__init__(name, [path], options)
        self._file = str(path.resolve())
        self._capture = cv2.VideoCapture(self._file)
        if not self._capture.isOpened():
            raise StereoError(f"{path} is damaged, or OpenCV lacks its codec; convert it, as with ffmpeg")
        rate_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self._rate_hz = rate_hz if 0 < rate_hz < math.inf else options.selection.frame_rate
        self._frames = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        start, end = options.selection.start, options.selection.end
        last = self._frames if end is None else min(self._frames, math.ceil(end * self._rate_hz))
        self._expect(max(last - math.ceil(start * self._rate_hz), 0))

    def close(self) -> None:
        """Close the video."""
        self._capture.release()

    def _find(self) -> Iterator[Found | Skipped]:
        selection, stamp, read = self.options.selection, -1, 0
        failed: list[int] = []
        self._capture.open(self._file)
        for number in count():
            if not self._capture.grab():
                failed.append(number)
                if len(failed) > _LONGEST_GAP:
                    break
                continue
            # Phones and screen recorders vary their rate. Bare streams have no times at all.
            own = round(self._capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            stamp, read = (own if own > stamp else stamp + round(NS_PER_S / self._rate_hz)), number + 1
            if selection.end is not None and self._time_s(stamp) >= selection.end:
                return
            if selection.holds(self._time_s(stamp)):
                yield from (Skipped(UNREADABLE, f"{each:06d}", "the frame cannot be decoded") for each in failed)
                yield Found(f"{number:06d}", stamp, 0, stamp, self._retrieve)
            failed.clear()
        if read < self._frames:
            self.notes = [f"{self.name} ended after {read} frames, but its header promises {self._frames}"]

    def _retrieve(self) -> tuple[Images, None]:
        decoded, frame = self._capture.retrieve()
        if not decoded:
            raise StereoError("the frame cannot be decoded")
        first, second = split_views(frame, self.options.input.layout)
        return ((second, first) if self.options.input.swap_cameras else (first, second)), None
