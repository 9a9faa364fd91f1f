"""Reads a building with its air flow from a NumPy archive or a GADEN scenario."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.sim.building import indoors
from plume_locator.sim.gaden import MOST_CELLS, read_gaden
from plume_locator.sim.scene import Scene

ARRAYS = ("origin", "cell", "free", "outlet", "wind")
MOST_BYTES = 26 * MOST_CELLS
FASTEST_WIND_M_S = 100.0
FLOOR_SHARE = 0.5  # of the widest level's air; what lies below is a pit, or the gap round a floor slab


def load_scene(path: str | Path) -> Scene:
    """Only the building's own air is kept: not what surrounds it, nor what is sealed in its furniture.

    Heights are counted from its floor, as a ground robot's odometry counts them.
    """
    path = Path(path).expanduser().absolute()
    if not path.exists():
        raise InputError(f"the scene {path} does not exist; give an .npz building or a GADEN scenario")
    if path.suffix.lower() in (".yaml", ".yml", ".pgm"):
        raise InputError(f"{path} is not a scene; for a Nav2 map, set map instead of scene")
    arrays = _read_archive(path) if path.suffix.lower() == ".npz" else read_gaden(path)
    _check_shapes(path, arrays)
    cell_m, outlet = float(arrays["cell"].item()), arrays["outlet"] != 0
    air = indoors((arrays["free"] != 0) & ~outlet, cell_m)
    if not air.any():
        raise InputError(f"{path} has no air; check which cells it marks as free")
    areas = air.sum(axis=(0, 1))
    floor = np.argmax(areas >= FLOOR_SHARE * areas.max())
    air[:, :, :floor] = False
    wind_m_s = np.where(air[..., None], arrays["wind"], 0)
    if not (usable := (np.abs(wind_m_s) <= FASTEST_WIND_M_S).all(axis=-1)).all():
        raise InputError(
            f"{path}: the wind is NaN or over {FASTEST_WIND_M_S:g} m/s in {np.sum(~usable):,} cells of air, "
            f"first at {np.argwhere(~usable)[0].tolist()}; export a converged flow, in m/s"
        )
    return Scene.of(np.array([*arrays["origin"][:2], -floor * cell_m]), cell_m, air, outlet, wind_m_s)


def _read_archive(path: Path) -> dict[str, NDArray]:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {Path(entry.filename).stem: entry.file_size for entry in archive.infolist()}
        if missing := [name for name in ARRAYS if name not in sizes]:
            raise InputError(f"{path} lacks {', '.join(missing)}; a scene has the arrays {', '.join(ARRAYS)}")
        if sum(sizes[name] for name in ARRAYS) > MOST_BYTES:
            raise InputError(f"{path} unpacks to over {MOST_BYTES / 1e9:g} GB; use larger cells")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: arrays[name] for name in ARRAYS}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise InputError(f"cannot read {path} ({error}); save arrays of numbers with numpy.savez") from None


def _check_shapes(path: Path, arrays: dict[str, NDArray]) -> None:
    grid = arrays["free"].shape
    if len(grid) != 3 or 0 in grid:
        raise InputError(f"{path}: free has the shape {grid}; it must be (nx, ny, nz)")
    for name, shape in {"origin": (3,), "outlet": grid, "wind": (*grid, 3)}.items():
        if arrays[name].shape != shape:
            raise InputError(f"{path}: {name} has the shape {arrays[name].shape}; it must be {shape}")
    for name, values in arrays.items():
        if values.dtype.kind not in "biuf" or not (name == "wind" or np.isfinite(values).all()):
            raise InputError(f"{path}: {name} holds something other than finite numbers; write it again")
    if arrays["cell"].size != 1 or not 0.01 <= arrays["cell"].item() <= 2:
        raise InputError(f"{path}: the cell size is not one number from 0.01 to 2; give it in metres")
