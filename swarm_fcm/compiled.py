"""The one way this project compiles a function."""

import fcntl
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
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

    def _index_key(self, *arguments: Any) -> tuple[Any, ...]:
        """Numba watches only the function's own file, yet builds in what it uses from other files."""
        parts = repr((sorted(_FAST_MATH), *_ingredients(self._py_func, set())))
        return *super()._index_key(*arguments), hashlib.sha256(parts.encode()).hexdigest()


def _ingredients(thing: Any, seen: set[Any]) -> Iterator[Any]:
    """The code and the constants that compiling `thing` builds in, in a form that every process shares."""
    thing = getattr(thing, "py_func", thing)
    if isinstance(thing, FunctionType) and thing not in seen:
        seen.add(thing)
        if thing.__module__.partition(".")[0] in ("numba", "numpy"):
            return
        yield from _ingredients((thing.__code__, thing.__defaults__), seen)
        yield from _ingredients(tuple(cell.cell_contents for cell in thing.__closure__ or ()), seen)
        yield from _ingredients(tuple(_named(thing.__globals__, thing.__code__)), seen)
    elif isinstance(thing, CodeType):
        yield thing.co_code, thing.co_names
        yield from _ingredients(thing.co_consts, seen)
    elif isinstance(thing, tuple):
        for item in thing:
            yield from _ingredients(item, seen)
    elif isinstance(thing, np.ndarray):
        yield thing.shape, thing.dtype, thing.tobytes()
    elif isinstance(thing, type):
        yield thing.__name__, getattr(thing, "_fields", ())
    elif isinstance(thing, int | float | complex | str | np.generic | None):
        yield thing


def _named(namespace: dict[str, Any], code: CodeType, depth: int = 2) -> Iterator[Any]:
    """What the code's names stand for, directly or as attributes of a module."""
    for value in (namespace[name] for name in code.co_names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif depth and value is not np:
            yield from _named(vars(value), code, depth - 1)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _named(namespace, inner, depth)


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
