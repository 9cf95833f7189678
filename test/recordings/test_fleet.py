import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from stereo_depth_ros import Settings
from stereo_depth_ros.recordings.fleet import fleet_jobs, run_here, run_on_cluster, run_one
from stereo_depth_ros.recordings.options import Job, SourceOptions
from support.bags import contents, run, stereo_messages, summary, wall_pairs, walls_in, write_bag

SETTINGS = Settings(disparity_range=32, threads=1)
LONG = 300


def bags(folder, **lengths):
    pairs = wall_pairs(10) * (LONG // 10)
    return [write_bag(folder / name, stereo_messages(pairs[:length])) for name, length in lengths.items()]


def jobs_for(paths, out):
    return fleet_jobs(Job(paths=(), out=out, outputs=("disparity",), settings=SETTINGS), [(path,) for path in paths])


def test_recordings_of_one_name_get_folders_of_their_own(out):
    paths = map(Path, ("/a/r1/drive.mcap", "/a/r2/drive.mcap", "/a/r2/other.bag", "/a/r1/../r1/drive.mcap"))
    assert [job.out.name for job in jobs_for(paths, out)] == ["r1_drive.mcap", "r2_drive.mcap", "other"]


def test_a_bad_recording_stops_no_other_and_a_finished_one_is_not_redone(tmp_path, out, capsys):
    one, two = bags(tmp_path, one=2, two=3)
    (bad := tmp_path / "bad.mcap").write_text("not a bag")
    assert run(bad, one, two, "--out", out) == 2
    assert (walls_in(out / "one"), walls_in(out / "two")) == ([0, 1], [0, 1, 2])
    said = capsys.readouterr()
    assert "2 of 3 recordings are complete" in said.out
    assert "bad: failed" in said.err
    written = [path.stat().st_mtime_ns for path in out.glob("*/bag/*")]
    assert run(one, two, "--out", out) == 0
    assert capsys.readouterr().out.count("finished earlier") == 2
    assert run(one, two, "--out", out, "--every", 2) == 2
    assert "other input or settings" in capsys.readouterr().err
    assert [path.stat().st_mtime_ns for path in out.glob("*/bag/*")] == written


def test_an_edited_calibration_does_not_pass_for_the_finished_one(tmp_path, out, calibration):
    job = Job(paths=tuple(bags(tmp_path, one=1)), out=out, settings=SETTINGS)
    job = replace(job, source=SourceOptions(calibration=tuple(calibration[1:])))
    assert [run_one(job).earlier for _ in range(2)] == [False, True]
    calibration[2].write_text(calibration[2].read_text().replace("-12", "-13"))
    assert "other input or settings" in run_one(job).summary.problem


def test_a_process_that_dies_costs_only_its_recording_and_the_next_call_finishes_it(tmp_path, out):
    jobs = jobs_for(bags(tmp_path, long=LONG, short=2), out)

    def kill(job, done, expected):
        if job.out.name == "long":
            for child in set(multiprocessing.active_children()) - others:
                child.kill()

    others = set(multiprocessing.active_children())
    assert [outcome.summary.state for outcome in run_here(jobs, 1, kill)] == ["failed", "complete"]
    assert [outcome.earlier for outcome in run_here(jobs, 1, lambda *_: None)] == [False, True]
    assert len(walls_in(out / "long")) == LONG


def test_ctrl_c_ends_the_running_recordings_readably_and_starts_no_more(tmp_path, out):
    def interrupt(job, done, expected):
        if not sent:
            sent.append(done)
            os.kill(os.getpid(), signal.SIGINT)

    sent = []
    outcomes = {
        each.job.out.name: each.summary for each in run_here(jobs_for(bags(tmp_path, a=LONG, b=2), out), 1, interrupt)
    }
    assert [outcomes[name].state for name in "ab"] == ["interrupted"] * 2
    assert 0 < len(walls_in(out / "a")) == outcomes["a"].pairs < LONG
    assert not (out / "b").exists()


def test_a_dask_cluster_finishes_the_work_of_a_worker_that_is_killed(tmp_path, out):
    distributed = pytest.importorskip("distributed")
    paths = bags(tmp_path, long=LONG, short=2)
    (bad := tmp_path / "bad.db3").write_text("not a bag")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path), "memory_limit": 0}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        ThreadPoolExecutor(1) as background,
    ):
        assert cluster.scheduler_address.startswith("tcp://127.0.0.1:")
        running = background.submit(list, run_on_cluster(jobs_for([*paths, bad], out), cluster.scheduler_address))
        data, deadline = out / "long/bag/bag.mcap", time.monotonic() + 300
        while not (data.exists() and data.stat().st_size > 500_000):
            assert time.monotonic() < deadline
            assert not running.done(), running.result()
            time.sleep(0.01)
        (task,) = (task for task in list(cluster.scheduler.tasks.values()) if task.key.startswith("long"))
        (victim,) = (each.pid for each in cluster.workers.values() if each.worker_address == task.processing_on.address)
        os.kill(victim, signal.SIGKILL)
        assert summary(out / "long")["state"] == "running"
        states = {outcome.job.out.name: outcome.summary.state for outcome in running.result(300)}
        assert states == {"long": "complete", "short": "complete", "bad": "failed"}
        assert walls_in(out / "long") == [number % 10 for number in range(LONG)]
        before = contents(out / "short")
        assert run(paths[1], "--out", out, "--outputs", "disparity", "--scheduler", cluster.scheduler_address) == 0
        assert contents(out / "short") == before
