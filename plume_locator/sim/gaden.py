"""Reads what GADEN's preprocessing writes: an occupancy grid, and a series of wind fields."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError

GRID_NAME = "OccupancyGrid3D.csv"
MOST_CELLS = 50_000_000
_AIR, _OUTLET = 0, 2
_BINARY_MARK = (999).to_bytes(4, "little")
_WIND_NAME = re.compile(r"(wind_iteration)_\d+|(.*?)(?:_?\d+)?(?:\.csv)?_[UVW]")
_DEPTHS = ("", "*/", "*/*/", "*/*/*/")


def read_gaden(path: Path) -> dict[str, NDArray]:
    """The arrays of a scene's .npz file. Where a scenario has several winds, `path` may name one."""
    grid = _find_grid(path)
    origin_m, cell_m, shape = _read_header(grid)
    states = _read_layers(grid, shape)
    series = _find_wind(grid.parent if path == grid or path in grid.parents else path)
    wind_m_s = np.zeros((*shape, 3), np.float32)
    for file in series:
        wind_m_s += _read_wind(file, shape) / len(series)
    return {
        "origin": origin_m,
        "cell": cell_m,
        "free": states == _AIR,
        "outlet": states == _OUTLET,
        "wind": wind_m_s,
    }


def _find_grid(path: Path) -> Path:
    if path.is_file() and not _WIND_NAME.fullmatch(path.name):
        return path
    for depth in _DEPTHS[:3]:
        if len(grids := sorted(path.glob(depth + GRID_NAME))) > 1:
            raise InputError(f"{path} holds {len(grids)} GADEN grids; give one, such as {grids[0]}")
        if grids:
            return grids[0]
    for folder in path.parents[:3]:
        if (folder / GRID_NAME).is_file():
            return folder / GRID_NAME
    raise InputError(f"{path} has no {GRID_NAME}; run GADEN's preprocessing on the scenario first")


def _find_wind(path: Path) -> list[Path]:
    """The series that a file belongs to, or the one nearest below a folder."""
    folder = path if path.is_dir() else path.parent
    for depth in _DEPTHS:
        found = defaultdict(list)
        for file in sorted([*folder.glob(depth + "wind_iteration_*"), *folder.glob(depth + "*_U")]):
            if name := _series_name(file):
                found[file.parent, name].append(file)
        series = [files for key, files in found.items() if path == folder or key[1] == _series_name(path)]
        if len(series) > 1:
            raise InputError(f"{path} holds {len(series)} winds; give a file of one, such as {series[0][0]}")
        if series:
            return series[0]
    raise InputError(
        f"{folder} has no wind files (wind/wind_iteration_0, or NAME_0.csv_U, _V and _W); "
        "run GADEN's preprocessing with the wind, or copy them there"
    )


def _series_name(file: Path) -> str | None:
    match = _WIND_NAME.fullmatch(file.name)
    return match and f"{match[1] or match[2]}_"


def _read_header(grid: Path) -> tuple[NDArray, NDArray, tuple[int, ...]]:
    """Its four lines are a label and then the low corner, the high corner, the counts and the cell size."""
    try:
        with grid.open(encoding="utf-8-sig") as file:
            low, _, counts, (cell,) = (file.readline(200).split()[1:] for _ in range(4))
        origin_m, cell_m, (nx, ny, nz) = np.array(low, float), np.array(cell, float), map(int, counts)
    except ValueError:
        raise InputError(
            f"{grid} is not a scene; give an .npz building, or a GADEN scenario or its {GRID_NAME}"
        ) from None
    if nx * ny * nz > MOST_CELLS:
        raise InputError(f"{grid} has over {MOST_CELLS:,} cells; preprocess it with a larger cell_size")
    return origin_m, cell_m, (nx, ny, nz)


def _read_layers(file: Path, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Text with a line for each x and a number for each y. A semicolon ends each height."""
    try:
        numbers = np.loadtxt(file, np.float32, comments=("#", ";"), encoding="utf-8-sig", ndmin=2)
        if numbers.shape[1] != shape[1]:
            raise ValueError
        return numbers.reshape(shape[2], *shape[:2]).transpose(1, 2, 0)
    except ValueError:
        raise _misfit(file, shape) from None


def _read_wind(file: Path, shape: tuple[int, ...]) -> NDArray:
    """In all binary files x varies fastest."""
    if file.name.endswith("_U"):
        return np.stack([_read_component(file.with_name(file.name[:-1] + axis), shape) for axis in "UVW"], -1)
    cells, size = np.prod(shape), file.stat().st_size
    if size == 8 + 12 * cells:  # two version numbers, then a vector for each cell
        return np.fromfile(file, "<f4", offset=8).reshape(*shape[::-1], 3).transpose(2, 1, 0, 3)
    if size == 24 * cells:  # one component after another, as older simulators keep it with their results
        return np.fromfile(file, "<f8").reshape(3, *shape[::-1]).T
    raise _misfit(file, shape)


def _read_component(file: Path, shape: tuple[int, ...]) -> NDArray:
    if not file.is_file():
        raise InputError(f"{file} does not exist; each wind needs its _U, _V and _W files")
    with file.open("rb") as stream:
        if stream.read(4) != _BINARY_MARK:
            return _read_layers(file, shape)
    if file.stat().st_size != 4 + 8 * np.prod(shape):
        raise _misfit(file, shape)
    return np.fromfile(file, "<f8", offset=4).reshape(shape[::-1]).T


def _misfit(file: Path, shape: tuple[int, ...]) -> InputError:
    cells = " x ".join(map(str, shape))
    return InputError(f"{file} does not hold the grid's {cells} cells; run GADEN's preprocessing again")
