import cv2
import pytest

from stereo_depth_ros import Rig
from stereo_depth_ros.camera.formats import save_ros_yaml
from stereo_depth_ros.cli.main import main

LENSES = "--focal-px 700 --baseline-m 0.12"


@pytest.fixture
def plan(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its output with single spaces."""
    monkeypatch.chdir(tmp_path)

    def run(flags, status=0):
        assert main(["plan", *flags.split()]) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


def test_the_figures_follow_from_focal_length_and_baseline(plan):
    text = plan(f"{LENSES} --sigma-d-px 0.3 --accuracy-m 0.05 --at-m 10")
    assert "Near limit 0.661 m" in text
    assert "0.5 168.0 0.000893 0.18% 176 too close 1 84.0 0.00357 0.36% 96 2 42.0 0.0143" in text
    assert "within 0.05 m out to 3.74 m" in text
    assert "the baseline must be 0.857 m" in text
    assert "out to 10 m" in plan("--focal-px 700 --baseline-m 0.857 --sigma-d-px 0.3 --accuracy-m 0.05")


def test_a_calibrations_principal_points_shift_the_search_and_not_the_depth(plan):
    save_ros_yaml(Rig.rectified(640, 480, 700, 0.12, cx=300, right_cx=330), "rig")
    text = plan("--calibration rig")
    assert "Near limit 0.661 m, with disparity_range 128 (disparities -30 to 97)" in text
    assert " 1 54.0 0.00298 0.30% 96 " in text


def test_the_search_range_that_a_near_limit_needs(plan):
    assert "disparity_range 288" in plan(f"{LENSES} --min-depth-m 0.3")
    assert "disparity_range 144" in plan(f"{LENSES} --min-depth-m 0.3 --scale 0.5")
    assert "848 too close, and over the limit of 512" in plan(f"{LENSES} --disparity-range 512")


def test_the_plot_replaces_a_file_only_with_force(plan, tmp_path):
    (path := tmp_path / "plan.png").write_text("mine")
    assert "exists already" in plan(f"{LENSES} --plot plan.png", 2)
    assert path.read_text() == "mine"
    plan(f"{LENSES} --plot plan.png --force")
    assert cv2.imread(str(path)).std() > 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--focal-px 700", "either --calibration, or --focal-px with --baseline-m"),
        (f"{LENSES} --calibration rig", "either --calibration"),
        ("--focal-px nan --baseline-m 0.1", "focal_px must be from"),
        ("--focal-px 700 --baseline-m -1", "positive number of metres"),
        (f"{LENSES} --at-m 5", "needs --accuracy-m"),
        (f"{LENSES} --min-disparity -200", "beyond infinity"),
        (f"{LENSES} --min-depth-m 0.01", "the limit is 512"),
        (f"{LENSES} --plot plan.doc", "must end in"),
    ],
)
def test_a_bad_question_is_named(plan, flags, message):
    assert message in plan(flags, 2)
