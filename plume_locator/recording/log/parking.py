"""Keeps what a log could not take, outside the disk, from the end of one process to the start of the next."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMORY_FOLDER = Path("/dev/shm")


def park(log_path: Path, log_size: int, backlog: bytes) -> None:
    """`backlog` belongs at byte `log_size` of the log."""
    path = MEMORY_FOLDER / f"{_prefix(log_path.parent)}{log_size}.{log_path.name}"
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(backlog)


def parked_logs(folder: Path) -> set[Path]:
    return {log_path for _, _, log_path in _entries(folder)}


def parked_backlog(log_path: Path) -> bytes:
    """What the log still lacks. Some may have been written since, by a process that then ended."""
    for path, start, belongs_to in sorted(_entries(log_path.parent), key=lambda entry: -entry[1]):
        if belongs_to == log_path:
            backlog, logged = path.read_bytes(), log_path.read_bytes() if log_path.exists() else b""
            fits = len(logged) >= start and backlog.startswith(logged[start:])
            return backlog[len(logged) - start :] if fits else b""
    return b""


def discard(log_path: Path) -> None:
    for path, _, belongs_to in _entries(log_path.parent):
        if belongs_to == log_path:
            path.unlink(missing_ok=True)


def _entries(folder: Path) -> Iterator[tuple[Path, int, Path]]:
    for path in MEMORY_FOLDER.glob(f"{_prefix(folder)}*"):
        with suppress(OSError, ValueError):
            _, start, name = path.name.split(".", 2)
            if path.lstat().st_uid == os.getuid():  # anyone may write in that folder
                yield path, int(start), folder / name


def _prefix(folder: Path) -> str:
    return f"plume_backlog_{hashlib.sha256(os.fsencode(folder.absolute())).hexdigest()[:16]}."
