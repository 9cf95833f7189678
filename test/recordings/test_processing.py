import os
import resource
import shutil
import signal
import threading
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from stereo_depth_ros import Settings
from stereo_depth_ros.drift.settings import DriftSettings
from stereo_depth_ros.recordings.options import Job
from stereo_depth_ros.recordings.overlap import ahead
from stereo_depth_ros.recordings.processing import process
from support.bags import contents, pixels, read_bag, run, stereo_messages, summary, wall_pairs, walls_in, write_bag
from support.recorded import knocked_sequence

SETTINGS = Settings(disparity_range=32, threads=1)


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "drive", stereo_messages(wall_pairs(10)))


@contextmanager
def files_up_to(size):
    """The kernel then fails a write in the middle, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_a_whole_bag_and_says_how_far_it_got(bag, out, number):
    def interrupt(done, expected):
        if done == 4:
            os.kill(os.getpid(), number)

    handler, threads = signal.getsignal(number), threading.active_count()
    result = process(Job(paths=(bag,), out=out, settings=SETTINGS), interrupt)
    assert (
        result.headline() == "interrupted. The result holds 4 pairs of about 10, up to 1700000000.300000000 at 0.300 s"
    )
    assert walls_in(out) == [0, 1, 2, 3]
    assert summary(out)["state"] == "interrupted"
    assert b"interrupted" in (out / "report.html").read_bytes()
    assert (signal.getsignal(number), threading.active_count()) == (handler, threads)


@pytest.mark.parametrize("size", [900_000, 1_320_000, 1_600_001])
def test_a_write_that_fails_leaves_a_whole_bag_of_whole_pairs(bag, out, size):
    process(Job(paths=(bag,), out=out, settings=SETTINGS))  # so that no kernel is cached under the limit
    with files_up_to(size):
        result = process(Job(paths=(bag,), out=out, settings=SETTINGS, force=True))
    assert result.state == "failed"
    assert size // 263_000 - 1 <= result.pairs == summary(out)["pairs"]
    assert walls_in(out) == list(range(result.pairs))
    assert {len(messages) for messages in read_bag(out / "bag").values()} == {0, result.pairs}
    assert f"holds {result.pairs} pairs" in result.headline()


@pytest.mark.parametrize("kind", ["bag", "files"])
def test_a_filling_disk_stops_the_run_while_there_is_room_for_the_report(bag, out, monkeypatch, capsys, kind):
    usage = shutil.disk_usage(bag)
    used = lambda: sum(path.stat().st_size for path in out.rglob("*"))  # noqa: E731
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10_000_000 - used()))
    assert run(bag, "--out", out, "--format", kind) == 2
    pairs = summary(out)["pairs"]
    assert 2 < pairs < 8
    assert pairs == len(walls_in(out) if kind == "bag" else list((out / "depth").iterdir()))
    assert f"nearly full; make room or write less, with --outputs or --every. The result holds {pairs}" in (
        capsys.readouterr().err
    )
    assert (out / "report.html").exists()
    assert len((out / "frames.csv").read_text().splitlines()) == 1 + pairs


def test_force_replaces_a_result_of_another_format_and_keeps_the_users_files(bag, out, capsys):
    assert run(bag, "--out", out) == 0
    (out / "notes.txt").write_text("mine")
    before, source = contents(out), contents(bag)
    assert run(bag, "--out", out) == 2
    assert "--force" in capsys.readouterr().err
    assert run(bag, "--out", out, "--force", "--mask-file", out / "missing.png") == 2
    assert run(bag, "--out", bag, "--force") == 2
    assert (contents(out), contents(bag)) == (before, source)
    assert run(bag, "--out", out, "--force", "--format", "files", "--outputs", "depth_mm", "--every", 5) == 0
    assert sorted(contents(out))[1:] == [
        *("depth_mm/1700000000.000000000.png", "depth_mm/1700000000.500000000.png"),
        *("frames.csv", "notes.txt", "report.html", "skipped.csv", "summary.json"),
    ]
    assert np.median(cv2.imread(str(out / "depth_mm/1700000000.000000000.png"), -1)) == pytest.approx(2000, abs=10)


def test_force_refuses_a_bag_folder_that_holds_something_else_or_is_the_input(bag, out):
    assert run(bag, "--out", out, "--outputs", "rectified", "--end", 0.1) == 0
    before = contents(out)
    assert run(out / "bag", "--out", out, "--force") == 2
    (out / "bag/mine.mcap").touch()
    assert run(bag, "--out", out, "--force") == 2
    assert contents(out) == {**before, "bag/mine.mcap": b""}


def test_skipped_frames_are_counted_and_named_as_text(tmp_path, out, calibration, capsys):
    for name, pair in zip(("=1+1", "b", "c"), wall_pairs(3), strict=True):
        for side, image in zip(("l", "r"), pair, strict=True):
            (tmp_path / side).mkdir(exist_ok=True)
            cv2.imwrite(str(tmp_path / side / f"{name}.png"), image)
    (tmp_path / "l/b.png").unlink()
    (tmp_path / "r/c.png").write_text("?")
    assert run(tmp_path / "l", tmp_path / "r", *calibration, "--out", out) == 0
    assert [summary(out)[key] for key in ("pairs", "unpaired", "unreadable")] == [1, 1, 1]
    for text in (capsys.readouterr().err, (out / "skipped.csv").read_text()):
        assert "r/b.png" in text
        assert "r/c.png" in text
    assert (out / "frames.csv").read_text().splitlines()[1].startswith("0,'=1+1,0.000000000,")


def test_stamps_that_repeat_overwrite_no_file(tmp_path, out):
    again = [(topic, kind, time + 10**9, fields) for topic, kind, time, fields in stereo_messages(wall_pairs(2))]
    assert (
        run(write_bag(tmp_path / "loop", stereo_messages(wall_pairs(2)) + again), "--out", out, "--format=files") == 0
    )
    assert len(list((out / "depth").iterdir())) == 4


def test_a_knocked_camera_is_corrected_unless_that_is_turned_off(tmp_path):
    rig, pairs, truth = knocked_sequence(sound=2, knocked=14)
    bag = write_bag(tmp_path / "drive", stereo_messages(pairs, rig))
    right, sigma, notes = {}, {}, {}
    for correct in (True, False):
        drift = DriftSettings(auto_correct=correct, drift_rate_hz=10)
        out = tmp_path / str(correct)
        notes[correct] = " ".join(
            process(Job(paths=(bag,), out=out, drift=drift, settings=Settings(disparity_range=64))).notes
        )
        found = read_bag(out / "bag")
        right[correct] = [np.mean(abs(pixels(m.image) - truth) < 1) for _, m in found["/disparity"]]
        sigma[correct] = [pixels(m) for _, m in found["/depth/sigma"]]
    assert right[True][-1] > 0.9 * right[True][0] > 0.5 > right[False][-1]
    assert np.nanmedian(sigma[False][-1]) > 2 * np.nanmedian(sigma[False][0])
    assert "drift is corrected from" in notes[True]
    assert "drift was first seen at" in notes[False]


def test_a_stage_runs_ahead_by_a_bounded_amount_and_hands_on_its_error():
    made, full = [], threading.Event()

    def numbers():
        for number in range(100):
            made.append(number)
            if number == 3:
                full.set()
            yield number
        raise ValueError("at the end")

    with closing(ahead(numbers(), depth=2)) as items:
        assert next(items) == 0
        assert full.wait(60)
        assert made == [0, 1, 2, 3]
        assert [next(items) for _ in range(99)] == list(range(1, 100))
        with pytest.raises(ValueError, match="at the end"):
            next(items)
