"""Time the monitor beside OpenCV's SGBM on one thread: python test/drift/benchmark.py EUROC_FOLDER."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

from stereo_depth_ros import DriftMonitor, Settings, StereoDepth
from stereo_depth_ros.camera.rectification import Rectifier
from stereo_depth_ros.drift.pairs import check_frame
from stereo_depth_ros.drift.tracking import WINDOW_PAIRS
from stereo_depth_ros.recordings.opening import open_recording
from stereo_depth_ros.recordings.options import SourceOptions


def milliseconds(function, *arguments):
    """Processor time, so that other work on the machine does not count."""
    start = time.process_time()
    function(*arguments)
    return 1e3 * (time.process_time() - start)


def main(folder):
    cv2.setNumThreads(1)
    with open_recording([Path(folder)], SourceOptions()) as recording:
        pairs = list(recording.pairs())[:10]
    rig = pairs[0].rig
    raw = [(pair.left, pair.right) for pair in pairs]
    rectified = [(Rectifier(rig.left)(left), Rectifier(rig.right)(right)) for left, right in raw]
    frame = StereoDepth(rig, Settings(backend="cpu")).compute(*raw[0])
    sgbm = cv2.StereoSGBM_create(0, 128, 5, 200, 800, 1, 31, 10, 100, 2, cv2.StereoSGBM_MODE_SGBM_3WAY)
    jobs = {
        "SGBM, 128 disparities": (sgbm.compute, rectified),
        "update, rectified input": (DriftMonitor(rig.as_rectified()).update, rectified),
        "update, raw input": (DriftMonitor(rig).update, raw),
        "update, swapped raw input": (DriftMonitor(rig).update, [pair[::-1] for pair in raw]),
        "check_frame": (check_frame, [(frame, raw[0])]),
    }
    rounds = range(2 * WINDOW_PAIRS)
    times = [[milliseconds(job, *inputs[n % len(inputs)]) for job, inputs in jobs.values()] for n in rounds]
    medians = np.median(times[WINDOW_PAIRS:], axis=0)  # with a full window
    for name, median in zip(jobs, medians, strict=True):
        print(f"{name:28}{median:6.1f} ms   1/{medians[0] / median:.1f} of SGBM")


if __name__ == "__main__":
    main(sys.argv[1])
