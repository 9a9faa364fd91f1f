"""What a replay tells its locator about the mission, beside the readings, the bounds and the plan."""

import json
from typing import NamedTuple

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.conventions import MAX_ROBOTS
from plume_locator.estimation.candidates import checked_candidates
from plume_locator.estimation.settings import SourceSettings
from plume_locator.estimation.sources import GAS_UNITS, Facts


class Briefing(NamedTuple):
    team_size: int  # 0 for one robot, in the locator's own namespace
    area: Area
    facts: Facts

    def as_text(self) -> str:
        return json.dumps([self.team_size, self.area.polygon, self.area.keep_out, *self.facts])

    @classmethod
    def from_text(cls, text: str) -> "Briefing":
        try:
            team_size, polygon, keep_out, gas, unit, candidates = json.loads(text)
            if team_size not in range(MAX_ROBOTS + 1) or unit not in GAS_UNITS:
                raise ValueError
        except (ValueError, TypeError):
            raise InputError("it is not what the replay node sends") from None
        facts = Facts(SourceSettings(gas).gas, unit, checked_candidates(candidates))
        return cls(int(team_size), Area.checked(polygon, keep_out), facts)
