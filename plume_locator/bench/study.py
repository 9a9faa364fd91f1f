"""Which runs a benchmark is made of, and what their results depend on."""

import inspect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from plume_common.errors import InputError
from plume_locator.bench.digests import code_digest, files_digest
from plume_locator.bench.isolation import Failure, isolated
from plume_locator.bench.rows import Key, one_line
from plume_locator.bench.scenes import NamedScene, named_scenes
from plume_locator.bench.settings import EACH_TROUBLE, MOST_RUNS, VARIED, BenchSettings
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.base import Strategy
from plume_locator.search.strategies.lookup import strategy_class
from plume_locator.sim.settings import TROUBLES, SimSettings

LONGEST_IMPORT_S = 120.0


class Contender(NamedTuple):
    name: str
    needs_wind: bool
    digest: str  # of the files that define it

    @classmethod
    def loaded(cls, name: str) -> "Contender":
        """This runs the strategy's module."""
        strategy = strategy_class(name)
        bases = [base for base in strategy.__mro__ if issubclass(base, Strategy)]
        return cls(name, strategy.needs_wind, files_digest(Path(inspect.getfile(base)) for base in bases))


@dataclass(frozen=True)
class Run:
    """All that a worker is told."""

    key: Key
    contender: Contender
    scene: NamedScene
    search: SearchSettings
    world: SimSettings
    bench: BenchSettings
    folder: Path  # where the command was given
    code_digest: str


class Study:
    def __init__(
        self,
        strategies: Sequence[str],
        scenes: Sequence[str],
        troubles: Sequence[str],
        bench: BenchSettings,
        search: SearchSettings,
        world: SimSettings,
    ) -> None:
        self.bench, self._search, self._world = bench, search, world
        self.scenes = {scene.name: scene for scene in named_scenes(scenes)}
        self.troubles = _named_troubles(troubles)
        cases = 1 if bench.rotate else len(self.scenes) * len(self.troubles)
        if (count := len(set(strategies)) * cases * bench.seeds) > MOST_RUNS:
            raise InputError(f"that makes {count:,} runs; ask for {MOST_RUNS:,} at most")
        if bench.sensor_heights and world.platform == "flying":
            raise InputError("a flyer has no mast; leave sensor_heights out")
        self.contenders = {one_line(name): _checked(name) for name in dict.fromkeys(strategies)}
        self._folder = Path.cwd()

    def run_keys(self) -> Iterator[Key]:
        """Seed by seed, so that an unfinished benchmark is a fair one."""
        cases = [(scene, troubles) for troubles in self.troubles for scene in self.scenes]
        for seed in range(self.bench.seed, self.bench.seed + self.bench.seeds):
            met = [cases[(seed - self.bench.seed) % len(cases)]] if self.bench.rotate else cases
            for case, strategy in itertools.product(met, self.contenders):
                yield Key(strategy, *case, seed)

    def run(self, key: Key) -> Run:
        contender, troubles = self.contenders[key.strategy], tuple(key.troubles.split("+"))
        world = replace(
            self._world,
            troubles=troubles,
            anemometer=self._world.anemometer or contender.needs_wind,
            odometry_drift=self._world.odometry_drift or "wheel_slip" in troubles,
        )
        search = replace(self._search, strategy=contender.name, seed=key.seed)
        scene = self.scenes[key.scene]
        return Run(key, contender, scene, search, world, self.bench, self._folder, code_digest())

    def settings(self) -> dict[str, Any]:
        """Those that all runs share."""
        shared = {**asdict(self._search), **asdict(self._world)}
        shared |= {"sensor_heights": self.bench.sensor_heights, "timeout_s": self.bench.timeout_s}
        return {name: value for name, value in shared.items() if name not in VARIED}

    def digests(self) -> dict[str, dict[str, str]]:
        """For each of these columns, what its names stand for."""
        return {
            "strategy": {name: contender.digest for name, contender in self.contenders.items()},
            "scene": {name: scene.digest() for name, scene in self.scenes.items()},
        }


def _named_troubles(words: Sequence[str]) -> list[str]:
    each = [f"mild+{trouble}" for trouble in TROUBLES]
    names = [name for word in words for name in (each if word == EACH_TROUBLE else [word])]
    for name in names:
        for part in name.split("+"):
            if part not in ("none", "mild", *TROUBLES):
                raise InputError(
                    f"there is no trouble {part!r}; give {EACH_TROUBLE}, or join any of these with +: "
                    f"none, mild, {', '.join(TROUBLES)}"
                )
    return list(dict.fromkeys(names))


def _checked(name: str) -> Contender:
    contender = isolated(lambda: Contender.loaded(name), LONGEST_IMPORT_S)
    if isinstance(contender, Failure):
        raise InputError(f"strategy {name} does not load: it {contender.cause}; mend its module")
    return contender
