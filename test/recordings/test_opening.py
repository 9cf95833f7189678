import cv2
import numpy as np
import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.messages.settings import InputSettings
from stereo_depth_ros.recordings.opening import group_paths, open_recording
from stereo_depth_ros.recordings.options import Selection, SourceOptions
from stereo_depth_ros.recordings.source import Pair, Skipped
from support.bags import wall_pairs
from support.recorded import KITTI_CALIBRATION

PAIRS = wall_pairs(12)


def save(folder, patterns, names):
    for name, pair in zip(names, PAIRS, strict=False):
        for pattern, image in zip(patterns, pair, strict=True):
            path = folder / pattern.format(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), image)


def read(*paths, calibration=("",), **options):
    options = SourceOptions(calibration=tuple(calibration[1:]), **options)
    assert group_paths(paths, options) == [paths]
    with open_recording(paths, options) as recording:
        events = list(recording.events())
    return [e for e in events if isinstance(e, Pair)], [e for e in events if isinstance(e, Skipped)]


def numbers(pairs):
    """Which of PAIRS these are, or nearly are after a video codec."""

    def number(image, side):
        grey = image[..., 0] if image.ndim == 3 else image
        return int(np.argmin([cv2.norm(grey.copy(), pair[side]) for pair in PAIRS]))

    assert [number(pair.left, 0) for pair in pairs] == [number(pair.right, 1) for pair in pairs]
    return [number(pair.left, 0) for pair in pairs]


@pytest.mark.parametrize(
    "patterns",
    [
        ("a/{}.png", "b/{}.png"),
        ("a/left-{}.png", "b/right-{}.PNG"),
        ("a/L{}.bmp", "b/R{}.pgm"),
        ("a/{}_0.png", "b/{}_1.png"),
        ("a/data/cam0_{}.tif", "b/data/cam1_{}.tif"),
        ("a/cam1_{}.png", "b/cam2_{}.png"),
        ("a/IMG{}.png", "b/DSC{:04d}.png"),
    ],
)
def test_two_folders_pair_by_name_so_that_a_gap_shifts_nothing(tmp_path, calibration, patterns):
    save(tmp_path, patterns, range(12))
    (tmp_path / patterns[1].format(3)).unlink()
    (tmp_path / patterns[0].format(5)).write_bytes(b"")
    (tmp_path / patterns[0].format(0)).with_name("._0.png").touch()
    pairs, skipped = read(tmp_path / "a", tmp_path / "b", calibration=calibration)
    assert numbers(pairs) == [0, 1, 2, 4, *range(6, 12)]
    assert [pair.time_s for pair in pairs[:4]] == [0, 0.1, 0.2, 0.4]
    assert [(each.kind, each.name) for each in skipped[:1]] == [("unpaired", str(tmp_path / patterns[0].format(3)))]
    assert (skipped[1].kind, patterns[0].format(5) in skipped[1].reason, len(skipped)) == ("unreadable", True, 2)


@pytest.mark.parametrize("patterns", [("left/{}.png", "right/{}.png"), ("left-{}.png", "right-{}.png")])
def test_one_folder_may_hold_both_cameras_and_their_calibration(tmp_path, calibration, patterns):
    save(tmp_path / "calibration", patterns, range(9))
    pairs, _ = read(tmp_path / "calibration", selection=Selection(start=1, end=4, every=2, frame_rate=2))
    assert (numbers(pairs), pairs[0].rig.baseline_m) == ([2, 4, 6], pytest.approx(0.1))


@pytest.mark.parametrize("frames", [2, 3])
def test_a_few_numbered_frames_are_not_taken_for_two_cameras(tmp_path, calibration, frames):
    save(tmp_path, ("a/frame_{}.png", "b/frame_{}.png"), range(frames))
    assert numbers(read(tmp_path / "a", tmp_path / "b", calibration=calibration)[0]) == list(range(frames))


@pytest.mark.parametrize("patterns", [("a/{}1.png", "b/{}2.png"), ("a/IMG{}.png", "b/DSC1{}.png")])
def test_unrelated_names_are_not_paired_by_position(tmp_path, calibration, patterns):
    save(tmp_path, patterns, range(12))
    folders = tmp_path / "a", tmp_path / "b"
    pairs, skipped = read(*folders, calibration=calibration, input=InputSettings(approximate_sync=True))
    assert (len(pairs), len(skipped)) == (0, 24)


