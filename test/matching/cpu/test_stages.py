"""Each formula gives on vectors what it gives on NumPy arrays."""

from copy import deepcopy

import numpy as np
import pytest

from stereo_depth_ros.depth.device import Device
from stereo_depth_ros.matching.cpu.device import Cpu
from stereo_depth_ros.matching.sgm.plan import PRESETS
from support.kernels import arrays_in, declared_stages, use_every_stage

# A fused multiply-add may tip a comparison at a rare position. A fault in one row or column shows at far more.
TIPPED_SHARE = 0.001


@pytest.fixture
def compared(monkeypatch):
    """Gives each job of a pipeline to NumPy as well, with the same input. Holds the stages that changed something."""
    on_vectors, stages = Cpu.each, set()

    def each(device, shape, *jobs):
        for stage, data in jobs:
            before, twin = deepcopy(data), deepcopy(data)
            on_vectors(device, shape, (stage, data))
            Device().each(shape, (stage, twin))
            for old, actual, expected in zip(*map(arrays_in, (before, data, twin)), strict=True):
                differing = ~np.isclose(actual, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
                assert differing.sum() <= TIPPED_SHARE * shape[0] * shape[1], f"{stage.__name__} on {shape}"
                if not np.array_equal(actual, old, equal_nan=True):
                    stages.add(stage)

    monkeypatch.setattr(Cpu, "each", each)
    monkeypatch.setattr(Cpu, "empty", lambda _, shape, dtype: np.full(shape, 77, dtype))
    return stages


def test_every_stage_equals_numpy(compared):
    for preset in PRESETS:
        use_every_stage((45, 131), preset)
    use_every_stage((120, 227), "balanced", near=36)  # too close
    assert compared == declared_stages()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 31), (4, 32), (5, 33), (33, 2), (6, 128)])
def test_tiny_images_and_rows_that_end_around_a_vector(compared, preset, shape):
    use_every_stage(shape, preset)
    assert compared
