"""A file that only grows, written from a thread so that a slow or full disk holds nobody up."""

import atexit
import errno
import fcntl
import io
import itertools
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from plume_locator.recording.log import parking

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


def finish_parked(folder: Path) -> None:
    """Write what earlier processes had to leave unwritten, as soon as there is room."""
    for path in parking.parked_logs(folder):
        with suppress(OSError):  # among them: another process is at it
            file = claim(path, new=False) if path.exists() else None
            if backlog := parking.parked_backlog(path):
                Journal(path, file, backlog).close()
            else:
                parking.discard(path)


class Journal:
    """Appends to `file`, or else to a new file at `path` or the first free name after it.

    The file's time says when it was last up to date with a living writer, and is zero while it lags.
    """

    def __init__(self, path: Path, file: io.FileIO | None = None, backlog: bytes = b"") -> None:
        self.path = path
        #: Why writing fails at present, in one line.
        self.problem: str | None = None
        self._wanted_path, self._file = path, file
        self._backlog = bytearray(backlog)
        self._lost_lines = 0
        self._lock = threading.Lock()
        self._closed = self._exiting = False
        self._hurry, self._tried_since_closing = threading.Event(), threading.Event()
        self._catch_up()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()
        atexit.register(self._exit)

    def append(self, line: str, *, urgent: bool = False) -> None:
        """An urgent line is written at once, and kept however long the backlog."""
        with self._lock:
            if len(self._backlog) >= MAX_BACKLOG_BYTES and not urgent:
                self._lost_lines += 1
            elif not self._closed:
                self._backlog += line.encode() + b"\n"
        if urgent:
            self._hurry.set()

    def close(self) -> None:
        """Take no more lines. Those that do not fit now are written once they do."""
        self._closed = True
        self._hurry.set()
        self._tried_since_closing.wait(_CLOSE_PATIENCE_S)

    def _exit(self) -> None:
        self._closed = self._exiting = True
        self._hurry.set()
        self._thread.join(_CLOSE_PATIENCE_S)

    def _run(self) -> None:
        while True:
            self._hurry.wait(WRITE_PERIOD_S)
            self._hurry.clear()
            closed, exiting = self._closed, self._exiting
            self._catch_up()
            if exiting or (closed and not self._backlog):
                break
            if closed:
                self._tried_since_closing.set()
        if self._backlog:
            self._park()
        else:
            parking.discard(self.path)
        if self._file:
            self._file.close()
        self._tried_since_closing.set()
        if not exiting:
            atexit.unregister(self._exit)

    def _park(self) -> None:
        fate = "make room for it and start the locator again before the next reboot, and it will catch up"
        try:
            with suppress(FileExistsError):  # it came from there, and none of it has been written since
                size = os.fstat(self._file.fileno()).st_size if self._file else 0
                parking.park(self.path, size, bytes(self._backlog))
        except OSError as error:
            fate = f"they are lost, since {parking.MEMORY_FOLDER} cannot keep them ({error.strerror})"
        print(f"the mission log {self.path} lacks its last records; {fate}", file=sys.stderr)

    def _catch_up(self) -> None:
        try:
            self._write_backlog(self._file or self._create())
            self.problem = None
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "free some space and the log will catch up" if full else "check log_folder"
            self.problem = f"cannot write the mission log {self.path} ({error.strerror}); {cure}"
            # This needs no room. It keeps the mission from being resumed from a log that may lack a `stop`.
            with suppress(OSError):
                if self._file:
                    os.utime(self._file.fileno(), (0, 0))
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
            os.utime(file.fileno())
            return
        while self._backlog:
            with self._lock:
                chunk = bytes(self._backlog[: 2**20])
            # A full disk may take half a line. The rest stays first in the queue.
            written = file.write(chunk)
            with self._lock:
                del self._backlog[:written]
        os.fsync(file.fileno())
