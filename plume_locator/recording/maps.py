"""Reads a Nav2 map: a YAML file and the image that it names."""

import math
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import affine_transform

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FREE, OCCUPIED, OCCUPIED_FROM, UNKNOWN, FloorPlan

MOST_YAML_BYTES, MOST_PIXELS = 100_000, 100_000_000
MODES = ("trinary", "scale", "raw")
SAVED_UNKNOWN, SAVED_FREE = 205, 254  # the greys that map_saver writes
_WANTED = {
    "image": "the name of the map's image",
    "resolution": "a cell size of 0.001 to 10 m",
    "origin": "[x, y, yaw]",
    "negate": "0 or 1",
    "occupied_thresh": "a number from 0 to 1, such as 0.65",
    "free_thresh": "a number from 0 to below occupied_thresh, such as 0.196",
    "mode": "one of " + ", ".join(MODES),
}


class _Header(NamedTuple):
    image: Path
    resolution_m: float
    origin: NDArray[np.float64]  # x and y in m, and yaw in rad, of the image's lower left corner
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def load_map(path: str | Path) -> FloorPlan:
    header = _read_header(Path(path).expanduser())
    levels, white, clear = _read_image(header.image)
    states = _states(np.arange(white + 1) / white, header)
    unknown_level, free_level = white // 255 * SAVED_UNKNOWN, white // 255 * SAVED_FREE
    # Many releases of map_saver write a free_thresh of 0.25, which would free all that was never seen.
    if header.mode == "trinary" and states[unknown_level] == FREE and (levels == free_level).any():
        states[unknown_level] = UNKNOWN
    cells = states[levels]
    if header.mode != "raw":
        cells[clear] = UNKNOWN
    x_m, y_m, yaw_rad = header.origin.tolist()
    return _turned(FloorPlan(cells[::-1].copy(), header.resolution_m, (x_m, y_m)), yaw_rad)


def _read_header(path: Path) -> _Header:
    if not path.is_file():
        raise InputError(f"the map {path} is not a file; give the .yaml file that map_saver wrote")
    try:
        entries = yaml.safe_load(path.read_bytes()) if path.stat().st_size <= MOST_YAML_BYTES else None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}; correct the map's YAML") from None
    except yaml.YAMLError:
        entries = None
    if not isinstance(entries, dict):
        raise InputError(f"{path} does not describe a map; give the .yaml file beside the image, in UTF-8")
    entries = {"mode": "trinary", **entries}

    def refusal(name: str) -> InputError:
        found = f"is {entries[name]!r}" if name in entries else "is missing"
        return InputError(f"{path}: {name} {found}; set it to {_WANTED[name]}")

    def numbers(name: str, low: float, high: float, shape: tuple[int, ...] = ()) -> Any:
        try:
            values = np.array(entries[name], dtype=float)  # YAML 1.1 takes 5e-2 for text
        except (KeyError, TypeError, ValueError):
            raise refusal(name) from None
        if values.shape != shape or not np.all((low <= values) & (values <= high)):
            raise refusal(name)
        return values if shape else float(values)

    if not (isinstance(entries.get("image"), str) and entries["image"]):
        raise refusal("image")
    if (mode := str(entries["mode"]).lower()) not in MODES:
        raise refusal("mode")
    occupied_thresh = numbers("occupied_thresh", 0, 1)
    return _Header(
        image=path.parent / Path(entries["image"]).expanduser(),
        resolution_m=numbers("resolution", 1e-3, 10),
        origin=numbers("origin", -1e9, 1e9, (3,)),
        negate=bool(numbers("negate", 0, 1)),
        occupied_thresh=occupied_thresh,
        free_thresh=numbers("free_thresh", 0, occupied_thresh - 1e-9),
        mode=mode,
    )


def _read_image(path: Path) -> tuple[NDArray[np.uint16], int, NDArray[np.bool_]]:
    """Each pixel's brightness, that of white, and which pixels are not opaque."""
    if not path.is_file():
        raise InputError(f"the map's image {path} does not exist; correct `image` in the .yaml file")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit follows
            with Image.open(path) as picture:
                if picture.width * picture.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                if picture.mode.startswith("I"):
                    levels = np.asarray(picture).astype(np.uint16)
                    return levels, 65535, levels == picture.info.get("transparency", -1)
                red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), -1, 0)
                return red.astype(np.uint16) + green + blue, 3 * 255, alpha < 255
    except Image.DecompressionBombError:
        raise InputError(f"{path} has over {MOST_PIXELS:,} pixels; crop or coarsen the map") from None
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        raise InputError(f"cannot read {path} ({error}); give a whole PGM, PNG or BMP image") from None


def _states(shades: NDArray, header: _Header) -> NDArray[np.int8]:
    """What each shade, from 0 for black to 1 for white, stands for."""
    if header.mode == "raw":
        percent = np.rint(255 * shades)
        occupied, unknown = (percent >= OCCUPIED_FROM) & (percent <= OCCUPIED), percent > OCCUPIED
    else:
        darkness = shades if header.negate else 1 - shades
        percent = 100 * (darkness - header.free_thresh) / (header.occupied_thresh - header.free_thresh)
        trinary = header.mode == "trinary"
        occupied = darkness >= header.occupied_thresh if trinary else np.rint(percent) >= OCCUPIED_FROM
        unknown = trinary & (percent > 0)
    return np.select([occupied, unknown], [OCCUPIED, UNKNOWN], FREE).astype(np.int8)


def _turned(plan: FloorPlan, yaw_rad: float) -> FloorPlan:
    """About its origin. A cell is occupied if its centre or a corner is, so that no wall springs a leak."""
    if abs(yaw_rad) * max(plan.cells.shape) < 0.1:
        return plan
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    turn = np.array([[cos, sin], [-sin, cos]])  # of (row, column)
    square = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    corners = (square * plan.cells.shape) @ turn.T
    low, shape = corners.min(axis=0), np.ceil(np.ptp(corners, axis=0) - 0.01).astype(int)
    if shape.prod() > 2 * MOST_PIXELS:
        raise InputError(f"turned by its yaw, the map has {shape.prod():,} cells; crop or coarsen it")
    cells = np.full(shape, UNKNOWN, np.int8)
    for within in (0.5, *(0.02 + 0.96 * square)):
        offset = turn.T @ (low + within) - 0.5
        looked_up = affine_transform(
            plan.cells, turn.T, offset, cells.shape, order=0, mode="grid-constant", cval=UNKNOWN
        )
        np.maximum(cells, looked_up, out=cells)
    x_m, y_m = (plan.origin_m + plan.resolution_m * low[::-1]).tolist()
    return FloorPlan(cells, plan.resolution_m, (x_m, y_m))
