"""Carries a watch over a restart, in a versioned JSON file."""

import json
from collections import deque
from pathlib import Path

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.estimation.baseline import Baseline
from plume_locator.estimation.events import Episode, Row
from plume_locator.estimation.slots import Slots
from plume_locator.estimation.watcher import Watcher

VERSION = 1


def save_watch(path: Path, watcher: Watcher) -> None:
    state = {
        "version": VERSION,
        "clock": [watcher.slots.latest_s, watcher.slots.offset_s],
        "sensors": {number: vars(sensor) for number, sensor in watcher.sensors.items()},
        "recent": list(watcher.recent),
        "episode": watcher.episode and vars(watcher.episode),
        "event_count": watcher.event_count,
        "wind_turn_rad": watcher.wind_turn_rad,
    }
    with written_whole(path) as draft:
        draft.write_text(json.dumps(state), encoding="utf-8")


def restore_watch(path: Path, watcher: Watcher) -> None:
    """A file that cannot be used leaves `watcher` as it was."""
    try:
        state = json.loads(path.read_text(encoding="utf-8"))
        if state["version"] != VERSION:
            raise ValueError(f"it has version {state['version']}, and this release reads {VERSION}")
        slots, count = Slots(*map(float, state["clock"])), int(state["event_count"])
        mean_rad, spread_rad = map(float, state["wind_turn_rad"])
        sensors = {int(number): Baseline(**fields) for number, fields in state["sensors"].items()}
        recent, episode = deque(Row(*row) for row in state["recent"]), state["episode"]
        episode = episode and Episode(**{**episode, "rows": [Row(*row) for row in episode["rows"]]})
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a usable watch state ({error})") from None
    watcher.slots, watcher.sensors, watcher.recent = slots, sensors, recent
    watcher.episode, watcher.event_count, watcher.wind_turn_rad = episode, count, (mean_rad, spread_rad)
