"""The robots of one locator, taken together."""

from collections.abc import Iterator, Sequence

from plume_locator.core.conventions import Point
from plume_locator.mission.robot_state import RobotState


class Crew:
    def __init__(self, names: Sequence[str], robots: Sequence[RobotState]) -> None:
        self._names, self.robots = names, robots
        self._turn = -1

    @property
    def has_moved(self) -> bool:
        return any(robot.headway.has_moved for robot in self.robots)

    def places_m(self, frame: str) -> dict[int, Point]:
        """Where each robot last was, if that is known in this frame."""
        return {n: robot.position_m for n, robot in enumerate(self.robots) if frame and robot.frame == frame}

    def troubles(self) -> str:
        """Each once, with the names of the robots that have it."""
        names: dict[str, list[str]] = {}
        for name, robot in zip(self._names, self.robots, strict=True):
            if trouble := robot.trouble:
                names.setdefault(trouble, []).append(name)
        return " | ".join(
            f"{', '.join(whose)}: {text}" if any(whose) else text for text, whose in names.items()
        )

    def in_turn(self) -> Iterator[tuple[int, RobotState]]:
        """Each once, from where the last round broke off, so that a slow computer leaves none standing."""
        for _ in self.robots:
            self._turn = (self._turn + 1) % len(self.robots)
            yield self._turn, self.robots[self._turn]
