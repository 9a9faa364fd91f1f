"""What the locator's own messages in a bag say about the mission: its bounds, area, span and steps."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.conventions import Bounds, Point
from plume_locator.core.estimate import Estimate
from plume_locator.core.stream import Reading, Wind
from plume_locator.core.trace import Step
from plume_locator.placing.geometry import seconds
from plume_locator.recording.bags.file import AREA, POSE, STATUS, Bag
from plume_locator.recording.messages import bounds_of, checked_area, xyz
from plume_locator.recording.recording import counted

_SAME_TIME_S = 1e-5
_SAME_START_S = 0.5  # a resumed mission knows its start only roughly


@dataclass
class BagMission:
    bounds: Bounds | None
    first_s: float
    last_s: float = math.inf  # stays so if the bag ends before the mission
    pauses_s: list[tuple[float, float]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    area: Area = WHOLE_SITE

    def cut(self, stream: list[Reading | Wind], notes: list[str]) -> list[Reading | Wind]:
        """What the live search was given. The ends go by position, as a clock may have been set back."""
        times_s = np.array([item.t_s for item in stream])
        is_reading = np.array([isinstance(item, Reading) for item in stream], dtype=bool)
        first, last = (
            np.flatnonzero(is_reading & (np.abs(times_s - t_s) < _SAME_TIME_S))
            for t_s in (self.first_s, self.last_s)
        )
        taken = np.zeros(len(stream), dtype=bool)
        taken[first[0] if len(first) else 0 : last[-1] + 1 if len(last) else None] = True
        for start_s, end_s in self.pauses_s:
            taken &= ~((start_s + _SAME_TIME_S < times_s) & (times_s < end_s))
        if outside := int(np.sum(is_reading & ~taken)):
            notes.append(f"left out {counted(outside, 'reading')} from when the search was not running")
        return [item for item, keep in zip(stream, taken, strict=True) if keep]


def last_mission(bag: Bag, namespace: str | None, notes: list[str]) -> BagMission | None:
    status = bag.topic(STATUS, fits=lambda topic: namespace in (None, topic.rpartition("/")[0]))
    if status is None:
        return None
    waypoints = bag.topic(POSE, fits=lambda topic: topic == status.rpartition("/")[0] + "/waypoint")
    missions: list[BagMission] = []
    waypoint, taken_s, paused_after_s = None, None, None
    for _, kind, t_s, body, _ in bag.messages(status, waypoints):
        if kind == POSE:
            waypoint = xyz(body.pose.position)
            continue
        first_s, last_s = seconds(body.first_sample), seconds(body.last_sample)
        if not last_s:  # a restarted locator, which may yet resume
            paused_after_s = paused_after_s or taken_s
            continue
        taken_s = last_s
        if not missions or abs(first_s - missions[-1].first_s) > _SAME_START_S:
            missions.append(BagMission(bounds_of(body), first_s))
            paused_after_s = None
        mission = missions[-1]
        if body.state == "running" and paused_after_s is not None:
            mission.pauses_s.append((paused_after_s, t_s))
        paused_after_s = None if body.state == "running" else last_s
        mission.last_s = math.inf if paused_after_s is None else last_s
        if waypoint is not None:
            mission.steps.append(_step(last_s, waypoint, body))
            waypoint = None
    if len(missions) > 1:
        notes.append(f"took the last of {len(missions)} missions; each has a mission log of its own")
    if not missions:
        return None
    missions[-1].area = _area(bag, status.rpartition("/")[0] + "/goal_area", missions[-1].first_s, notes)
    return missions[-1]


def _area(bag: Bag, topic: str, first_s: float, notes: list[str]) -> Area:
    """Each is stamped with the start of its mission."""
    for message in bag.messages(topic) if bag.kinds.get(topic) == AREA else ():
        if abs(seconds(message.body.header.stamp) - first_s) <= _SAME_START_S:
            try:
                return checked_area(message.body)
            except InputError as error:
                notes.append(f"left out {topic}: {error}")
    return WHOLE_SITE


def _step(t_s: float, waypoint: Point, status: Any) -> Step:
    estimate = Estimate.round(xyz(status.position), min(status.radius95_m, 1e9), status.status)
    return Step(t_s, waypoint, np.zeros((0, 3)), estimate)
