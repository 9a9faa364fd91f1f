"""Runs a command line made of subcommands."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType

from plume_common.errors import InputError

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


def run_commands(
    program: str, description: str, commands: Sequence[ModuleType], argv: Sequence[str] | None
) -> int:
    """A command is a module, named as typed, with a docstring, `add_arguments(parser)` and `run(arguments)`.

    `run` returns an exit code, or None for success. It does its own heavy imports, to keep `--help` quick.
    """
    parser = argparse.ArgumentParser(prog=program, description=description)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in commands:
        name = command.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    return exit_code(program, lambda: arguments.run(arguments))


def exit_code(program: str, run: Callable[[], int | None]) -> int:
    """Bad input and Ctrl-C end `run` with one line."""
    try:
        return run() or 0
    except (InputError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        print(f"\n{program}: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Shows the latest text on standard error, and seldom where that is no terminal."""
    from tqdm import tqdm

    interval_s = 0.2 if sys.stderr.isatty() else 2.0
    with tqdm(desc="starting", bar_format="[{elapsed}] {desc}", mininterval=interval_s, miniters=0) as line:

        def show(text: str) -> None:
            line.set_description_str(text, refresh=False)
            line.update(0)

        yield show
