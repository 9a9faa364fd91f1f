"""Settings of a benchmark, besides those of the search and of the world."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

MOST_RUNS = 1_000_000
EACH_TROUBLE = "each"
#: The settings that differ from run to run.
VARIED = ("strategy", "seed", "site", "scene", "map", "troubles")


@dataclass(frozen=True)
class BenchSettings(Settings):
    seeds: int = setting(20, "How many. Each meets every scene and trouble.", low=1, high=MOST_RUNS)
    seed: int = setting(
        21_000, "The first. Our strategies were tuned on those below 20,000.", low=0, high=2**32 - MOST_RUNS
    )
    rotate: bool = setting(False, "Each seed meets only one scene and trouble, in turn.")
    sensor_heights: tuple[float, ...] = setting(
        (), "Of the sensors on the mast. Empty: the usual two.", unit="m", low=0, high=10
    )
    timeout_s: float = setting(
        300.0, "A run that takes longer on the wall clock has hung, and fails.", unit="s", low=0.1, high=1e6
    )
    jobs: int = setting(0, "Runs at a time on this computer. 0: one for each core.", low=0, high=1024)
    scheduler: str = setting(
        "", "A Dask scheduler's address, such as tcp://HOST:8786, to run on its workers."
    )
