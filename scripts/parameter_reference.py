"""Writes docs/parameters.md from the settings classes. Run it after changing one."""

from pathlib import Path

from plume_common.settings import Definition, Settings, as_typed, definitions
from plume_locator.board.settings import GasSensorSettings
from plume_locator.estimation.settings import SourceSettings, WatcherNodeSettings, WatchSettings
from plume_locator.mission.settings import LocatorSettings
from plume_locator.motion.settings import FollowerSettings
from plume_locator.placing.settings import SamplerSettings
from plume_locator.recording.settings import LogSettings, ReplaySettings
from plume_locator.search.settings import SearchSettings
from plume_locator.sim.graph_settings import SimulatorSettings
from seg_nodes.image.settings import ImageNodeSettings
from seg_nodes.mesh.settings import MeshServiceSettings, TrainSettings
from seg_nodes.nodes.settings import CloudNodeSettings, StreamSettings

PAGE = Path(__file__).parents[1] / "docs/parameters.md"
INTRODUCTION = """# Parameters

<!-- Written by scripts/parameter_reference.py. -->

Nodes read their parameters once, at start-up. `1` is as good as `1.0`. A misspelt name or a value out of
range ends the node with one line that says what is allowed. As a flag, `some_name` is `--some-name`.
"""
SECTIONS: list[tuple[str, str, list[type[Settings]]]] = [
    ("gas_sensor", "", [GasSensorSettings]),
    ("sampler", "", [SamplerSettings]),
    (
        "locator",
        "It also takes [the search's](#the-search), the sampler's `sensor_*`, and the watcher's `gas`, "
        "`gas_unit` and `candidates`.",
        [LocatorSettings, LogSettings],
    ),
    ("The search", "For `locator`, `Search` and `plume-locator simulate`.", [SearchSettings]),
    ("follower", "", [FollowerSettings]),
    (
        "simulator",
        "`plume-locator simulate` and `bench` take those down to `seed`, but by default have no furniture, "
        "lidar or solid source.",
        [SimulatorSettings],
    ),
    ("replay", "`plume-locator locate` and `watch` take those down to `robot_config`.", [ReplaySettings]),
    (
        "watcher",
        "`plume-locator watch` takes those down to `silent_s`, and `locate` those down to `candidates`.",
        [SourceSettings, WatchSettings, WatcherNodeSettings],
    ),
    ("All segmenter nodes", "", [StreamSettings]),
    ("image_segmenter", "Also for `segment_image` and `plume-segment image`.", [ImageNodeSettings]),
    (
        "cloud_segmenter",
        "`segment_cloud` takes those down to `seed`, and `segment_objects` takes `up`. Their commands add "
        "`max_range_m`.",
        [CloudNodeSettings],
    ),
    ("mesh_segmenter", "", [MeshServiceSettings]),
    ("Mesh training", "For `MeshSegmenter` and `plume-segment train`.", [TrainSettings]),
]


def limits(setting: Definition) -> str:
    """The default shows the type."""
    if setting.choices:
        return ", ".join(map(str, setting.choices))
    low, high = ("" if limit is None else f"{limit:.10g}" for limit in (setting.low, setting.high))
    span = f"{low} to {high}" if low and high else f"≥{low}" if low else f"≤{high}" if high else ""
    return f"{span} {setting.unit}".strip()


def table(groups: list[type[Settings]]) -> str:
    rows = [
        f"| `{each.name}` | `{as_typed(each.default)}` | {limits(each)} | {each.help} |"
        for group in groups
        for each in definitions(group)
    ]
    return "\n".join(["| Name | Default | Values | Meaning |", "|---|---|---|---|", *rows])


def page_text() -> str:
    parts = [INTRODUCTION.strip()]
    for title, note, groups in SECTIONS:
        parts += filter(None, [f"## {title}", note, table(groups)])
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
