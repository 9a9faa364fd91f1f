import os
import subprocess
import sys
from pathlib import Path

import pytest

import swarm_fcm

PROGRAM = """
from swarm_fcm.compiled import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


def run_python(*arguments, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(swarm_fcm.__file__).parents[1]), **variables}
    environment.pop("NUMBA_CACHE_DIR", None)
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True).split()


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_code_is_cached_though_the_install_is_read_only(tmp_path, home_is_writable):
    # A file where the folder should be stops even root from writing there.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "program.py").write_text(PROGRAM)
    home = tmp_path / ("home" if home_is_writable else "__pycache__")
    variables = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "TMPDIR": str(tmp_path)}
    runs = [run_python(tmp_path / "program.py", **variables) for _ in range(2)]
    assert runs == [["42", "0"], ["42", "1"]]


def test_a_temporary_folder_that_others_can_write_is_not_used(tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "program.py").write_text(PROGRAM)
    shared = tmp_path / f"swarm_fcm-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    home = str(tmp_path / "__pycache__")
    assert (
        run_python(tmp_path / "program.py", HOME=home, XDG_CACHE_HOME=home, TMPDIR=str(tmp_path))[0] == "42"
    )
    assert not list(shared.iterdir())


def test_the_plain_functions_do_not_import_scikit_learn():
    code = "import sys; from swarm_fcm import choose_count, minimise; print('sklearn' in sys.modules)"
    assert run_python("-c", code) == ["False"]


CALLER = """
import callee
from constants import OFFSET
from swarm_fcm.compiled import compiled

@compiled
def outer(x):
    return callee.middle(x) + OFFSET

print(outer(1), sum(outer.stats.cache_hits.values()))
"""
CALLEE = """
from swarm_fcm.compiled import compiled
FACTOR = {factor}

@compiled
def inner(x):
    return FACTOR * x {sign} 1

@compiled
def middle(x):
    return inner(x)
"""


def test_a_change_in_another_file_is_never_hidden_by_the_cache(tmp_path):
    (tmp_path / "program.py").write_text(CALLER)

    def run(factor=10, sign="+", offset=100):
        (tmp_path / "callee.py").write_text(CALLEE.format(factor=factor, sign=sign))
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        return run_python("-B", tmp_path / "program.py")

    assert [run(), run()] == [["111", "0"], ["111", "1"]]
    assert [run(factor=20)[0], run(sign="-")[0], run(offset=200)[0]] == ["121", "109", "211"]
