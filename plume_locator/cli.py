"""The `plume-locator` command."""

from collections.abc import Sequence

from plume_common.cli import run_commands
from plume_locator.commands import bench, calibrate, doctor, locate, puff, simulate, watch


def main(argv: Sequence[str] | None = None) -> int:
    commands = (simulate, locate, watch, bench, doctor, calibrate, puff)
    return run_commands("plume-locator", "Find a gas source in 3D.", commands, argv)
