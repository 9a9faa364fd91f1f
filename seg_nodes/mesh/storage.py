"""Files that appear whole or not at all, and archives of arrays that hold no pickle."""

import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

#: What reading a missing, truncated or altered archive can raise.
DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save_arrays(path: Path, **arrays: Any) -> None:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_atomically(path, archive.getvalue())


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    # Reading each member whole makes the archive check it against its CRC.
    with zipfile.ZipFile(path) as archive:
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
