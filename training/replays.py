"""Drives the paths of recorded searches again, past other leaks. That costs a tenth of a search.

The new leak is mostly near a place where the robot lingered, since that is what a search needs to see. The
loss allows for this lure exactly, so the network does not learn that a leak lies where the robot lingers.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from plume_locator.core.estimate import as_point
from plume_locator.sim.leaks import places_in
from plume_locator.sim.scenario import SOURCE_WALL_GAP_M
from plume_locator.sim.scene import Scene
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.settings import SimSettings
from plume_locator.sim.world import World
from training.searches import SEARCHES_PER_BATCH, run_batch
from training.worlds import building, draw_gas_and_sensors

REPLAYS_OF_EACH_SEARCH = 10
LURE_WIDTHS_M = (0.4, 0.8)
LURE_HEIGHT_M2 = 53.0  # over its width squared: some 30 % of the leaks lie far from it
LONGEST_S, LONGEST_RUN_UP_S = 450.0, 900.0


def lure(places_m: NDArray, centre_m: NDArray, width_m: float, cell_m: float = 0.0) -> NDArray[np.float64]:
    """How much likelier than far away a replay's leak is in a cell round each place."""
    variance_m2 = width_m**2 + cell_m**2 / 12
    squared_m2 = np.sum((places_m[..., :2] - centre_m[:2]) ** 2, axis=-1)
    return 1 + LURE_HEIGHT_M2 / variance_m2 * np.exp(-squared_m2 / (2 * variance_m2))


def gather(number: int, weights_path: Path, folder: Path) -> None:
    """The searches of one building, and their replays."""
    with threadpool_limits(1):
        run_batch(number, weights_path, folder)
        replay_batch(number, range(REPLAYS_OF_EACH_SEARCH), folder)


def replay_batch(number: int, copies: range, folder: Path) -> None:
    scene, _ = building(number)
    for index in range(number * SEARCHES_PER_BATCH, (number + 1) * SEARCHES_PER_BATCH):
        if (folder / f"{index}.npz").exists():
            search = dict(np.load(folder / f"{index}.npz"))
            for copy in copies:
                np.savez(
                    folder / f"{index}.{copy}.npz",
                    **_replay(search, scene, np.random.default_rng([index, copy])),
                )


def _replay(search: dict[str, NDArray], scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    t_s, path_m = (search[name][search["sensor"] == 0].astype(float) for name in ("t_s", "position_m"))
    flying, site, (low_m, high_m) = np.ptp(path_m[:, 2]) > 0.01, str(search["site"]), search["bounds"]
    lingered = int(len(t_s) * rng.random() ** 0.6)
    end_s = min(t_s[lingered] + rng.uniform(15, 200), t_s[-1])
    kept, lure_m = (end_s - LONGEST_S < t_s) & (t_s <= end_s), path_m[lingered]
    settings = SimSettings(platform="flying" if flying else "mast", site=site)
    while (scenario := draw_gas_and_sensors(settings, scene, rng)).settings.world == "outside":
        pass
    height_m = scenario.source_m[2]
    if site == "building":
        leaks_m = places_in(scene).leaks_m(height_m, rng)
    else:
        gap_m = SOURCE_WALL_GAP_M * (rng.random() < 0.7)
        leaks_m = rng.uniform([*low_m[:2] + gap_m, height_m], [*high_m[:2] - gap_m, height_m], (4000, 3))
    width_m = rng.choice(LURE_WIDTHS_M, p=(0.6, 0.4))
    chances = lure(leaks_m, lure_m, width_m)
    scenario = replace(
        scenario,
        source_m=as_point(rng.choice(leaks_m, p=chances / chances.sum())),
        bounds=(as_point(low_m), as_point(high_m)),
        air=replace(scenario.air, running_s=min(scenario.air.running_s, LONGEST_RUN_UP_S)),
        rate_hz=20.0,
    )
    world, rows = World(scenario), []
    t_s, path_m = t_s[kept], path_m[kept] * [1, 1, flying]
    for now_s, step_s, base_m in zip(
        t_s, np.diff(t_s, prepend=t_s[0]).tolist(), path_m.tolist(), strict=True
    ):
        counts = world.step(step_s, base_m) or ()
        wind_m_s = world.measure_wind_m_s() if scenario.settings.anemometer else (np.nan, np.nan)
        for sensor, (count, at_m) in enumerate(zip(counts, world.sensor_positions_m(base_m), strict=False)):
            rows.append((*at_m, PPM_OF_COUNTS[count], now_s, sensor, *wind_m_s))
    table = np.array(rows, np.float32)
    return {
        "position_m": table[:, :3],
        "value": table[:, 3],
        "t_s": table[:, 4],
        "sensor": table[:, 5].astype(np.int8),
        **({"wind_m_s": table[:, 6:]} if scenario.settings.anemometer else {}),
        "source_m": np.array(scenario.source_m),
        "lure_m": lure_m,
        "lure_width_m": width_m,
    }
