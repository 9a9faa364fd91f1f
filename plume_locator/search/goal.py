"""What one search is asked, beyond its settings."""

from dataclasses import replace
from typing import NamedTuple

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.search.settings import SearchSettings


class Goal(NamedTuple):
    """None leaves a setting as it is."""

    area: Area = WHOLE_SITE
    time_budget_s: float | None = None
    find_all: bool | None = None

    def applied_to(self, settings: SearchSettings) -> SearchSettings:
        return replace(
            settings,
            time_budget_s=settings.time_budget_s if self.time_budget_s is None else self.time_budget_s,
            find_all=settings.find_all if self.find_all is None else self.find_all,
        )


NO_GOAL = Goal()
