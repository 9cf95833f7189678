import csv

import cv2
import pytest

from stereo_depth_ros import DriftMonitor, load_rig
from stereo_depth_ros.camera.formats import save_ros_yaml
from stereo_depth_ros.cli.main import main
from support.drifting import raw_rig, still

RIG, TURN = raw_rig(), (0.3, -0.4, 0.2)


def recording(folder, pairs):
    """The arguments for two folders of images and their calibration."""
    for side, name in enumerate(("left", "right")):
        (folder / name).mkdir()
        for number, images in enumerate(pairs):
            cv2.imwrite(str(folder / name / f"{number}.png"), images[side])
    return [str(a) for a in (folder / "left", folder / "right", "--calibration", *save_ros_yaml(RIG, folder / "given"))]


def test_two_folders_give_a_plot_a_table_and_a_calibration_that_holds(tmp_path, capsys):
    pairs = still(4, TURN, RIG)
    command = ["drift", *recording(tmp_path, [*pairs, pairs[0][::-1]]), "--out", str(tmp_path / "out")]
    assert main(command) == 0
    said = capsys.readouterr().out
    assert "State: drifted" in said
    assert "4 good, 1 swapped" in said
    rows = list(csv.DictReader((tmp_path / "out/drift.csv").read_text().splitlines()))
    assert [float(row["yaw_deg"]) for row in rows] == pytest.approx([-0.4] * 5, abs=0.03)
    assert cv2.imread(str(tmp_path / "out/drift.png")).std() > 10
    assert DriftMonitor(load_rig(tmp_path / "out/corrected_calibration")).update(*pairs[0]).state == "ok"
    assert load_rig(tmp_path / "given") == RIG
    assert main(command) == 2
    assert main([*command, "--force", "--check"]) == 1


def test_two_images_of_a_sound_rig_pass_the_check(tmp_path, capsys):
    left, right, *calibration = recording(tmp_path, still(1, rig=RIG))
    assert main(["drift", f"{left}/0.png", f"{right}/0.png", *calibration, "--check"]) == 0
    assert "The calibration holds" in capsys.readouterr().out


def test_bad_pairs_give_no_calibration(tmp_path, capsys):
    swapped = still(1, rig=RIG)[0][::-1]
    assert main(["drift", *recording(tmp_path, [swapped]), "--out", str(tmp_path / "out"), "--check"]) == 1
    assert "swapped" in capsys.readouterr().out
    assert not (tmp_path / "out/corrected_calibration").exists()
