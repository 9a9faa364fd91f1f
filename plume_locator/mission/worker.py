"""Runs slow work on a background thread, one job at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any


class Worker:
    """Unlike a ThreadPoolExecutor, it does not hold up Ctrl-C while Numba compiles."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self._on_done = on_done
        self._jobs: SimpleQueue[tuple[Future, Callable[[], Any]]] = SimpleQueue()
        self._awaited: tuple[Future, Callable[[Future], None]] | None = None
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._awaited is not None

    def submit(self, job: Callable[[], Any], then: Callable[[Future], None]) -> None:
        self._awaited = Future(), then
        self._jobs.put((self._awaited[0], job))

    def collect(self) -> None:
        """If the job has ended, call its `then` on this thread."""
        if self._awaited is not None and self._awaited[0].done():
            (ended, then), self._awaited = self._awaited, None
            then(ended)

    def abandon(self) -> None:
        self._awaited = None

    def _work(self) -> None:
        while True:
            future, job = self._jobs.get()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            self._on_done()
