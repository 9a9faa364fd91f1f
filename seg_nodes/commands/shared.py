"""What the segmenting commands have in common."""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plume_common.errors import InputError


def add_file_flags(parser: argparse.ArgumentParser, in_help: str, out_help: str, **output: Any) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help=in_help)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=out_help, **output)
    parser.add_argument("--preview", type=Path, metavar="PICTURE.png", help="Also draw the result.")
    parser.add_argument("--json", action="store_true", help="Print the summary as one JSON object.")


def check_destinations(source: Path, outputs: Iterable[Path], preview: Path | None) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another of the run."""
    if preview and preview.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{preview} is not the name of a picture; end it in .png or .jpg")
    for path in filter(None, (*outputs, preview)):
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}; create it, or choose another place")
        if path.exists() and path.samefile(source):
            raise InputError(f"{path} is the input, and would be overwritten; choose another name")
        if preview and path is not preview and path.resolve() == preview.resolve():
            raise InputError(f"{path} is both the output and the preview; choose two names")


def print_json(summary: dict[str, Any]) -> None:
    """JSON has no infinity, so an undefined figure is null."""
    undefined = [
        name for name, value in summary.items() if isinstance(value, float) and not math.isfinite(value)
    ]
    print(json.dumps(summary | dict.fromkeys(undefined)))


@contextmanager
def steps() -> Iterator[Callable[[str], None]]:
    """Names each step on standard error, once the work has proved long."""
    from tqdm import tqdm

    with tqdm(bar_format="{desc}[{elapsed}]", delay=1, mininterval=0, leave=False) as bar:

        def start(step: str) -> None:
            bar.set_description(step, refresh=False)
            bar.update()

        yield start
