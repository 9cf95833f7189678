import re
import sys

import cv2
import pytest

from stereo_depth_ros.cli.main import main

pytest.importorskip("skimage")


def demo(folder, capsys):
    """The demo's first line, and its density, wrong share and mean error."""
    assert main(["demo", "--out", str(folder)]) == 0
    first, rate, *rest = capsys.readouterr().out.splitlines()
    assert "depth images a second" in rate
    assert cv2.imread(str(folder / "overview.png")).std() > 30
    return first, [float(figure) for figure in re.findall(r"\d+\.\d+", " ".join(rest[:2]))]


@pytest.fixture
def directly(tmp_path, capsys, monkeypatch):
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "rclpy", None)
        return demo(tmp_path, capsys)


def test_without_ros_it_says_so_and_matches_the_truth(directly):
    first, (density, wrong, error_px) = directly
    assert "because rclpy is not installed" in first
    assert density > 80 and wrong < 5 and error_px < 1


def test_the_node_sends_back_the_same_depth_and_replaces_the_last_picture(directly, tmp_path, capsys):
    pytest.importorskip("rclpy")
    first, figures = demo(tmp_path, capsys)
    assert "over DDS" in first
    assert figures == directly[1]


def test_someone_elses_picture_is_not_replaced(tmp_path):
    (tmp_path / "overview.png").write_text("mine")
    assert main(["demo", "--out", str(tmp_path)]) == 2
    assert (tmp_path / "overview.png").read_text() == "mine"
