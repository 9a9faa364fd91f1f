"""A benchmark's folder: the rows so far, and the settings that they were made with."""

import fcntl
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.bench.digests import code_digest
from plume_locator.bench.rows import HEADER, Key, Row
from plume_locator.bench.study import Study

FORMAT = {"format": "plume_locator.bench", "version": 1}
_CURE = "give another --out"


class Store:
    def __init__(self, folder: Path, study: Study) -> None:
        self.path, self._record_path = folder / "bench.csv", folder / "bench.json"
        self.rows: dict[Key, Row] = {}
        record = {**FORMAT, "code": code_digest(), "settings": study.settings(), **study.digests()}
        self._record: dict[str, Any] = json.loads(json.dumps(record))

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Takes up the rows that are there. If they cannot be added to, it changes nothing."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.with_name(".bench.lock").open("w") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, no fork keeps it
            except (BlockingIOError, PermissionError):
                raise InputError(f"another benchmark is writing {self.path}; wait, or {_CURE}") from None
            self.rows = {row.key: row for row in self._read_rows()}
            if self.rows:
                self._agree_with_record()
            with written_whole(self._record_path) as draft:
                draft.write_text(json.dumps(self._record, indent=1) + "\n", "utf-8")
            self._write_rows()
            yield
            self._write_rows()

    def add(self, row: Row) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(row.as_line())
        self.rows[row.key] = row

    def _write_rows(self) -> None:
        """Sorted, so that the file does not show who finished first."""
        with written_whole(self.path) as draft:
            lines = (self.rows[key].as_line() for key in sorted(self.rows))
            draft.write_text(HEADER + "".join(lines), "utf-8")

    def _read_rows(self) -> Iterable[Row]:
        text = self.path.read_text("utf-8", errors="replace") if self.path.exists() else ""
        if text and not text.startswith(HEADER):
            raise InputError(f"{self.path} does not have this version's columns; {_CURE}")
        # What follows the last line break was cut off, and its run is made again.
        for number, line in enumerate(text.split("\n")[1:-1], start=2):
            try:
                yield Row.from_line(line)
            except ValueError:
                raise InputError(f"line {number} of {self.path} is damaged; delete that line") from None

    def _agree_with_record(self) -> None:
        """Its names are only compared: nothing in it is ever imported."""
        try:
            old = json.loads(self._record_path.read_text("utf-8"))
            code, settings = old["code"], dict(old["settings"])
            used = {
                column: {getattr(key, column): old[column][getattr(key, column)] for key in self.rows}
                for column in ("strategy", "scene")
            }
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{self._record_path} does not say how its runs were made; {_CURE}") from None
        if code != self._record["code"]:
            raise InputError(f"{self.path} has runs by another version of plume_locator; {_CURE}")
        for name, value in self._record["settings"].items():
            if settings.get(name) != value:
                problem = f"{self.path} has runs with {name} {settings.get(name)}, not {value}"
                raise InputError(f"{problem}; keep to that, or {_CURE}")
        for column, digests in used.items():
            for name, digest in digests.items():
                if self._record[column].setdefault(name, digest) != digest:
                    problem = f"{column} {name} has changed since its runs in {self.path}"
                    raise InputError(f"{problem}; delete its rows, or {_CURE}")
