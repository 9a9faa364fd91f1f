import math

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FREE, OCCUPIED, UNKNOWN
from plume_locator.recording.maps import load_map

GREYS = np.array([[0, 254, 254], [205, 254, 0]], np.uint8)
CELLS = [[UNKNOWN, FREE, OCCUPIED], [OCCUPIED, FREE, FREE]]
USUAL = {
    "image": "map.png",
    "resolution": 0.05,
    "origin": [-1, 2, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}


def write(folder, pixels=GREYS, **changes):
    entries = {**USUAL, **changes}
    if isinstance(pixels, bytes):
        (folder / entries["image"]).write_bytes(pixels)
    elif pixels is not None:
        Image.fromarray(pixels).save(folder / entries["image"])
    path = folder / "map.yaml"
    path.write_text("".join(f"{name}: {value}\n" for name, value in entries.items() if value is not None))
    return path


@pytest.mark.parametrize(
    ("pixels", "changes"),
    [
        (GREYS, {"image": "map.pgm"}),
        (GREYS, {"image": "map.bmp", "resolution": "5e-2", "mode": "Trinary", "negate": "false"}),
        (GREYS, {"free_thresh": 0.25}),  # as map_saver long wrote it
        (255 - GREYS, {"negate": 1}),
        (GREYS.astype(np.uint16) * 257, {}),
        (np.dstack([GREYS] * 3), {}),
        (np.dstack([GREYS * (GREYS != 205), np.uint8(255) * (GREYS != 205)]), {}),
        (b"P2\r\n# typed\r\n3 2\r\n4\r\n0 4 4\r\n2 4 0\r\n", {"image": "map.pgm"}),
        (b"P5 3 2 1000\n" + np.array([0, 1000, 990, 500, 999, 9], ">u2").tobytes(), {"image": "map.pgm"}),
        (np.array([[100, 0, 30], [255, 0, 70]], np.uint8), {"mode": "raw"}),
        (
            np.array([[(110, 255), (140, 255), (255, 255)], [(0, 9), (205, 255), (0, 255)]], np.uint8),
            {"mode": "scale"},
        ),
    ],
)
def test_every_way_to_store_a_map_gives_the_same_plan(tmp_path, pixels, changes):
    plan = load_map(write(tmp_path, pixels, **changes))
    assert (plan.cells.tolist(), plan.resolution_m, plan.origin_m) == (CELLS, 0.05, (-1, 2))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_may_name_its_image_by_an_absolute_path(tmp_path, encoding):
    text = write(tmp_path, image=tmp_path / "map.png").read_text()
    (path := tmp_path / "elsewhere" / "map.yml").parent.mkdir()
    path.write_text(text, encoding, newline="\r\n")
    assert load_map(path).cells.tolist() == CELLS


def test_a_quarter_turn_is_exact(tmp_path):
    plan = load_map(write(tmp_path, origin=[-1, 2, math.pi / 2]))
    assert plan.cells.tolist() == np.rot90(CELLS, -1).tolist()
    assert plan.origin_m == pytest.approx((-1.1, 2))


@pytest.mark.parametrize("yaw_rad", [0.02, 0.5, math.pi / 4, -2.2, 3.0])
def test_a_thin_wall_stays_whole_and_in_place_when_turned(tmp_path, yaw_rad):
    pixels = np.full((60, 60), 254, np.uint8)
    pixels[[0, -1]] = pixels[:, [0, -1]] = pixels[range(60), range(60)] = 0
    plan = load_map(write(tmp_path, pixels, origin=[-1, 2, yaw_rad]))
    rooms, _ = ndimage.label(plan.cells == FREE)
    assert np.sum(np.bincount(rooms.ravel())[1:] > 1300) == 2
    centre_m = plan.origin_m + 0.05 * (np.argwhere(plan.cells == FREE).mean(axis=0)[::-1] + 0.5)
    assert complex(*centre_m) == pytest.approx(-1 + 2j + (1.5 + 1.5j) * np.exp(1j * yaw_rad), abs=0.03)


@pytest.mark.parametrize(
    ("pixels", "changes", "message"),
    [
        (None, {}, "map.png does not exist"),
        (None, {"image": None}, "image is missing"),
        (b"P5 30 20 255\n12", {}, "cannot read"),
        (b"P5 11000 11000 255\n", {}, "crop or coarsen"),
        (b"P5 90000 90000 255\n", {}, "crop or coarsen"),
        (GREYS, {"resolution": "0,05"}, "resolution is '0,05'"),
        (GREYS, {"resolution": ".nan"}, "resolution is nan"),
        (GREYS, {"origin": [1, 2]}, r"set it to \[x, y, yaw\]"),
        (GREYS, {"origin": "[1, 2"}, "line 4"),
        (GREYS, {"occupied_thresh": 65}, "from 0 to 1"),
        (GREYS, {"free_thresh": 0.7}, "below occupied_thresh"),
        (GREYS, {"mode": "binary"}, "one of trinary"),
    ],
)
def test_a_bad_map_gets_one_line(tmp_path, pixels, changes, message):
    with pytest.raises(InputError, match=message) as refusal:
        load_map(write(tmp_path, pixels, **changes))
    assert "\n" not in str(refusal.value)


def test_the_image_is_not_taken_for_the_map(tmp_path):
    with pytest.raises(InputError, match=r"give the \.yaml file"):
        load_map(write(tmp_path).with_suffix(".png"))
