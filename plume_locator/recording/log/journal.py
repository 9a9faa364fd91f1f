"""A file that only grows, written from a thread so that a slow or full disk holds nobody up."""

import errno
import fcntl
import io
import itertools
import os
import threading
from pathlib import Path

WRITE_PERIOD_S = 0.2
MAX_BACKLOG_BYTES = 32_000_000  # hours of readings
_CLOSE_PATIENCE_S = 5.0


def claim(path: Path, *, new: bool) -> io.FileIO:
    """Open for appending, and lock out other writers for as long as this process lives."""
    flags = os.O_WRONLY | os.O_APPEND | (os.O_CREAT | os.O_EXCL if new else 0)
    file = io.FileIO(os.open(path, flags, 0o644), "a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise
    except OSError:
        pass  # a file system without locks
    return file


class Journal:
    """Appends to `file`, or else to a new file at `path` or the first free name after it."""

    def __init__(self, path: Path, file: io.FileIO | None = None) -> None:
        self.path = path
        #: Why writing fails at present, in one line.
        self.problem: str | None = None
        self._wanted_path, self._file = path, file
        self._backlog = bytearray()
        self._lost_lines = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._catch_up()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def append(self, line: str) -> None:
        with self._lock:
            if len(self._backlog) >= MAX_BACKLOG_BYTES:
                self._lost_lines += 1
            elif not self._closing.is_set():
                self._backlog += line.encode() + b"\n"

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_PATIENCE_S)

    def _run(self) -> None:
        while not self._closing.wait(WRITE_PERIOD_S):
            self._catch_up()
        self._catch_up()
        if self._file:
            self._file.close()

    def _catch_up(self) -> None:
        try:
            self._write_backlog(self._file or self._create())
            self.problem = None
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "free some space and the log will catch up" if full else "check log_folder"
            self.problem = f"cannot write the mission log {self.path} ({error.strerror}); {cure}"
        if self._lost_lines and not self.problem:
            self.problem = (
                f"{self.path} lacks {self._lost_lines} records, which came while it could not be written"
            )

    def _create(self) -> io.FileIO:
        wanted = self._wanted_path
        wanted.parent.mkdir(parents=True, exist_ok=True)
        names = (wanted.with_stem(f"{wanted.stem}_{number}") for number in itertools.count(2))
        while self._file is None:
            try:
                self._file = claim(self.path, new=True)
            except FileExistsError:
                self.path = next(names)
        return self._file

    def _write_backlog(self, file: io.FileIO) -> None:
        if not self._backlog:
            os.utime(file.fileno())  # the file's time says when its writer was last alive
            return
        while self._backlog:
            with self._lock:
                chunk = bytes(self._backlog[: 2**20])
            # A full disk may take half a line. The rest stays first in the queue.
            written = file.write(chunk)
            with self._lock:
                del self._backlog[:written]
        os.fsync(file.fileno())
