"""The kernels' tests again under other compiler settings, which numba reads once a process."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

TWINS = "test_search.py", "test_speckles.py", "test_stages.py"


def run_tests(*files, **environment):
    command = [sys.executable, "-m", "pytest", "-qx", "--tb=short", "-p", "no:cacheprovider", *files]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, env=os.environ | environment, capture_output=True, text=True, timeout=1800
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not get_host_cpu_features().get("avx2"), reason="this processor has no AVX2")
def test_compiled_for_avx2_alone():
    run_tests(*TWINS, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 processor")
def test_the_instructions_chosen_for_processors_without_avx2():
    run_tests("test_vectors.py", NUMBA_CPU_NAME="nehalem", NUMBA_CPU_FEATURES="+sse4.2")


def test_no_access_leaves_its_array():
    run_tests("overruns.py", *TWINS, NUMBA_BOUNDSCHECK="1")


def test_no_access_leaves_an_image_in_the_optimised_build():
    run_tests("guard_pages.py")
