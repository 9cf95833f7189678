import sys
from dataclasses import replace

import numba
import pytest

from stereo_depth_ros import Rig
from stereo_depth_ros.camera.formats import save_ros_yaml
from stereo_depth_ros.cli.main import main
from stereo_depth_ros.messages.dds import DDS_PROFILE, PROFILE_VARIABLES, config_file

RIG = Rig.rectified(320, 240, 700, 0.12)


@pytest.fixture
def doctor(capsys, monkeypatch, tmp_path):
    """Runs the command, checks its exit status, and returns its lines of one level."""
    import stereo_depth_ros.pipeline  # noqa: F401  (kernels choose their cache folder on import)

    for name in (*PROFILE_VARIABLES, "RMW_IMPLEMENTATION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def run(level, *flags):
        assert main(["doctor", *map(str, flags)]) == (level == "PROBLEM")
        return "\n".join(line for line in capsys.readouterr().out.splitlines() if line.split()[0] == level)

    return run


def test_a_sound_installation_and_calibration_pass(doctor, tmp_path):
    found = doctor("ok", "--calibration", *save_ros_yaml(RIG, tmp_path))
    for fact in (f"numba {numba.__version__}", "320x240, plumb_bob", "baseline 0.1200 m", "in to 0.66 m", "100%"):
        assert fact in found


def test_each_old_or_missing_library_is_a_problem(doctor, monkeypatch):
    monkeypatch.setattr(numba, "__version__", "0.55.1")
    monkeypatch.setitem(sys.modules, "PIL", None)
    found = doctor("PROBLEM")
    assert "numba 0.55.1 is too old. Install 0.60" in found and "PIL does not load" in found


def test_the_compile_cache_is_empty_then_filled_then_unusable(doctor, monkeypatch, tmp_path):
    assert "the first start will compile" in doctor("note")
    (folder := tmp_path / "cache/stereo_depth_ros").mkdir(parents=True)
    (folder / "kernel.nbc").touch()
    assert "holds 1 compiled" in doctor("ok")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "kernel.nbc"))
    assert "not writable" in doctor("PROBLEM")


@pytest.mark.parametrize(
    ("name", "value", "level", "message"),
    [
        ("NUMBA_DISABLE_JIT", "1", "PROBLEM", "Unset it"),
        ("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp", "note", "does not read the Fast DDS profile"),
        (PROFILE_VARIABLES[0], "absent.xml", "PROBLEM", "absent.xml cannot be read"),
        (PROFILE_VARIABLES[1], "bare.xml", "note", "sets no segment_size"),
        (PROFILE_VARIABLES[0], str(config_file(DDS_PROFILE)), "ok", DDS_PROFILE),
    ],
)
def test_the_environment_is_checked(doctor, monkeypatch, tmp_path, name, value, level, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bare.xml").write_text("<profiles/>")
    with monkeypatch.context() as changed:
        changed.setenv(name, value)
        assert message in doctor(level)


def test_a_bad_calibration_is_a_problem(doctor, tmp_path):
    left, right = save_ros_yaml(RIG, tmp_path)
    assert "wrong sign" in doctor("PROBLEM", "--calibration", right, left)
    assert "but the images are 640x480" in doctor("PROBLEM", "--calibration", tmp_path, "--size", 640, 480)
    save_ros_yaml(Rig(replace(RIG.left, d=[-20]), RIG.right), tmp_path)
    assert "of the left rectified image. Calibrate again" in doctor("PROBLEM", "--calibration", tmp_path)
