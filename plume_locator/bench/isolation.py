"""Runs a function in a fork of this process, which may crash or hang without harm.

A pool cannot do this: it loses all its work with one worker, and Dask's workers may not use multiprocessing.
A fork starts in milliseconds with all that its parent has loaded, and leaves nothing behind for the next run.
"""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from plume_common.errors import InputError

Answer = TypeVar("Answer")
ORPHAN_GRACE_S = 1.0

#: A fork would inherit, for ever, any lock that another thread held. Hold this for work that takes locks.
NO_FORKING = threading.Lock()


@dataclass(frozen=True)
class Failure:
    cause: str  # follows "it"

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        last = traceback.extract_tb(error.__traceback__)[-1]
        return cls(f"raised {type(error).__name__} at {Path(last.filename).name}:{last.lineno}: {error}")


def isolated(function: Callable[[], Answer], timeout_s: float) -> Answer | Failure:
    """An `InputError` is raised again here. What the function prints goes to standard error."""
    with NO_FORKING:
        receiver, sender = Pipe(duplex=False)
        _flush()
        if not (child := os.fork()):
            _answer(function, sender, timeout_s)
        sender.close()
    answer: Any = None
    try:
        with receiver, suppress(EOFError, OSError):
            answer = receiver.recv() if receiver.poll(timeout_s) else _hung(timeout_s)
    finally:
        for kill in (os.kill, os.killpg):  # it, and whatever it started
            with suppress(ProcessLookupError, PermissionError):
                kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if isinstance(answer, InputError):
        raise answer
    if answer is not None:
        return answer
    if code == -signal.SIGALRM:
        return _hung(timeout_s)
    return Failure(
        f"died of signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
    )


def _hung(timeout_s: float) -> Failure:
    return Failure(f"hung, or took over {timeout_s:g} s")


def _answer(function: Callable[[], object], sender: Connection, timeout_s: float) -> NoReturn:
    try:
        os.setsid()  # Ctrl-C is for the benchmark, and must not be recorded as this run's crash
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, timeout_s + ORPHAN_GRACE_S)  # in case the parent is killed
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        try:
            answer = function()
        except InputError as error:
            answer = InputError(str(error))
        except BaseException as error:
            answer = Failure.of(error)
        _flush()
        sender.send(answer)
    finally:
        os._exit(1)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
