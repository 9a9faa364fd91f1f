"""How well a sensor worked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from plume_locator.core.conventions import CHANNELS_PER_ROBOT

SensorState = Literal["ok", "glitchy", "deaf", "silent", "stuck", "dead", "saturated", "erratic"]

_FAILURES = {
    "deaf": "has met no gas {since}, while the one beside it has; check it with `plume-locator puff`",
    "silent": "has sent nothing {since}; check its cable",
    "stuck": "has been stuck at one value {since}, as when saturated or unplugged; check its wiring",
    "dead": "is dead: it has read zero or next to nothing {since}; check its wiring and its heater",
    "saturated": "has been saturated {since}; if there is little gas, check its ground wire and trimmer",
    "erratic": "has jumped about {since}, as a pin with nothing on it does; check the wire from its AO pin",
}


@dataclass(frozen=True)
class SensorHealth:
    sensor: int
    state: SensorState = "ok"  # at the end of its readings
    used_share: float = 1.0  # of its readings
    failed_at_s: float | None = None  # counted from the first reading of any sensor
    robot: int = 0
    in_team: bool = field(default=False, repr=False, compare=False)  # so its name must say whose it is

    @property
    def channel(self) -> int:
        """As in `Readings.channels`."""
        return CHANNELS_PER_ROBOT * self.robot + self.sensor

    @property
    def label(self) -> str:
        """What follows the word "sensor"."""
        return f"{self.sensor} of robot {self.robot}" if self.in_team or self.robot else str(self.sensor)

    @property
    def is_working(self) -> bool:
        return self.state in ("ok", "glitchy")

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "in_team"}


def failure_note(health: SensorHealth) -> str:
    since = f"since {health.failed_at_s:.0f} s" if (health.failed_at_s or 0) >= 1 else "from the start"
    return f"sensor {health.label} {_FAILURES[health.state].format(since=since)}"


def summary(sensors: Sequence[SensorHealth]) -> str:
    """Such as "ok: 0, 2; dead: 1"."""
    states = dict.fromkeys(health.state for health in sensors)
    if list(states) == ["ok"]:
        return "all ok"
    return "; ".join(
        f"{state}: {', '.join(h.label for h in sensors if h.state == state)}" for state in states
    )
