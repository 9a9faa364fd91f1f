"""Merges a camera's sightings into lasting objects, which keep their names."""

import itertools
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.conventions import Bounds
from plume_locator.core.estimate import as_point
from plume_locator.core.source import Candidate
from plume_locator.placing.geometry import Transform

MOST_OBJECTS, MOST_PER_FRAME = 200, 50
LEAST_SIGHTINGS = 2  # one alone may be a scrap of wall or floor
BEYOND_BOUNDS_M = 0.25
LOWEST_M, LARGEST_M = 0.05, 4.0
# Boxes are compared with this margin, since a view may show only one face.
_MARGIN_M = 0.15
_SAME_OVERLAP = 0.25  # of the two together, for a sighting to be of that object
_HIDDEN_SHARE = 0.5  # of the smaller of two objects: then one is a piece of the other, or a lump of several
_KEPT_SIGHTINGS = 40  # the newest, since odometry drifts
_STRAY_SHARE = 0.25  # of the sightings: these may reach beyond the box
_FRAMES_PER_SIGHTING = 20  # that an object outlasts a newer one, when there is no room for both
_CORNERS = np.array([*itertools.product((-0.5, 0.5), repeat=3)])
_OUTWARDS = np.array([[-1], [1]])


def upright_box_m(pose: Transform, size_m: ArrayLike) -> NDArray[np.float64]:
    """The low and high corner round a turned box."""
    corners_m = np.array([pose.apply(corner_m) for corner_m in (_CORNERS * size_m).tolist()])
    return np.array([corners_m.min(axis=0), corners_m.max(axis=0)])


@dataclass(eq=False)
class _Object:
    box_m: NDArray[np.float64]
    sightings_m: deque[NDArray] = field(default_factory=lambda: deque(maxlen=_KEPT_SIGHTINGS))
    count: int = 0
    last_frame: int = 0
    name: str = ""  # once it has been a candidate

    def add(self, box_m: NDArray, frame: int) -> None:
        self.sightings_m.append(box_m)
        # Most views show only a part, so the box reaches nearly as far as any.
        reaches_m = np.sort(np.array(self.sightings_m) * _OUTWARDS, axis=0)
        self.box_m = reaches_m[-1 - int(_STRAY_SHARE * len(reaches_m))] * _OUTWARDS
        self.count, self.last_frame = self.count + 1, frame


class ObjectMemory:
    """Objects are never joined: one frame in which several look like one would undo all the others."""

    def __init__(self, bounds: Bounds | None, taken_names: Iterable[str] = ()) -> None:
        self._bounds, self._taken = bounds, set(taken_names)
        self._objects: list[_Object] = []  # oldest first
        self._frames = self._last_number = 0

    def candidates(self) -> tuple[Candidate, ...]:
        """Of two in one place, the one that was seen more often."""
        kept: list[_Object] = []
        for each in sorted(self._objects, key=lambda each: -each.count):
            shared, own, theirs = _volumes_m3(each.box_m, kept)
            if each.count >= LEAST_SIGHTINGS and np.all(shared < _HIDDEN_SHARE * np.minimum(own, theirs)):
                kept.append(each)
                while not each.name or each.name in self._taken:
                    self._last_number += 1
                    each.name = f"object_{self._last_number}"
        kept.sort(key=self._objects.index)
        return tuple(Candidate(each.name, *map(as_point, each.box_m.round(2))) for each in kept)

    def add_frame(self, boxes_m: Sequence[NDArray]) -> None:
        """The low and high corner of all that one frame shows, largest first, in the search frame."""
        self._frames += 1
        for box_m in filter(self._may_leak, boxes_m[:MOST_PER_FRAME]):
            shared, own, theirs = _volumes_m3(box_m, self._objects)
            overlaps = shared / (own + theirs - shared)
            # So that a twin which one odd view began does not take over the name.
            merits = (overlaps >= _SAME_OVERLAP) * overlaps * np.sqrt([each.count for each in self._objects])
            known = self._objects[merits.argmax()] if merits.any() else self._new(box_m)
            if known.last_frame != self._frames:
                known.add(box_m, self._frames)
        while len(self._objects) > MOST_OBJECTS:
            self._objects.remove(
                min(self._objects, key=lambda o: o.last_frame + _FRAMES_PER_SIGHTING * len(o.sightings_m))
            )

    def restore(self, candidates: Iterable[Candidate]) -> None:
        """Take up the objects of a mission that was cut off, in place of any seen since."""
        self._objects = []
        for name, *corners_m in candidates:
            number = name.removeprefix("object_")
            if (
                name not in self._taken
                and number != name
                and number.isdecimal()
                and np.isfinite(corners_m).all()
            ):
                known = self._new(np.array(corners_m))
                for _ in range(LEAST_SIGHTINGS):
                    known.add(known.box_m, self._frames)
                known.name, self._last_number = name, max(self._last_number, int(number))

    def _may_leak(self, box_m: NDArray) -> bool:
        if not (np.isfinite(box_m).all() and np.ptp(box_m[:, 2]) >= LOWEST_M):
            return False
        low_m, high_m = np.add(self._bounds or box_m, BEYOND_BOUNDS_M * _OUTWARDS)
        return bool(np.all((box_m[1] >= low_m) & (box_m[0] <= high_m) & (box_m[1] - box_m[0] <= LARGEST_M)))

    def _new(self, box_m: NDArray) -> _Object:
        self._objects.append(_Object(box_m))
        return self._objects[-1]


def _volumes_m3(box_m: NDArray, objects: Sequence[_Object]) -> tuple[NDArray, float, NDArray]:
    """What the box shares with each object, its own, and theirs."""
    own_m = box_m + _MARGIN_M * _OUTWARDS
    theirs_m = np.reshape([each.box_m for each in objects], (-1, 2, 3)) + _MARGIN_M * _OUTWARDS
    shared_m = np.minimum(theirs_m[:, 1], own_m[1]) - np.maximum(theirs_m[:, 0], own_m[0])
    return (
        shared_m.clip(min=0).prod(axis=1),
        np.ptp(own_m, axis=0).prod(),
        np.ptp(theirs_m, axis=1).prod(axis=1),
    )
