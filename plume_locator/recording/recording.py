"""What every kind of file is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.conventions import Bounds
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.source import Candidate
from plume_locator.core.stream import Reading, Wind
from plume_locator.core.trace import Step
from plume_locator.estimation.sources import Facts
from plume_locator.recording.geography import Origin


@dataclass(frozen=True)
class Recording:
    readings: Readings
    bounds: Bounds | None = None  # of the live search
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was left out or assumed; show them to the user
    sensor_names: list[str] = field(default_factory=list)  # by sensor number, where the file names them
    frame_id: str = ""
    #: For a log or bag, what `readings` were collected from.
    stream: Sequence[Reading | Wind] = field(default=(), repr=False)
    origin: Origin | None = None  # of x and y, where the file has latitudes and longitudes
    #: The column or topic of the gas, if nothing says whether its values rise or fall with gas.
    unsigned_gas: str = ""
    plan: FloorPlan | None = None  # the last that the live search had, in the readings' frame
    #: ppm or ppb; raw: no concentration; relative: perhaps an uncalibrated one; empty: not stated.
    gas_unit: str = "relative"
    # What the live search was told.
    gas: str = ""
    candidates: Sequence[Candidate] = ()
    area: Area = WHOLE_SITE

    @property
    def facts(self) -> Facts:
        return Facts(self.gas, self.gas_unit, self.candidates)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
