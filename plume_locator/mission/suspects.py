"""What may leak: the user's candidates, and the objects that cameras have shown."""

from collections.abc import Sequence

from numpy.typing import NDArray

from plume_locator.core.conventions import Bounds
from plume_locator.core.source import Candidate
from plume_locator.estimation.candidates import MOST_CANDIDATES, checked_candidates
from plume_locator.estimation.sources import NO_FACTS, Facts
from plume_locator.placing.objects import ObjectMemory
from plume_locator.recording.facts import completed_by


class Suspects:
    """Objects outlast a search, but not the frame that they were seen in."""

    def __init__(self, facts: Facts = NO_FACTS, bounds: Bounds | None = None) -> None:
        self._given, self._bounds = facts._replace(candidates=checked_candidates(facts.candidates)), bounds
        self._own = self._given
        self._frame: str | None = None
        self._memory = ObjectMemory(bounds)

    def take_recorded(self, recorded: Facts) -> None:
        """Objects seen so far are forgotten, since their names may be taken."""
        self._given, self._frame = completed_by(self._own, recorded), None

    def facts(self, frame: str) -> Facts:
        candidates = (*self._given.candidates, *self._memory_in(frame).candidates())
        return self._given._replace(candidates=candidates[:MOST_CANDIDATES])

    def see(self, frame: str, boxes_m: Sequence[NDArray]) -> None:
        self._memory_in(frame).add_frame(boxes_m)

    def restore(self, frame: str, candidates: Sequence[Candidate]) -> None:
        self._memory_in(frame).restore(candidates)

    def _memory_in(self, frame: str) -> ObjectMemory:
        if frame != self._frame:
            names = [candidate.name for candidate in self._given.candidates]
            self._frame, self._memory = frame, ObjectMemory(self._bounds, names)
        return self._memory
