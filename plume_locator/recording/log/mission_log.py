"""Logs a mission as it goes, and resumes one that was cut off."""

import json
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.stream import Reading, Wind
from plume_locator.core.trace import Step
from plume_locator.recording.log.format import (
    SUFFIX,
    Avoid,
    End,
    MissionEvent,
    MissionHeader,
    Record,
    estimate_fields,
    header_fields,
    last_candidates,
    last_record,
    read_header,
    read_records,
    record_fields,
)
from plume_locator.recording.log.journal import Journal, claim
from plume_locator.recording.settings import LogSettings
from plume_locator.search.goal import Goal

if TYPE_CHECKING:
    from plume_locator.search.search import Search

_MOST_PLAN_SHARE = 0.1  # of the log's size


def log_folder(settings: LogSettings) -> Path:
    return expand_path(settings.log_folder or "~/.ros/plume_missions")


class MissionLog:
    """Safe to use from any thread. A disk fault never raises: it shows in `problem`."""

    def __init__(
        self, journal: Journal, past_events: Sequence[MissionEvent] = (), cut_off_s: float = 0.0
    ) -> None:
        self._journal = journal
        self.past_events = list(past_events)
        #: For a resumed log, the Unix time at which its last writer was last alive.
        self.cut_off_s = cut_off_s
        self._unwritten_plan: FloorPlan | None = None
        self._bytes_until_plan = 0.0

    @classmethod
    def start(cls, settings: LogSettings, mission: MissionHeader) -> "MissionLog":
        now = datetime.now().astimezone()
        log = cls(Journal(log_folder(settings) / f"mission_{now:%Y-%m-%d_%H-%M-%S}{SUFFIX}"))
        log._append(header_fields(mission, now.isoformat(timespec="seconds")))
        return log

    @staticmethod
    def last_goal(settings: LogSettings, mission: MissionHeader) -> Goal | None:
        """Of the mission that `resume` would take up. Its search must be made with that."""
        try:
            path = _latest_log(settings, mission)
            return read_header(path).goal if path else None
        except OSError:
            return None

    @classmethod
    def resume(cls, settings: LogSettings, mission: MissionHeader, search: "Search") -> "MissionLog | None":
        """Bring a new `search` to where this robot's last mission was cut off, if it just was."""
        try:
            path = _latest_log(settings, mission)
            if path is None or read_header(path).goal.area != search.site.area:
                return None
            cut_off_s, records = path.stat().st_mtime, list(read_records(path))
            if any(isinstance(record, End) for record in records):
                return None
            torn = not path.read_bytes().endswith(b"\n")
            file = claim(path, new=False)
        except OSError:  # among them: its writer is still alive
            return None
        for record in records:
            feed(search, record)
        search.candidates = last_candidates(records) or search.candidates
        if plan := last_record(FloorPlan, records):
            search.observe_map(plan.cells, plan.resolution_m, plan.origin_m, search.localised)
        events = [record for record in records if isinstance(record, MissionEvent)]
        return cls(Journal(path, file, b"\n" * torn), events, cut_off_s)

    @property
    def path(self) -> Path:
        return self._journal.path

    @property
    def problem(self) -> str | None:
        return self._journal.problem

    def write(self, record: Record) -> None:
        """A floor plan that keeps changing is written only now and then, but the last one always."""
        if isinstance(record, FloorPlan):
            self._unwritten_plan = record
            return
        if isinstance(record, Step) and (self._bytes_until_plan <= 0 or record.waypoint is None):
            self._write_plan()
        self._append(record_fields(record))

    def end(self, outcome: str, estimate: Estimate) -> None:
        """Close the log for good."""
        self._write_plan()
        self._append({"type": "end", "outcome": outcome, "estimate": estimate_fields(estimate)})
        self.close()

    def close(self) -> None:
        """Close the log and leave the mission open to be resumed."""
        self._write_plan()
        self._journal.close()

    def _write_plan(self) -> None:
        plan, self._unwritten_plan = self._unwritten_plan, None
        if plan is not None:
            self._append(record_fields(plan))

    def _append(self, fields: dict[str, Any]) -> None:
        kind = fields["type"]
        line = json.dumps(fields, separators=(",", ":"), default=lambda x: np.asarray(x).tolist())
        self._journal.append(line, urgent=kind in ("event", "end"))
        left = self._bytes_until_plan - len(line)
        self._bytes_until_plan = len(line) / _MOST_PLAN_SHARE if kind == "plan" else left


def _latest_log(settings: LogSettings, mission: MissionHeader) -> Path | None:
    """This robot's latest log, if that is recent and of the same mission."""
    ages_s = {path: time.time() - path.stat().st_mtime for path in log_folder(settings).glob(f"*{SUFFIX}")}
    for path in sorted(ages_s, key=ages_s.__getitem__):
        if abs(ages_s[path]) >= settings.resume_within_s:
            continue
        try:
            logged = read_header(path)
        except InputError:
            continue
        if logged.robot == mission.robot:
            return path if logged == mission else None
    return None


def feed(search: "Search", record: Record | None) -> None:
    if isinstance(record, Reading):
        search.observe(*record)
    elif isinstance(record, Wind):
        search.observe_wind(*record)
    elif isinstance(record, Avoid):
        search.avoid(*record)
    elif isinstance(record, Step):
        search.steps.append(record)
