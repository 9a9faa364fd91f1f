"""The `plume-segment` command."""

from collections.abc import Sequence

from plume_common.cli import run_commands

COMMANDS = ()


def main(argv: Sequence[str] | None = None) -> int:
    return run_commands("plume-segment", "Segment images, point clouds and meshes.", COMMANDS, argv)
