"""Archives of arrays that hold no pickle."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.files import written_whole

#: What reading a missing, truncated or altered archive can raise.
DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def save_arrays(path: Path, **arrays: Any) -> None:
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    # Reading each member whole makes the archive check it against its CRC.
    with zipfile.ZipFile(path) as archive:
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
