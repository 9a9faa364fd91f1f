"""Lines a team up at one start."""

import math
from dataclasses import replace

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.site import Site
from plume_locator.core.walking import walk
from plume_locator.sim.furniture import BODY_RADIUS_M, Room
from plume_locator.sim.scenario import Scenario

APART_M, CLEARANCE_M = 0.6, 0.33
_SEED_STRIDE = 2**32  # above every seed that can be set


def robot_scenarios(scenario: Scenario, room: Room | None) -> list[Scenario]:
    """One for each robot, with its own start, and its own dice for sensors and troubles."""
    count = scenario.settings.robots
    if count == 1:
        return [scenario]
    # A team needs one frame, so its robots localise.
    team = [replace(scenario, settings=replace(scenario.settings, odometry_drift=False))]
    site = Site(scenario.bounds, scenario.scene.plan if scenario.scene else None)
    floor, (low_m, high_m) = site.floor, site.bounds[:, :2]
    passable = (floor.clearance_m >= BODY_RADIUS_M) & ~floor.unknown
    costs, _ = walk(np.where(passable, 1.0, np.inf), int(floor.nearest(np.array(scenario.start_m))))
    for cell in np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]:
        x_m, y_m = place_m = floor.place_m(cell).tolist()
        clearance_m = min(floor.clearance_m.flat[cell], *(place_m - low_m), *(high_m - place_m))
        if room:
            clearance_m = min(clearance_m, math.hypot(*room.nearest((x_m, y_m))))
        if clearance_m >= CLEARANCE_M and all(math.dist(place_m, own.start_m[:2]) >= APART_M for own in team):
            seed = scenario.seed + _SEED_STRIDE * len(team)
            team.append(replace(team[0], seed=seed, start_m=(x_m, y_m, scenario.start_m[2])))
            if len(team) == count:
                return team
    raise InputError(f"the site has room for only {len(team)} robots; lower robots")
