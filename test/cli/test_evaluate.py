import json
import re

import cv2
import numpy as np
import pytest

from stereo_depth_ros.camera.rig import Rig
from stereo_depth_ros.cli.main import main
from stereo_depth_ros.evaluation.methods import variants_of
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.world import rough, wall
from stereo_depth_ros.settings import Settings

NAME = "<b>$x_{$"


@pytest.fixture
def dataset(tmp_path):
    """One scene in Middlebury's layout: a wall at 12.5 px."""
    rig = Rig.rectified(width=240, height=120, focal_px=250.0, baseline_m=0.1)
    sample, scene = render([wall((0, 0, 2), rough(0.01))], rig), tmp_path / "set" / NAME
    scene.mkdir(parents=True)
    for name, image in ("im0", sample.left), ("im1", sample.right), ("mask0nocc", 255 * sample.visible.astype("u1")):
        cv2.imwrite(str(scene / f"{name}.png"), image)
    (scene / "disp0GT.pfm").write_bytes(b"Pf\n240 120\n-1\n" + sample.disparity[::-1].tobytes())
    camera = "[250 0 119.5; 0 250 59.5; 0 0 1]"
    (scene / "calib.txt").write_text(f"cam0={camera}\ncam1={camera}\ndoffs=0\nbaseline=100\nwidth=240\nheight=120\n")
    return scene.parent


def evaluate(*arguments):
    return main(["evaluate", *map(str, arguments)])


def test_variants_share_one_table_one_page_and_one_picture(dataset, tmp_path, capsys):
    out, variants = tmp_path / "out", ["balanced", "balanced,scale=0.5,detect_too_close=false"]
    assert evaluate(dataset, "--compare", *variants, "--out", out) == 0
    document = json.loads((out / "evaluation.json").read_text())
    means, printed = document["sets"][0]["mean"], capsys.readouterr().out
    assert list(means) == [*variants, "OpenCV SGBM", "OpenCV BM"]
    assert document["settings"][variants[1]]["detect_too_close"] is False
    for name, figures in means.items():
        assert figures["recall"] > 70
        assert figures["abs_rel"] < 0.05
        assert figures["time_ms"] > 0
        assert re.search(rf"\| {name} +\| +{figures['density']:.1f} \|", printed)
    html = (out / "evaluation.html").read_text(encoding="utf-8")
    assert NAME not in html
    assert "&lt;b&gt;" in html
    assert set(re.findall(r'src="(\w+)', html)) == {"data"}
    assert cv2.imread(str(out / "comparison.png")).std() > 10

    assert evaluate(dataset, "--out", out) == 2
    assert "--force" in capsys.readouterr().err
    assert json.loads((out / "evaluation.json").read_text()) == document


def test_a_lone_row_is_named_after_what_it_runs():
    names = [name for changes in ({}, {"cost": "sad"}) for name in variants_of(Settings(preset="fast", **changes), [])]
    assert names == ["fast", "sgm,sad"]


def test_a_failure_scene_gets_a_row_of_its_own(capsys):
    assert evaluate("--failures", "glass") == 0
    (row,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("| glass"))
    for cell in row.split("|")[2:-1]:
        published, wrong, recalled = map(float, re.findall(r"[\d.]+", cell)[:3])
        assert published >= wrong > 50 > recalled


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no_such_folder"], "no_such_folder is not a folder of scenes"),
        (["--failures", "fog"], "blank_wall"),
        (["--compare", "quick"], "SETTING=VALUE"),
        (["--compare", "scale=half"], "scale must be a number"),
        (["--compare", "min_depth_m=1"], "every method gets the same"),
        (["--disparity-range", "50"], "multiple of 16"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message, capsys):
    assert evaluate(*arguments) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


@pytest.mark.parametrize(("truth", "message"), [(np.inf, "training part"), (700, "--scale 0.72")])
def test_truth_that_cannot_be_scored_is_explained(dataset, capsys, truth, message):
    (dataset / NAME / "disp0GT.pfm").write_bytes(b"Pf\n240 120\n-1\n" + np.full((120, 240), truth, "<f4").tobytes())
    assert evaluate(dataset) == 2
    assert message in capsys.readouterr().err
