import json

import imageio.v3 as iio
import numpy as np
import pytest
import trimesh

from seg_nodes.cli import main
from seg_nodes.mesh.generated import bolt


def run(command):
    return main(command.split())


def save_bolt(path, seed):
    mesh, labels = bolt(seed, sides=18)
    trimesh.Trimesh(*mesh, process=False).export(path)
    path.with_suffix(".seg").write_text("\n".join(labels))
    return labels


def test_train_and_then_label_a_file(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bolts").mkdir()
    for seed, suffix in enumerate(("off", "obj", "ply")):
        save_bolt(tmp_path / "bolts" / f"{seed}.{suffix}", seed)
    truth = save_bolt(tmp_path / "new.stl", 50)

    assert run("train bolts bolts/0.off -o models/m.npz --ants 4 --iterations 1 --views 0 --json") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["meshes"] == len(list(tmp_path.glob("cache/**/*.npz"))) == 3
    assert "describing" in printed.err and "tuning" in printed.err

    assert run("mesh new.stl -m models/m.npz -o a.seg -o a.ply --preview a.png --json") == 0
    names = np.array([part["name"] for part in json.loads(capsys.readouterr().out)["parts"]])
    assert np.mean(names[np.loadtxt("a.seg", int)] == truth) > 0.95
    assert len(trimesh.load("a.ply", process=False).faces) == len(truth)
    assert (np.ptp(iio.imread("a.png"), axis=2) > 40).mean() > 0.1

    (tmp_path / "a.seg").unlink()
    assert run("train a.ply -o again.npz --hidden-units 100 --views 1 --json") == 0
    assert json.loads(capsys.readouterr().out)["parts"] == names.tolist()


def test_a_shape_of_another_kind_is_said_to_be_so(tmp_path, capsys, bolt_model):
    trimesh.creation.torus(3, 1).export(tmp_path / "ring.glb")
    assert run(f"mesh {tmp_path}/ring.glb -m {bolt_model} -o {tmp_path}/ring.seg --json") == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert summary["mean_confidence"] < summary["familiarity"] < 0.2
    assert "unlike" in summary["warning"] and summary["warning"] in printed.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mesh a.ply -m absent.npz -o out.seg", "there is no model absent.npz"),
        ("mesh a.ply -m a.seg -o out.seg", "a.seg is damaged or is not a mesh model"),
        ("mesh a.ply -m MODEL -o a.ply", "a.ply is the input"),
        ("mesh a.ply -m MODEL -o out.stl", "end its name in one of .seg"),
        ("mesh a.ply -m MODEL -o out.seg --preview out", "not the name of a picture"),
        ("mesh absent.ply -m MODEL -o out.seg", "No such file"),
        ("train a.ply -o a.seg", "a.seg is the input"),
        ("train a.ply -o empty", "empty is a folder"),
        ("train a.ply --labels empty -o m.npz", "a.ply has no labels; put them in empty/a.seg"),
        ("train plain.ply -o m.npz", "plain.ply has no labels"),
        ("train empty -o m.npz", "empty holds no OFF"),
        ("train absent -o m.npz", "there is no absent"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    tmp_path, capsys, monkeypatch, bolt_model, command, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    save_bolt(tmp_path / "a.ply", 0)
    (tmp_path / "plain.ply").write_bytes((tmp_path / "a.ply").read_bytes())
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert run(command.replace("MODEL", str(bolt_model))) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
