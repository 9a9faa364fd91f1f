import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from plume_locator.cli import main

ROOT = Path(__file__).parents[2]
HOSTILE = '=1+1,"<script>alert(1)</script>|\x1b[2J\nnext'
PLUG_INS = f"""
import ctypes, os, signal, time
import numpy as np
from plume_common.errors import InputError
from plume_locator.search.strategies.base import Strategy

class Drunk(Strategy):
    calls = []  # what one run leaves behind must not reach the next
    def plan(self, robot_m):
        print("chatter")
        self.calls.append(1)
        while os.path.exists("hold") and self.settings.seed > 21_001:
            time.sleep(0.05)
        return robot_m + np.random.uniform(-1, 1, 3) if len(self.calls) < 4 else None

def failing(action):
    class Failing(Strategy):
        def plan(self, robot_m):
            action()
    return Failing

def complain():
    raise InputError({HOSTILE!r})

Raises, Exits = failing(complain), failing(lambda: os._exit(0))
Terminates = failing(lambda: os.kill(os.getpid(), signal.SIGTERM))
Segfaults = failing(lambda: (signal.signal(signal.SIGSEGV, signal.SIG_DFL), ctypes.string_at(0)))

@failing
def Hangs():  # in C, holding the interpreter's lock, and deaf to every signal that can be blocked
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    ctypes.PyDLL(None).sleep(600)
"""
QUICK = ["bench", "--time-budget-s", "20", "--scenes", "room"]
DRUNK = [*QUICK, "--strategy", "contenders:Drunk"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "contenders.py").write_text(PLUG_INS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def bench(*words):
    return main([*words, "--jobs", "1"])


def rows(out="bench-results", timed=False):
    with Path(out, "bench.csv").open(newline="") as file:
        every = list(csv.DictReader(file))
    return [{name: cell for name, cell in row.items() if timed or "cpu" not in name} for row in every]


def test_every_strategy_meets_every_scene_trouble_and_seed(capfd):
    assert (
        bench(*DRUNK, "infotaxis", "--site", "hall", "--troubles", "none", "mild+spikes", "--seeds", "1") == 0
    )
    assert {(row["strategy"], row["anemometer"], row["scene"], row["troubles"]) for row in rows()} == {
        (*strategy, scene, troubles)
        for strategy in (("contenders:Drunk", "0"), ("infotaxis", "1"))
        for scene in ("room", "hall")
        for troubles in ("none", "mild+spikes")
    }
    assert [row["failure"] for row in rows()] == [""] * 8
    out, err = capfd.readouterr()
    assert "## Against contenders:Drunk" in out and "8/8" in err and "chatter" not in out
    assert out.strip() == Path("bench-results/bench.md").read_text().strip()
    assert Path("bench-results/bench.html").read_text().count("<polyline") == 2 * (2 + 4)


def test_rotating_takes_the_scenes_in_turn_and_the_worlds_flags_apply():
    assert bench(*DRUNK, "--scenes", "hall", "--rotate", "--seeds", "3", "--seed", "7", "--leaks", "2") == 0
    cases = [(row["scene"], row["seed"], row["leaks"]) for row in rows()]
    assert cases == [("hall", "8", "2"), ("room", "7", "2"), ("room", "9", "2")]


def test_the_ablations_run_as_plug_ins(folder, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = [f"benchmarks.ablations:{name}" for name in ("WithoutFcm", "WithoutCuckoo", "WithNeither")]
    assert bench(*QUICK, "--strategy", *names, "--seeds", "1", "--out", str(folder)) == 0
    assert [row["failure"] for row in rows(folder)] == [""] * 3


def test_a_strategy_that_crashes_or_dies_fails_its_run_and_the_rest_go_on():
    causes = {
        "Exits": "exited with 0",
        "Raises": "raised InputError at contenders.py",
        "Segfaults": "signal 11",
    }
    assert (
        bench(*QUICK, "--strategy", *(f"contenders:{name}" for name in [*causes, "Drunk"]), "--seeds", "1")
        == 0
    )
    sound, *failed = rows()
    assert sound["status"] == "uncertain"
    for row, cause in zip(failed, causes.values(), strict=True):
        assert (row["status"], row["success"]) == ("failed", "0") and cause in row["failure"]


def test_a_strategy_that_hangs_in_c_fails_its_run():
    assert bench(*QUICK, "--strategy", "contenders:Hangs", "--seeds", "2", "--timeout-s", "0.5") == 0
    assert [row["failure"] for row in rows()] == ["hung, or took over 0.5 s"] * 2


def write_scene(path, wind_m_s=0.2):
    free = np.pad(np.ones((22, 18, 8), bool), 1)
    wind = np.zeros((*free.shape, 3)) + np.array([wind_m_s, 0, 0])
    np.savez(path, origin=np.zeros(3), cell=0.25, free=free, outlet=np.zeros_like(free), wind=wind)


def test_names_and_messages_stay_text(folder):
    name = "=<img src=x>|\n.npz"
    write_scene(folder / name)
    command = [*QUICK, ".", "--strategy", "contenders:Raises", "--seeds", "1"]
    assert bench(*command) == 0
    made = rows(timed=True)
    assert made[0]["scene"] == "'=<img src=x>|\\n.npz"
    assert made[0]["failure"].endswith('=1+1,"<script>alert(1)</script>|\\x1b[2J\\nnext')
    page, table = (Path("bench-results", name).read_text() for name in ("bench.html", "bench.md"))
    assert "&lt;script&gt;" in page and "&lt;img" in page and "<script" not in page and "<img" not in page
    assert r"=\<img src=x>\|" in table and "\x1b" not in table
    assert bench(*command) == 0 and rows(timed=True) == made


def test_it_resumes_after_a_kill_in_the_middle_of_a_row():
    assert bench(*DRUNK, "--seeds", "2") == 0
    path, (kept, cut) = Path("bench-results/bench.csv"), rows(timed=True)
    path.write_text(path.read_text().replace(",uncertain,", ",marked,", 1)[:-3])
    assert bench(*DRUNK, "--seeds", "3") == 0
    assert rows(timed=True)[0] == {**kept, "status": "marked"}
    assert rows()[1].items() <= cut.items() and len(rows()) == 3


def test_runs_that_were_made_otherwise_are_neither_mixed_in_nor_lost(folder, capsys):
    write_scene("lab.npz")
    command = [*DRUNK, "--scenes", "lab.npz", "--seeds", "1"]
    assert bench(*command) == 0
    out = folder / "bench-results"

    def refusal(*more):
        before = {path: path.read_bytes() for path in out.iterdir()}
        assert bench(*command, *more) == 2
        assert before == {path: path.read_bytes() for path in out.iterdir()}
        return capsys.readouterr().err

    assert "has runs with speed_m_s 0.3, not 0.2" in refusal("--speed-m-s", "0.2")
    write_scene("lab.npz", 0.3)
    assert "scene lab.npz has changed" in refusal()
    (folder / "contenders.py").write_text(PLUG_INS + "# edited")
    assert "strategy contenders:Drunk has changed" in refusal()
    (out / "bench.json").write_text((out / "bench.json").read_text().replace('"code": "', '"code": "0'))
    assert "another version" in refusal()
    (out / "bench.json").unlink()
    assert "does not say how" in refusal()
    (out / "bench.csv").write_text("x,y\n1,2\n")
    assert "does not have this version's columns" in refusal()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--strategy", "contenders:Nobody"], "has no Nobody"),
        (["--strategy", "aborts:Any"], "does not load: it exited with 3"),
        (["--scenes", "lab.npz"], "there is no scene 'lab.npz'"),
        (["--scenes", "building:900x900"], "sides of 5 to 60 m"),
        (["--troubles", "mild+rain"], "there is no trouble 'rain'"),
        (["--troubles", "each", "--seeds", "1000000"], "19,000,000 runs"),
        (["--platform", "flying", "--sensor-heights", "1"], "no mast"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(folder, capsys, words, message):
    (folder / "aborts.py").write_text("import os; os._exit(3)")
    assert bench(*DRUNK, *words) == 2
    assert message in capsys.readouterr().err and not Path("bench-results").exists()


def test_all_cores_with_ctrl_c_on_the_way_give_the_same_rows_as_one(folder, capsys):
    command = [*DRUNK, "informative", "--seeds", "3"]
    assert bench(*command, "--out", "alone") == 0
    (folder / "hold").touch()
    program = "import sys; from plume_locator.cli import main; sys.exit(main())"
    with subprocess.Popen(
        [sys.executable, "-c", program, *command, "--jobs", "2"],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not (
                Path("bench-results/bench.csv").exists() and len(rows()) == 5
            ):
                time.sleep(0.05)
            assert bench(*command) == 2 and "another benchmark is writing" in capsys.readouterr().err
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert "5 runs are kept" in process.communicate()[1] and process.returncode == 130
    (folder / "hold").unlink()
    assert bench(*command) == 0
    assert rows() == rows("alone")


def test_a_cluster_gives_the_same_rows_and_outlives_a_strategy_that_kills_its_process():
    distributed = (__import__ if os.environ.get("CI") else pytest.importorskip)("distributed")
    command = [*DRUNK, "informative", "contenders:Terminates", "--seeds", "2"]
    assert bench(*command, "--out", "alone") == 0
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert rows() == rows("alone")
    assert [row["status"] == "failed" for row in rows()] == [False, False, True, True, False, False]
