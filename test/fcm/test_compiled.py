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