@pytest.mark.parametrize("zeros", [0, 3, 6])
def test_names_that_are_times_become_stamps(tmp_path, calibration, zeros):
    save(tmp_path, ("a/1700000000.{}00.png", f"b/1700000000{{}}02{'0' * zeros}.png"), range(1, 5))
    folders = tmp_path / "a", tmp_path / "b"
    assert read(*folders, calibration=calibration)[0] == []
    pairs, _ = read(*folders, calibration=calibration, input=InputSettings(approximate_sync=True))
    assert (numbers(pairs), pairs[1].stamp_ns, pairs[1].skew_ns) == ([0, 1, 2, 3], 1700000000_200000000, 2_000_000)


@pytest.mark.parametrize(("cameras", "baseline_m"), [("01", 0.1), ("23", 0.2)])
def test_kitti_odometry_has_its_times_and_the_baseline_of_its_own_cameras(tmp_path, cameras, baseline_m):
    save(tmp_path, [f"image_{camera}/{{:06d}}.png" for camera in cameras], range(3))
    (tmp_path / "calib.txt").write_text(KITTI_CALIBRATION)
    (tmp_path / "times.txt").write_bytes(b"\xef\xbb\xbf0.000000e+00\r\n1.037359e-01\r\n2.073381e-01\r\n\r\n")
    pairs, _ = read(tmp_path)
    assert [pair.stamp_ns for pair in pairs] == [0, 103_735_900, 207_338_100]
    folders = [tmp_path / f"image_{camera}" for camera in cameras]
    for found in (pairs, read(*folders)[0], read(*folders, calibration=("", tmp_path))[0]):
        assert found[0].rig.baseline_m == pytest.approx(baseline_m)
    for text, message in (("0\n0,1\n", "line 2"), ("0\n0.2\n0.1\n", "line 3"), ("0\n0.1\n", "too few")):
        (tmp_path / "times.txt").write_text(text)
        with pytest.raises(StereoError, match=message):
            read(tmp_path)


def test_kitti_raw_data_has_its_calibration_a_folder_up(tmp_path):
    save(tmp_path / "drive", ("image_00/data/{:010d}.png", "image_01/data/{:010d}.png"), range(2))
    lines = (f"S_rect_0{n}: 160 96\nP_rect_0{n}: 120 0 80 {-12 * n} 0 120 48 0 0 0 1 0\n" for n in (0, 1))
    (tmp_path / "calib_cam_to_cam.txt").write_text("".join(lines))
    (tmp_path / "drive/image_00/timestamps.txt").write_text("2011-09-26 13:02:25.967790592\n2011-09-26 13:02:26.07\n")
    assert [pair.stamp_ns for pair in read(tmp_path / "drive")[0]] == [1317042145_967790592, 1317042146_070000000]


def write_video(path, axis=1):
    frames = [np.concatenate(pair, axis) for pair in PAIRS]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 20, frames[0].shape[::-1], False)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


@pytest.mark.parametrize(("axis", "layout"), [(1, "separate"), (0, "stacked")])
def test_a_video_is_side_by_side_unless_it_is_stacked(tmp_path, calibration, axis, layout):
    video, selection = write_video(tmp_path / "v.avi", axis), Selection(start=0.1, end=0.5, every=3)
    pairs, skipped = read(video, calibration=calibration, input=InputSettings(layout=layout), selection=selection)
    assert (numbers(pairs), skipped) == ([2, 5, 8], [])
    assert [pair.time_s for pair in pairs] == pytest.approx([0.1, 0.25, 0.4])


def test_a_video_cut_short_gives_its_frames_and_says_so(tmp_path, calibration):
    video = write_video(tmp_path / "v.avi")
    data = video.read_bytes()
    video.write_bytes(data[: data.rfind(b"00dc", 0, len(data) // 2)])
    with open_recording([video], SourceOptions(calibration=tuple(calibration[1:]))) as recording:
        found = numbers(list(recording.pairs()))
    assert found == list(range(len(found)))
    assert recording.notes == [f"v ended after {len(found)} frames, but its header promises 12"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["nothing.mcap"], "does not exist"),
        (["a"], "one camera's"),
        (["a", "a"], "both left and right"),
        (["a", "b/0.png"], "two image files, or two folders"),
        (["a", "b"], "--calibration"),
        (["notes.txt"], "is not a bag"),
        (["a/0.png", "a/1.png", "b/0.png"], "3 images"),
        (["left.mp4", "right.mp4"], "hstack"),
    ],
)
def test_what_is_no_recording_is_refused_with_the_remedy(tmp_path, names, message):
    save(tmp_path, ("a/{}.png", "b/{}.png"), range(2))
    (tmp_path / "notes.txt").touch()
    with pytest.raises(StereoError, match=message):
        read(*(tmp_path / name for name in names))
