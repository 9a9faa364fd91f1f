"""One leak: where it is, how large, and which of the user's candidate places it is at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from plume_locator.core.conventions import Point

ELSEWHERE = "somewhere else"
UNNAMED_GAS = "the gas is not named (set gas)"


def percent(share: float) -> str:
    """Rounded down, so that 100 % means all."""
    return f"{int(100 * share + 1e-9)} %"


def place(position_m: Sequence[float]) -> str:
    return "({:.2f}, {:.2f}, {:.2f}) m".format(*position_m)


class Candidate(NamedTuple):
    """A box that may leak. A point has both corners alike, and an unknown height spans all heights."""

    name: str
    low_m: Point
    high_m: Point


@dataclass(frozen=True)
class Source:
    position: Point  # m
    radius95: float  # m
    rate_g_h: float | None = None
    rate95_g_h: tuple[float, float] | None = None  # holds the rate with 95 % probability
    no_rate: str = ""  # what is missing for a rate
    #: The probability of each candidate and of ELSEWHERE, likeliest first. Empty if none were given.
    candidates: dict[str, float] = field(default_factory=dict, hash=False)

    @property
    def likeliest(self) -> str | None:
        """The name of its likeliest candidate, unless it is likelier to be somewhere else."""
        name = next(iter(self.candidates), ELSEWHERE)
        return None if name == ELSEWHERE else name

    def as_dict(self) -> dict[str, Any]:
        return {
            "position": list(self.position),
            "radius95_m": self.radius95,
            "rate_g_h": self.rate_g_h,
            "rate95_g_h": self.rate95_g_h and list(self.rate95_g_h),
            "no_rate": self.no_rate or None,
            "candidates": self.candidates,
            "likeliest": self.likeliest,
        }
