"""Drives the path of a search again, past another leak. That costs a fiftieth of a search.

The new leak is mostly near a place where the robot lingered, since that is what a search needs to see. The
loss allows for this lure exactly, so the network does not learn that a leak lies where the robot lingers.
"""

from dataclasses import replace

import numpy as np

from plume_locator.core.estimate import as_point
from plume_locator.sim.leaks import places_in
from plume_locator.sim.scenario import SOURCE_WALL_GAP_M, Scenario
from plume_locator.sim.scene import Scene
from plume_locator.sim.settings import SimSettings
from training.episodes import Episode, Lure
from training.rides import STEP_S, THING_GAP_M, Ride, draw_things, gaps_to
from training.worlds import draw_gas_and_sensors

LURE_WIDTHS_M = (0.4, 0.8)
LONGEST_S = 450.0
LIDAR_SHARE = 0.4  # of the replays with a plan


def replay(search: Episode, scene: Scene, rng: np.random.Generator) -> Episode:
    first = search.readings.select(np.asarray(search.readings.sensor) == 0)
    assert first.t_s is not None
    flying, lingered = np.ptp(first.position_m[:, 2]) > 0.01, int(len(first) * rng.random() ** 0.6)
    lure = Lure(first.position_m[lingered].astype(float), rng.choice(LURE_WIDTHS_M, p=(0.6, 0.4)))
    end_s = min(first.t_s[lingered] + rng.uniform(15, 200), first.t_s[-1])
    then_s = np.arange(max(end_s - LONGEST_S, first.t_s[0]), end_s + STEP_S, STEP_S)
    path_m = np.column_stack([np.interp(then_s, first.t_s, axis_m) for axis_m in first.position_m.T])
    path_m[:, 2] *= flying

    settings = SimSettings(platform="flying" if flying else "mast", site=search.site)
    scenario = _lured(search, settings, scene, lure, rng)
    has_lidar = search.plans[-1] is not None and not flying and rng.random() < LIDAR_SHARE
    things_m = draw_things(scenario, lure.centre_m, rng) if has_lidar else np.zeros((0, 3))
    kept = (gaps_to(path_m, things_m) > THING_GAP_M).all(axis=1)  # the robot would have gone round them
    kept |= not kept.any()
    then_s, path_m = then_s[kept], path_m[kept]
    ride = Ride(replace(scenario, start_m=as_point(path_m[0])), rng)
    ride.follow(path_m)
    steps = np.flatnonzero((then_s[0] < search.step_t_s) & (search.step_t_s < then_s[-1] + 1))
    return replace(
        search,
        source_m=np.array(scenario.source_m),
        readings=ride.readings(),
        step_t_s=STEP_S * np.searchsorted(then_s, search.step_t_s[steps]).astype(float),
        plans=[search.plans[step] for step in steps],
        kind="replay",
        regions_m=None,
        lure=lure,
        things=ride.when_seen(things_m),
    )


def _lured(
    search: Episode, settings: SimSettings, scene: Scene, lure: Lure, rng: np.random.Generator
) -> Scenario:
    while (scenario := draw_gas_and_sensors(settings, scene, rng)).settings.world == "outside":
        pass
    height_m, (low_m, high_m) = scenario.source_m[2], search.bounds
    if scenario.scene:
        leaks_m = places_in(scene).leaks_m(height_m, rng)
    else:
        gap_m = SOURCE_WALL_GAP_M * (rng.random() < 0.7)
        leaks_m = rng.uniform([*low_m[:2] + gap_m, height_m], [*high_m[:2] - gap_m, height_m], (4000, 3))
    odds = lure.odds(leaks_m)
    return replace(
        scenario,
        source_m=as_point(rng.choice(leaks_m, p=odds / odds.sum())),
        bounds=(as_point(low_m), as_point(high_m)),
    )
