"""The places that a benchmark is given: kinds of site, files, and folders of files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np

from plume_common.errors import InputError
from plume_locator.bench.rows import one_line
from plume_locator.recording.maps import load_map
from plume_locator.sim.building import draw_building
from plume_locator.sim.scenario import Scenario, random_scenario
from plume_locator.sim.scene_files import load_scene
from plume_locator.sim.settings import SITES, SimSettings

BUILDING_SIDES_M = (5, 60)
MAP_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class NamedScene:
    name: str
    site: str = "building"
    path: Path | None = None
    size_m: tuple[float, float] | None = None

    @property
    def is_map(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in MAP_SUFFIXES

    def scenario(self, seed: int, settings: SimSettings) -> Scenario:
        file = str(self.path or "")
        scene_file, map_file = ("", file) if self.is_map else (file, "")
        drawn = draw_building(np.random.default_rng(seed), self.size_m) if self.size_m else None
        return random_scenario(seed, replace(settings, site=self.site, scene=scene_file, map=map_file), drawn)

    def digest(self) -> str:
        """Of what the file holds, wherever it lies."""
        if self.path is None:
            return self.name
        return joblib.hash(load_map(str(self.path)) if self.is_map else load_scene(self.path))


def named_scenes(words: Iterable[str]) -> list[NamedScene]:
    scenes: dict[str, NamedScene] = {}
    for scene in (scene for word in words for scene in _scenes_in(word)):
        if scenes.setdefault(scene.name, scene) != scene:
            raise InputError(f"two scenes are named {scene.name}; rename one, or give each its own benchmark")
    return list(scenes.values())


def _scenes_in(word: str) -> list[NamedScene]:
    if word in SITES:
        return [NamedScene(word, word)]
    if sized := re.fullmatch(r"building:(\d+)x(\d+)", word):
        size_m, (least_m, most_m) = (float(sized[1]), float(sized[2])), BUILDING_SIDES_M
        if not least_m <= min(size_m) <= max(size_m) <= most_m:
            raise InputError(f"{word} cannot be drawn; give sides of {least_m} to {most_m} m")
        return [NamedScene(word, size_m=size_m)]
    path = Path(word).expanduser().absolute()
    if not (word and path.exists()):
        raise InputError(
            f"there is no scene {word!r}; give {', '.join(SITES)}, building:15x10, an .npz building or a "
            "folder of them, a GADEN scenario, or a Nav2 map's .yaml file"
        )
    return [NamedScene(one_line(each.name), path=each) for each in sorted(path.glob("*.npz")) or [path]]
