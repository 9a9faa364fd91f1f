"""Split a point cloud into smooth surfaces."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from plume_common.settings import add_flags, from_flags
from seg_nodes.cloud.settings import CloudSettings, RangeSettings
from seg_nodes.commands.shared import add_file_flags, check_destinations, print_json, steps

_INDICES = ("objective", "partition_coefficient", "partition_entropy", "xie_beni", "iterations")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cloud_flags(parser)
    add_flags(parser, CloudSettings)


def add_cloud_flags(parser: argparse.ArgumentParser) -> None:
    add_file_flags(
        parser, "A PCD, PLY, LAS, LAZ, OBJ, XYZ or CSV file.", "A coloured, labelled .ply, .pcd or .csv."
    )
    add_flags(parser, RangeSettings)


def segment_file(arguments: argparse.Namespace, segment: Callable[[Any, Callable[[str], None]], Any]) -> Any:
    """Read IN, and write it with the labels of `segment(points, progress)`, whose result is returned."""
    from seg_nodes.cloud.files import check_output_name, read_cloud, read_viewpoint, write_cloud
    from seg_nodes.cloud.missing import within_range

    limit = from_flags(arguments, RangeSettings)
    check_output_name(arguments.output)
    check_destinations(arguments.input, [arguments.output], arguments.preview)
    with steps() as progress:
        progress("reading")
        points = read_cloud(arguments.input)
        progress("segmenting")
        result = segment(within_range(points, limit.max_range_m), progress)
        progress("writing")
        write_cloud(arguments.output, points, result.labels, read_viewpoint(arguments.input))
        if arguments.preview:
            from seg_nodes.preview import write_preview

            write_preview(arguments.preview, points, result.labels)
    return result


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from seg_nodes.cloud.segment import segment_cloud

    settings = from_flags(arguments, CloudSettings)
    result = segment_file(
        arguments, lambda points, progress: segment_cloud(points, progress=progress, **asdict(settings))
    )
    invalid, *sizes = np.bincount(result.labels.ravel() + 1).tolist()
    if arguments.json:
        summary = {"points": result.labels.size, "invalid": invalid, "method": settings.method}
        indices = {name: getattr(result, name) for name in _INDICES}
        print_json(summary | {"n_clusters": result.n_clusters, "sizes": sizes} | indices)
    else:
        print(f"{arguments.output}: {result.summary}")
