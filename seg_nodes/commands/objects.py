"""Find the whole objects in a point cloud, and its floor, tables and walls."""

import argparse
from dataclasses import asdict
from pathlib import Path

from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags
from seg_nodes.commands.cloud import add_cloud_flags, segment_file
from seg_nodes.commands.shared import check_destinations, print_json
from seg_nodes.objects.settings import ObjectSettings, TableSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cloud_flags(parser)
    parser.add_argument(
        "--table",
        type=Path,
        metavar="TABLE.csv",
        help="The objects, for `plume-locator locate --candidates`. By default, OUT_objects.csv.",
    )
    add_flags(parser, ObjectSettings)
    add_flags(parser, TableSettings)


def run(arguments: argparse.Namespace) -> None:
    from seg_nodes.objects.segment import segment_objects
    from seg_nodes.objects.table import placed, summary_of, write_table

    settings, pose = from_flags(arguments, ObjectSettings), from_flags(arguments, TableSettings).pose
    table = arguments.table or arguments.output.with_name(f"{arguments.output.stem}_objects.csv")
    if table.suffix.lower() != ".csv" or table.resolve() == arguments.output.resolve():
        raise InputError(f"{table} cannot be the table; give it a name of its own that ends in .csv")
    check_destinations(arguments.input, [table], None)

    result = segment_file(arguments, lambda points, _: segment_objects(points, **asdict(settings)))
    objects = [placed(found, result.metre, pose) for found in result.objects]
    write_table(table, objects)
    if arguments.json:
        counts = {"points": result.labels.size, "invalid": int((result.labels < 0).sum())}
        print_json(counts | {"table": str(table), "objects": [summary_of(found) for found in objects]})
        return
    print(f"{arguments.output}: {result.summary}")
    for found in objects:
        if found.plane is not None:
            print("{}: {:.3f} x {:+.3f} y {:+.3f} z {:+.3f} = 0".format(found.name, *found.plane))
    print(f"{table}: the objects, as candidates")
