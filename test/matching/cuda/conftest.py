"""Each test runs on a tiny input in the simulator, and on a larger one where there is a GPU."""

from importlib.util import find_spec

import pytest

from stereo_depth_ros.depth.device import DeviceError
from stereo_depth_ros.matching.backend import open_gpu


@pytest.fixture
def gpus():
    """The stand-ins for a driver."""
    if find_spec("numba_cuda") is None:
        pytest.skip("needs numba-cuda")
    from support import gpu

    return gpu


@pytest.fixture
def device(request, gpus):
    """The device that the test's parameter names: "simulator" or "gpu"."""
    if request.param == "simulator":
        return gpus.Simulator().device()
    try:
        return open_gpu()
    except DeviceError as error:
        pytest.skip(f"needs a GPU: {error}")
