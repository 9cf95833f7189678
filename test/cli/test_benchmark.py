import json
import sys

import pytest

from stereo_depth_ros.cli.main import main
from stereo_depth_ros.evaluation.benchmark import processes, report
from stereo_depth_ros.evaluation.benchmark.options import PARTS

SMALL = ["benchmark", "--sizes", "160x120x32", "--turns", "1"]


def measured(tmp_path, *flags):
    assert main([*SMALL, "--json", str(tmp_path / "figures.json"), *flags]) == 0
    return json.loads((tmp_path / "figures.json").read_text())["parts"]


def test_tables_and_json_hold_consistent_figures(tmp_path, capsys):
    parts = measured(tmp_path, "--parts", "matching", "depth", "chain", "stages", "--threads", "1", "2", "1")
    printed = capsys.readouterr().out
    for part, rows in parts.items():
        assert report.table(part, rows).markdown() in printed
        assert [(row["size"], row["threads"]) for row in rows] == [("160x120x32", 1), ("160x120x32", 2)]
    for row in parts["matching"] + parts["depth"] + parts["chain"]:
        assert row["million disparities/s"] * 1e6 == pytest.approx(160 * 120 * 32 * row["frames/s"])
        assert row["times faster"] * row["ms"] == pytest.approx(row["OpenCV ms"])
    stages = list(parts["stages"][0].items())[2:]
    end = [name for name, _ in stages].index("all")
    assert sum(ms for _, ms in stages[:end]) == pytest.approx(stages[end][1])
    assert "\n| search " in printed


@pytest.mark.parametrize("part", ["memory", "command", "bag", "topics"])
def test_parts_that_start_processes(tmp_path, part):
    if PARTS[part].needs:
        pytest.importorskip(PARTS[part].needs)
    (row,) = measured(tmp_path, "--parts", part, "--pairs", "10")[part]
    assert row.pop("size") == "160x120x32"
    assert any("OpenCV" in heading and figure > 0 for heading, figure in row.items())
    assert min(row.values()) >= 0


def test_only_the_cold_start_gets_an_empty_cache(tmp_path, monkeypatch):
    run_module, caches = processes.run_module, []

    def spare_the_compiling(*arguments, NUMBA_CACHE_DIR=None):
        caches.append(NUMBA_CACHE_DIR)
        return run_module(*arguments)

    monkeypatch.setattr(processes, "run_module", spare_the_compiling)
    assert len(measured(tmp_path, "--parts", "start")["start"][0]) == 4
    assert caches[-1] and not any(caches[:-1])


def test_a_missing_package_leaves_its_part_out_unless_that_was_asked_for(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    monkeypatch.setattr("stereo_depth_ros.cli.benchmark.USUAL_PARTS", ("topics", "matching"))
    assert list(measured(tmp_path)) == ["matching"]
    assert "topics is left out: it needs the package rclpy" in capsys.readouterr().out
    assert main([*SMALL, "--parts", "matching", "topics"]) == 2
    assert capsys.readouterr().out == ""


def test_a_file_is_replaced_only_by_force(tmp_path, capsys):
    (tmp_path / "figures.json").write_text("mine")
    assert main([*SMALL, "--json", str(tmp_path / "figures.json")]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "figures.json").read_text() == "mine"
    assert measured(tmp_path, "--parts", "matching", "--force")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--sizes 640x480", "such as 640x480x64"),
        ("--sizes 640x480x50", "multiple of 16"),
        ("--sizes 64x480x64", "too small"),
        ("--sizes 99999x99999x64 --parts depth", "99999"),
        ("--turns 0", "--turns must be"),
        ("--pairs 1", "--pairs must be"),
        ("--threads -1", "threads must be"),
        ("--parts stages --matcher block", "census SGM on the CPU"),
    ],
)
def test_bad_flags_are_explained(flags, said, capsys):
    try:
        status = main(["benchmark", *flags.split()])
    except SystemExit as refusal:
        status = refusal.code
    assert status == 2
    assert said in capsys.readouterr().err
