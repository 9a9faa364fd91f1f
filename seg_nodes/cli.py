"""The `plume-segment` command."""

from collections.abc import Sequence

from plume_common.cli import run_commands
from seg_nodes.commands import cloud, image, mesh, objects, train

COMMANDS = (image, cloud, objects, mesh, train)


def main(argv: Sequence[str] | None = None) -> int:
    return run_commands("plume-segment", "Segment images, point clouds and meshes.", COMMANDS, argv)
