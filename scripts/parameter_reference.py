"""Writes docs/parameters.md from the settings classes. Run it after changing one."""

from pathlib import Path

from plume_common.settings import Settings, reference_table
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
        "It also takes the search's, the sampler's mounts, and the watcher's first three.",
        [LocatorSettings, LogSettings],
    ),
    ("The search", "For `locator`, `Search` and `plume-locator simulate`.", [SearchSettings]),
    ("follower", "", [FollowerSettings]),
    ("simulator", "`plume-locator simulate` takes the first four.", [SimulatorSettings]),
    ("replay", "Those about reading a file also serve `plume-locator locate`.", [ReplaySettings]),
    (
        "watcher",
        "`plume-locator watch` takes all but the last four, and `locate` the first three.",
        [SourceSettings, WatchSettings, WatcherNodeSettings],
    ),
    ("All segmenter nodes", "", [StreamSettings]),
    ("image_segmenter", "Also for `segment_image` and `plume-segment image`.", [ImageNodeSettings]),
    (
        "cloud_segmenter",
        "`segment_cloud` takes the first four and `segment_objects` the last. Their commands add the range.",
        [CloudNodeSettings],
    ),
    ("mesh_segmenter", "", [MeshServiceSettings]),
    ("Mesh training", "For `MeshSegmenter` and `plume-segment train`.", [TrainSettings]),
]


def page_text() -> str:
    parts = [INTRODUCTION.strip()]
    for title, note, groups in SECTIONS:
        parts += filter(None, [f"## {title}", note, reference_table(*groups)])
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
