"""Split a point cloud into smooth surfaces."""

import argparse
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags
from seg_nodes.cloud.settings import CloudSettings

_INDICES = ("objective", "partition_coefficient", "partition_entropy", "xie_beni", "iterations")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="A PCD, PLY, XYZ or CSV file.")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="A coloured, labelled .ply, .pcd or .csv.",
    )
    parser.add_argument("--preview", type=Path, metavar="PICTURE.png", help="Also draw the result.")
    parser.add_argument("--json", action="store_true", help="Print the summary as one JSON object.")
    add_flags(parser, CloudSettings)


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from seg_nodes.cloud.files import check_output_name, read_cloud, write_cloud
    from seg_nodes.cloud.segment import segment_cloud

    settings = from_flags(arguments, CloudSettings)
    check_output_name(arguments.output)
    _check_destinations(arguments)
    with _steps() as progress:
        progress("reading")
        points = read_cloud(arguments.input)
        result = segment_cloud(points, progress=progress, **asdict(settings))
        progress("writing")
        write_cloud(arguments.output, points, result.labels)
        if arguments.preview:
            from seg_nodes.preview import write_preview

            write_preview(arguments.preview, points, result.labels)

    invalid, *sizes = np.bincount(result.labels.ravel() + 1).tolist()
    if arguments.json:
        summary = {"points": result.labels.size, "invalid": invalid, "method": settings.method}
        indices = {
            name: value if math.isfinite(value := getattr(result, name)) else None for name in _INDICES
        }
        print(json.dumps(summary | {"n_clusters": result.n_clusters, "sizes": sizes} | indices))
    else:
        print(f"{arguments.output}: {result.summary}")


def _check_destinations(arguments: argparse.Namespace) -> None:
    if arguments.preview and arguments.preview.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{arguments.preview} is not the name of a picture; end it in .png or .jpg")
    for path in filter(None, (arguments.output, arguments.preview)):
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}; create it, or choose another place")
        if path.exists() and path.samefile(arguments.input):
            raise InputError(f"{path} is the input, and would be overwritten; choose another name")


@contextmanager
def _steps() -> Iterator[Callable[[str], None]]:
    """Names each step on standard error, once the work has proved long."""
    from tqdm import tqdm

    with tqdm(bar_format="{desc}[{elapsed}]", delay=1, mininterval=0, leave=False) as bar:

        def start(step: str) -> None:
            bar.set_description(step, refresh=False)
            bar.update()

        yield start
