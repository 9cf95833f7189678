"""Choosing between the CPU and a GPU. A CPU device plays the GPU, so that the trial has real results to judge."""

import logging
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth, StereoError
from stereo_depth_ros.cli.main import main
from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.matching import backend
from stereo_depth_ros.matching.cpu.device import Cpu

RIG = Rig.rectified(width=96, height=48, focal_px=100.0, baseline_m=0.1)


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch, caplog):
    monkeypatch.setattr(backend, "_gpu", backend._Gpu())
    monkeypatch.setattr(backend, "_said", set())
    caplog.set_level(logging.INFO, "stereo_depth_ros")


@dataclass
class Pretender(Cpu):
    """Its uploads move a clock, on which every reading takes a second too."""

    clock: list
    delay_s: float
    wrong: bool = False
    name = "cuda"
    driver = SimpleNamespace(gpu_name="Orin")

    def __post_init__(self):
        super().__init__(1)

    def upload(self, array):
        self.clock[0] += self.delay_s
        return super().upload(array)

    def searcher(self, cells, plan):
        search = super().searcher(cells, plan)

        def spoil(left, right):
            search(left, right)
            planes.without_margins(cells.grid, cells.found)[planes.TEXTURE, 9, 9] += self.wrong

        return spoil


def pretend(monkeypatch, **traits):
    clock = [0.0]

    def read():
        clock[0] += 1
        return clock[0]

    monkeypatch.setattr(backend, "time", SimpleNamespace(perf_counter=read))
    monkeypatch.setattr(backend, "open_gpu", lambda: Pretender(clock, **traits))


def test_auto_takes_a_gpu_that_is_right_and_faster(monkeypatch):
    pretend(monkeypatch, delay_s=-0.25)
    assert StereoDepth(RIG).backend == "cuda"
    assert StereoDepth(RIG, Settings(backend="cpu")).backend == "cpu"
    assert [backend.gpu_name(Settings(backend=name)) for name in ("auto", "cpu")] == ["Orin", None]


def test_a_slower_gpu_is_used_only_on_request(monkeypatch, caplog):
    pretend(monkeypatch, delay_s=0.25)
    assert [StereoDepth(RIG).backend for _ in range(2)] == ["cpu", "cpu"]
    assert caplog.text.count("Computing on the CPU: a test pair takes 1500.00 ms on the GPU and 1000.00 ms") == 1
    assert StereoDepth(RIG, Settings(backend="cuda")).backend == "cuda"


def test_one_wrong_integer_rules_a_gpu_out(monkeypatch, caplog):
    pretend(monkeypatch, delay_s=-0.25, wrong=True)
    assert StereoDepth(RIG).backend == "cpu"
    assert "differs from the CPU's" in caplog.text
    with pytest.raises(StereoError, match="backend is cuda, but the GPU's result for a test pair differs"):
        StereoDepth(RIG, Settings(backend="cuda"))


def test_other_matchers_stay_on_the_cpu(monkeypatch, caplog):
    pretend(monkeypatch, delay_s=-0.25)
    assert StereoDepth(RIG, Settings(backend="cuda", matcher="block")).backend == "cpu"
    assert "only census SGM runs on the GPU" in caplog.text


def test_a_missing_driver_or_package_is_named(monkeypatch):
    monkeypatch.setattr(backend, "_DRIVER", "libno-such-driver.so")
    with pytest.raises(StereoError, match="no NVIDIA driver is installed.*set backend to auto or cpu"):
        StereoDepth(RIG, Settings(backend="cuda"))
    monkeypatch.setattr(backend, "_DRIVER", None)  # the program itself, which always loads
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(StereoError, match="numba-cuda is not installed"):
        backend.open_gpu()


def test_the_benchmark_needs_the_gpu_that_it_is_asked_for(monkeypatch, capsys):
    monkeypatch.setattr(backend, "_DRIVER", "libno-such-driver.so")
    assert main(["benchmark", "--backend", "cuda"]) == 2
    printed = capsys.readouterr()
    assert "backend is cuda, but no NVIDIA driver is installed" in printed.err
    assert not printed.out


def test_the_cpu_path_imports_no_cuda():
    program = """if True:
        import sys
        at_start = set(sys.modules)  # cuda-bindings has a .pth file
        from stereo_depth_ros import Rig, Settings, StereoDepth
        from stereo_depth_ros.matching import backend
        backend._DRIVER = "libno-such-driver.so"
        for name in "cpu", "auto":
            StereoDepth(Rig.rectified(width=64, height=32, focal_px=9, baseline_m=1), Settings(backend=name)).warm_up()
        imported = set(sys.modules) - at_start
        print([name for name in imported if name.startswith(("cuda", "numba.cuda")) or "matching.cuda" in name])
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"
