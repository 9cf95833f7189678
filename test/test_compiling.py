"""The cache of kernels, tried on a toy package around the real compiling.py, whose kernels compile quickly."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from stereo_depth_ros import compiling
from support.kernels import use_every_stage

FORMULA = """
from numba.extending import register_jitable
{imports}

@register_jitable
def {name}(x):
    return {result}
"""
TOY = {
    "__init__.py": "",
    "unrelated.py": "",
    "constants.py": "STEP = 1",
    "inner.py": FORMULA.format(imports="from . import unrelated, constants", name="inner", result="x + constants.STEP"),
    "outer.py": FORMULA.format(imports="from .inner import inner", name="outer", result="10 * inner(x)"),
    "stage.py": FORMULA.format(imports="", name="stage", result="x + 5"),
    "kernels.py": """
from .compiling import kernel
from .outer import outer

@kernel
def direct(x):
    return outer(x)

def around(stage):
    def enclosing(x):
        return stage(x)
    return kernel(enclosing)
""",
    "__main__.py": """
import logging, sys
logging.basicConfig(level=logging.INFO)
from .kernels import around, direct
from .stage import stage
number = eval(sys.argv[1])
print(direct(number), around(stage)(number))
""",
}
COMPILING = "Compiling kernels"


class Toy:
    def __init__(self, folder):
        self.package, self.home = folder / "stereo_depth_ros", folder / "home"
        self.package.mkdir()
        shutil.copy(compiling.__file__, self.package)
        for name, text in TOY.items():
            (self.package / name).write_text(text)

    def start(self, number="1", **environment):
        inherited = {name: text for name, text in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        return subprocess.Popen(
            [sys.executable, "-B", "-m", "stereo_depth_ros", number],
            cwd=self.package.parent,
            env={**inherited, "HOME": str(self.home), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, expected="20 6", number="1", **environment):
        return finish(self.start(number, **environment), expected)

    def edit(self, name, old, new):
        (self.package / name).write_text((self.package / name).read_text().replace(old, new))

    def cached_files(self):
        files = sorted(path for path in self.home.rglob("*") if path.is_file())
        assert files
        return files


def finish(process, expected):
    """Check what a process prints, and return its log."""
    out, log = process.communicate(timeout=600)
    assert (process.returncode, out.strip()) == (0, expected), log
    return log


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_only_a_start_after_an_edit_compiles_and_none_runs_stale_code(toy):
    assert toy.run().count(COMPILING) == 1
    assert COMPILING not in toy.run()
    toy.edit("inner.py", "x + ", "2 * x + ")  # inlined by what the kernel inlines
    toy.edit("stage.py", "x + 5", "x + 6")  # handed to the kernel as an argument
    toy.run("30 7")
    toy.edit("constants.py", "1", "2")  # the second module of an import
    toy.run("40 7")
    assert sorted(path.name for path in toy.package.iterdir()) == sorted([*TOY, "compiling.py"])


def test_without_a_writable_home_it_compiles_and_says_how_to_avoid_that(toy, tmp_path):
    toy.home.write_text("a file, in which not even root can make a folder")
    assert toy.run().count("Set NUMBA_CACHE_DIR") == 1
    assert "not writable" not in toy.run(NUMBA_CACHE_DIR=str(tmp_path / "elsewhere"))
    assert any(path.is_file() for path in (tmp_path / "elsewhere").rglob("*"))


def test_a_full_disk_does_no_harm(toy):
    toy.edit(
        "__main__.py", "import logging", "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (99, 99))\nimport logging"
    )
    toy.run()


def test_damaged_files_are_replaced(toy):
    """A power cut leaves files empty, short, or with blocks of zeros."""
    toy.run()
    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + bytes(len(data[200:1200])) + data[1200:],
    ):
        for path in toy.cached_files():
            path.write_bytes(damage(path.read_bytes()))
        assert COMPILING in toy.run()
    assert COMPILING not in toy.run()


def test_processes_that_compile_at_once_do_no_harm(toy):
    calls = {"1": "20 6", "1.5": "25.0 6.5"}  # two signatures of the same kernels
    for process, expected in [(toy.start(number), expected) for number, expected in calls.items()]:
        finish(process, expected)
    for number, expected in calls.items():
        toy.run(expected, number)


def test_the_worst_race_between_two_processes_does_no_harm(toy):
    """Each finds the cache empty, and where both write a file of the same name either may be the last."""
    toy.run("25.0 6.5", "1.5")
    theirs = {path: path.read_bytes() for path in toy.cached_files()}
    shutil.rmtree(toy.home)
    toy.run()
    for path, data in theirs.items():
        if path.suffix != ".nbi":  # numba's index, which tells the numbered files apart
            path.write_bytes(data)
    toy.run()


def test_a_second_start_of_the_real_pipeline_compiles_nothing():
    use_every_stage((8, 40), "balanced")
    script = """
from numba.core import event
from support.kernels import use_every_stage
with event.install_recorder("numba:compile") as recorder:
    use_every_stage((50, 71), "balanced", threads=2)
print([each.data["dispatcher"] for _, each in recorder.buffer])
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_kernels_made_in_several_threads_are_all_kept_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = numba.config.CACHE_DIR
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(compiling.kernel, [compiling.cache_folder] * 200))
    assert all(Path(each._cache.cache_path).is_relative_to(compiling.cache_folder()) for each in made)
    assert before == numba.config.CACHE_DIR
    assert not list(tmp_path.iterdir())
