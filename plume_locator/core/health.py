"""How well a sensor worked."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

SensorState = Literal["ok", "glitchy", "deaf", "silent", "stuck", "dead", "saturated", "erratic"]


@dataclass(frozen=True)
class SensorHealth:
    sensor: int
    state: SensorState = "ok"  # at the end of its readings
    used_share: float = 1.0  # of its readings
    failed_at_s: float | None = None  # counted from the first reading of any sensor

    @property
    def is_working(self) -> bool:
        return self.state in ("ok", "glitchy")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
