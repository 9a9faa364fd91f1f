import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from seg_nodes.cli import main
from seg_nodes.image.files import read_image
from seg_nodes.palette import label_colours

TRUTH = np.zeros((40, 50), np.uint8)
TRUTH[:, 20:], TRUTH[25:, 30:] = 1, 2
GREY = Image.fromarray(40 + 80 * TRUTH)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GREY.save("grey.png")


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("a.bmp", GREY),
        ("a.pgm", GREY),
        ("A.PNG", GREY.convert("RGBA")),
        ("palette.png", GREY.convert("RGB").quantize(3)),
        ("a.gif", GREY),
        ("cmyk.tif", GREY.convert("CMYK")),
        ("deep.png", Image.fromarray(1000 + TRUTH.astype(np.uint16))),
        ("float.tif", Image.fromarray(TRUTH.astype(np.float32) / 100)),
        ("a.jpg", GREY.convert("RGB")),
    ],
)
def test_every_way_of_saving_a_picture_gives_the_same_labels(name, picture):
    picture.save(name)
    assert main(["image", name, "-o", "labels.png"]) == 0
    assert np.array_equal(Image.open("labels.png"), TRUTH)


def test_a_photograph_is_turned_as_its_viewer_turns_it():
    exif = Image.Exif()
    exif[0x0112] = 6
    GREY.save("turned.png", exif=exif)
    main(["image", "turned.png", "-o", "labels.npy"])
    assert np.array_equal(np.load("labels.npy"), np.rot90(TRUTH, -1))


def test_a_stack_of_pages_is_a_volume():
    GREY.save("stack.tif", save_all=True, append_images=[GREY] * 5)
    assert main(["image", "stack.tif", "-o", "labels.tif", "--preview", "preview.png"]) == 0
    assert np.array_equal(read_image(Path("labels.tif")), [TRUTH] * 6)


def test_invalid_depth_is_255_in_a_picture():
    np.save("depth.npy", TRUTH.astype(np.uint16) * 1000)
    main(["image", "depth.npy", "-o", "labels.png", "--zero-is-invalid"])
    assert np.array_equal(Image.open("labels.png"), np.array([255, 0, 1])[TRUTH])


def test_the_preview_shows_the_picture_beside_its_labels():
    main(["image", "grey.png", "-o", "labels.png", "--preview", "preview.png"])
    preview = np.asarray(Image.open("preview.png"))
    assert np.array_equal(preview[:, -50:], label_colours(TRUTH))
    assert preview[5, [5, 20]].tolist() == [[0, 0, 0], [255, 255, 0]]


def test_json_holds_the_centres_and_no_infinity(capsys):
    main(["image", "grey.png", "-o", "labels.png", "--json", "--n-clusters", "1", "--method", "frfcm"])
    summary = json.loads(capsys.readouterr().out)
    assert (summary["method"], summary["n_clusters"], summary["xie_beni"]) == ("frfcm", 1, None)
    assert summary["centers"] == [[pytest.approx(np.mean(GREY))]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.png -o out.png", "No such file or directory"),
        ("cut.png -o out.png", "cannot read cut.png"),
        ("empty.npy -o out.png", "cannot read empty.npy"),
        ("grey.png -o out.jpg", "out.jpg cannot hold these labels exactly"),
        ("grey.png -o grey.png", "is the input, and would be overwritten"),
        ("grey.png -o out.png --preview out.png", "both the output and the preview"),
        ("grey.png -o out.png --preview out.txt", "not the name of a picture"),
        ("grey.png -o nowhere/out.png", "there is no folder nowhere"),
        ("grey.png -o out.png --n-clusters many", "n_clusters is 'many'"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(arguments, message, capsys):
    Path("cut.png").write_bytes(Path("grey.png").read_bytes()[:60])
    Path("empty.npy").touch()
    assert main(["image", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert message in line
    assert not list(Path().glob("out.*"))


def test_help_loads_nothing_heavy():
    check = "import sys, seg_nodes.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
