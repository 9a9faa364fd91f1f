"""The one way this project compiles a function."""

import fcntl
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Everything but "no NaN" and "no infinity", which would compile our checks for them away.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with Numba on first use, cache the result on disk, and release the GIL while it runs."""
    dispatcher: Any = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    # With nowhere at all to write, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _cache_for(function)
    return dispatcher


class _SharedCache(FunctionCache):
    """Nodes start together. Unlocked, two of them could save code for different types under one file name."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError), _locked(self.cache_path):
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError), _locked(self.cache_path):
            super().save_overload(*arguments)


def _cache_for(function: Callable[..., Any]) -> FunctionCache:
    """In NUMBA_CACHE_DIR, beside the source, in the user's cache folder, or else in a temporary one."""
    with suppress(RuntimeError):
        return _SharedCache(function)
    folder = Path(tempfile.gettempdir(), f"swarm_fcm-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private, and the cache holds code")
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    return _SharedCache(function)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    with Path(folder, "numba.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
