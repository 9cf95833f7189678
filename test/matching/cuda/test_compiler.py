"""Every kernel compiles for Orin and Hopper, and takes the parameters that the driver is given."""

import re

import numpy as np
import pytest

from stereo_depth_ros import Rig, Settings, StereoDepth
from stereo_depth_ros.camera.lens import intrinsics
from stereo_depth_ros.camera.rig import Camera
from support.kernels import declared_stages

ORIN, HOPPER = (8, 7), (9, 0)


@pytest.fixture
def launches(gpus):
    """One of each kind, from a vertical, raw rig with everything turned on."""
    camera = Camera.from_intrinsics(32, 64, intrinsics(50, 50, 16, 32), (0.1, 0, 0, 0, 0))
    rig = Rig.from_pose(camera, camera, np.column_stack([np.eye(3), (0, -0.1, 0)]))
    driver, settings = gpus.Listing(), Settings(preset="accurate", temporal_fusion=True)
    StereoDepth(rig, settings, np.tri(64, 32), device=driver.device()).warm_up()
    return {(each.stage, gpus.compiler.parameters(each)[0]): each for each in driver.launches}


@pytest.mark.parametrize("capability", [ORIN, HOPPER], ids=["sm_87", "sm_90"])
def test_every_kernel_compiles(gpus, launches, capability):
    assert {stage for stage, _ in launches} >= declared_stages()
    for launch in launches.values():
        with gpus.compiling_for(capability):
            ptx = gpus.compiler.to_ptx(launch, capability)
        assert ".target sm_{}{}".format(*capability) in ptx
        assert gpus.compiler.assembled(ptx, capability).startswith(b"\x7fELF")
        declared = re.findall(r"\.param (?:\.align \d+ )?\.[a-z](\d+)", re.search(r"\.entry \w+\(([^)]*)", ptx)[1])
        layout = gpus.compiler.parameters(launch)[0]
        packed = [bits for count, code in re.findall(r"(\d*)([qf])", layout) for bits in [code] * int(count or 1)]
        assert [{"64": "q", "8": "q", "32": "f"}[bits] for bits in declared] == packed, launch.stage  # 8: a bool
        assert ".local" not in ptx, f"{launch.stage} has an array that left the registers"


def test_machine_code_is_kept_for_each_gpu_and_type(gpus, launches, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    bytes_, floats = (launch for (stage, _), launch in launches.items() if stage.__name__ == "transpose")
    cases = (bytes_, ORIN), (floats, ORIN), (floats, HOPPER)
    with gpus.compiling_for(ORIN):
        codes = [gpus.compiler.machine_code(*case) for case in cases]
    assert len(set(codes)) == len(cases)
    monkeypatch.delattr(gpus.compiler, "to_ptx")
    assert [gpus.compiler.machine_code(*case) for case in cases] == codes
