"""Drives the path of a search again, past another leak. That costs a fiftieth of a search.

The new leak is mostly near a place where the robot lingered, since that is what a search needs to see. The
loss allows for this lure exactly, so the network does not learn that a leak lies where the robot lingers.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import as_point
from plume_locator.core.readings import Readings
from plume_locator.sim.leaks import places_in
from plume_locator.sim.scenario import SOURCE_WALL_GAP_M, Scenario
from plume_locator.sim.scene import Scene
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.settings import SimSettings
from plume_locator.sim.world import WIND_NOISE_M_S, World
from training.episodes import Episode, Lure, compact
from training.worlds import draw_gas_and_sensors

LURE_WIDTHS_M = (0.4, 0.8)
LONGEST_S, LONGEST_RUN_UP_S = 450.0, 900.0
STEP_S, THINNED_AFTER_S = 0.25, (7.0, 16.0)  # a coarser plume than a search has, for speed
LIDAR_SHARE, STAND_SHARE = 0.4, 0.7  # of the replays with a plan, and of those with a lidar
THING_RADII_M, THING_GAP_M, SEEN_FROM_M = (0.03, 0.22), 0.28, 3.0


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
    things_m = _things(scenario, lure, rng) if has_lidar else np.zeros((0, 3))
    # The robot would have gone round them.
    gaps_m = np.linalg.norm(path_m[:, None, :2] - things_m[:, :2], axis=2) - things_m[:, 2]
    kept = (gaps_m > THING_GAP_M).all(axis=1)
    kept |= not kept.any()
    then_s, path_m, near = then_s[kept], path_m[kept], gaps_m[kept] < SEEN_FROM_M
    steps = np.flatnonzero((then_s[0] < search.step_t_s) & (search.step_t_s < then_s[-1] + 1))
    return replace(
        search,
        source_m=np.array(scenario.source_m),
        readings=_readings(replace(scenario, start_m=as_point(path_m[0])), path_m, rng),
        step_t_s=STEP_S * np.searchsorted(then_s, search.step_t_s[steps]).astype(float),
        plans=[search.plans[step] for step in steps],
        regions_m=None,
        lure=lure,
        things=np.column_stack([things_m, np.where(near.any(axis=0), STEP_S * near.argmax(axis=0), np.inf)]),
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
    air = replace(
        scenario.air,
        running_s=min(scenario.air.running_s, LONGEST_RUN_UP_S),
        step_s=STEP_S,
        thinned_after_s=rng.uniform(*THINNED_AFTER_S) * (1 if scenario.scene else 3),
    )
    return replace(
        scenario,
        source_m=as_point(rng.choice(leaks_m, p=odds / odds.sum())),
        bounds=(as_point(low_m), as_point(high_m)),
        air=air,
    )


def _things(scenario: Scenario, lure: Lure, rng: np.random.Generator) -> NDArray[np.float64]:
    """Rows of x, y and radius: bins and the like, and often a stand for a leak in the open."""
    low_m, high_m = np.array(scenario.bounds)[:, :2]
    places_m = np.vstack(
        [
            rng.uniform(low_m, high_m, (rng.integers(7), 2)),
            rng.normal(lure.centre_m[:2], 0.8, (int(rng.random() < 0.3), 2)),
            np.tile(scenario.source_m[:2], (int(rng.random() < STAND_SHARE), 1)),
        ]
    )
    if scenario.scene:
        places_m = places_m[places_in(scenario.scene).is_in_the_open(places_m)]
    return np.column_stack([places_m, rng.uniform(*THING_RADII_M, len(places_m))])


def _readings(scenario: Scenario, path_m: NDArray, rng: np.random.Generator) -> Readings:
    world = World(scenario)
    sensors_m = path_m[:, None] + np.array(world.sensor_positions_m((0, 0, 0)))
    ppm, wind_m_s = world.plume.ppm_along(sensors_m)
    counts = [world.expose(STEP_S, *each) for each in zip(path_m.tolist(), ppm.tolist(), strict=True)]
    read, sensors = np.flatnonzero([bool(each) for each in counts]), sensors_m.shape[1]
    wind_m_s = rng.normal(wind_m_s[read], WIND_NOISE_M_S).repeat(sensors, axis=0)
    readings = Readings(
        position_m=sensors_m[read].reshape(-1, 3),
        value=np.array([PPM_OF_COUNTS[count] for each in counts if each for count in each], float),
        t_s=STEP_S * (read.repeat(sensors) + 0.5),
        sensor=np.tile(np.arange(sensors), len(read)),
        wind_m_s=wind_m_s if scenario.settings.anemometer else None,
    )
    return compact(readings)
