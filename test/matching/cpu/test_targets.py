"""The kernels' assembly for processors that this machine need not have. It is read, and never run."""

import json
import pickle
import platform
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numba
import pytest
from llvmlite.binding import get_process_triple

from stereo_depth_ros.matching.cpu.vectors import LANES
from stereo_depth_ros.matching.sgm.plan import PRESETS
from support.kernels import declared_stages, use_every_stage, vector_kernels

STAGES = sorted(stage.__name__ for stage in declared_stages())

# Moves into and out of a vector, and scalar arithmetic on floats.
ONE_LANE = re.compile(r"\t(?:(?:umov|smov|mov|ins|ld1|st1)\t.*\[\d+\]|(?:f(?!mov)\w+|[su]cvtf)\t[sd]\d+,)")


def assembly(triple, cpu):
    """Each kernel's text by name, for the argument types that the pipeline uses."""
    for preset in PRESETS:
        use_every_stage((8, 40), preset)
    wanted = [(name, kernel.signatures[0]) for name, kernel in vector_kernels().items()]
    wanted.append(("integer_division", (numba.uint8[::1], numba.uint8[::1])))
    done = subprocess.run(
        [sys.executable, "-m", "support.assemble", triple, cpu],
        input=pickle.dumps(wanted),
        capture_output=True,
        cwd=Path(__file__).parents[2],
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def arm():
    return assembly("aarch64-unknown-linux-gnu", "cortex-a72")  # plain NEON, as in a Raspberry Pi 4


def loops(text):
    """The text of each loop, without that of the loops within it, going by LLVM's comments."""
    found = defaultdict(str)
    for block in re.split(r"\n(?=\.LBB\w+:|// %bb\.\d+:)", text):
        if header := re.search(r"\.L(BB\w+):" if "Loop Header" in block else r"in Loop: Header=(\w+)", block):
            found[header[1]] += block
    return list(found.values())


def hot_loops(text):
    """A loop that copies the tail of an image's row is hot only if no other does the stage's arithmetic."""
    arithmetic = [loop for loop in loops(text) if re.search(r"\tf\w+\tv\d+\.4s", loop)]
    assert arithmetic
    return [loop for loop in arithmetic if "memcpy" not in loop] or arithmetic


def scalarised(loop):
    """A vector that was taken apart costs at least one instruction for each lane of a register."""
    return len(ONE_LANE.findall(loop)) >= LANES // 2


def test_the_check_finds_a_loop_that_is_scalarised(arm):
    assert any(map(scalarised, loops(arm["integer_division"])))


def test_the_search_is_neon(arm):
    assert not any(map(scalarised, loops(arm["search"])))
    for instruction in "cnt", "uqadd", "umin", "urhadd", "uminv":
        assert any(re.search(rf"\t{instruction}\t.*v\d+\.16b", loop) for loop in loops(arm["search"])), instruction


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_is_neon(arm, stage):
    assert not any(map(scalarised, hot_loops(arm[stage])))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it takes the IR that was made for this processor")
def test_every_kernel_compiles_for_avx_512():
    texts = assembly(get_process_triple(), "icelake-server")
    for instruction in "vpopcntb", "vpavgb":
        assert re.search(rf"{instruction}\t.*%[yz]mm", texts["search"]), instruction
    for stage in STAGES:
        assert re.search(r"ps\t.*%[yz]mm", texts[stage]), stage
