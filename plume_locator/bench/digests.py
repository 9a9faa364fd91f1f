"""Tells whether two runs were made by the same code."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import plume_locator
import swarm_fcm


def files_digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()[:16]


@cache
def code_digest() -> str:
    """Of this package's code and weights, as they were when this process first asked."""
    folders = [Path(package.__path__[0]) for package in (plume_locator, swarm_fcm)]
    return files_digest(
        path for folder in folders for kind in ("*.py", "*.npz") for path in sorted(folder.rglob(kind))
    )
