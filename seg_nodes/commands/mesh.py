"""Label the parts of a mesh with a trained model."""

import argparse
import json
import sys
from pathlib import Path

from seg_nodes.commands.destinations import check_destinations

_SLOW_FACES = 200_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="An OFF, OBJ, PLY or STL file.")
    parser.add_argument("-m", "--model", type=Path, required=True, help="A file made by plume-segment train.")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        required=True,
        metavar="OUT",
        help="A .seg (a number per face), a coloured .ply, or a .txt (faces by part). May be repeated.",
    )
    parser.add_argument("--preview", type=Path, metavar="PICTURE.png", help="Also draw the result.")
    parser.add_argument("--json", action="store_true", help="Print the summary as one JSON object.")


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from seg_nodes.mesh.formats.files import check_output_name, read_mesh, write_segmentation
    from seg_nodes.mesh.labels import seg_numbers
    from seg_nodes.mesh.polygons import naming
    from seg_nodes.mesh.segmenter import MeshSegmenter

    for path in arguments.output:
        check_output_name(path)
    check_destinations([arguments.input], arguments.output, arguments.preview)
    segmenter = MeshSegmenter.load(arguments.model)
    mesh = read_mesh(arguments.input)
    if mesh.n_faces > _SLOW_FACES:
        print(f"labelling {mesh.n_faces:,} faces", file=sys.stderr)
    with naming(arguments.input):
        result = segmenter.segment(mesh)
    for path in arguments.output:
        write_segmentation(path, mesh, result)
    if arguments.preview:
        from seg_nodes.mesh.picture import write_mesh_preview

        write_mesh_preview(arguments.preview, mesh, result.part_indices)

    counts = np.bincount(result.part_indices, minlength=len(result.parts)).tolist()
    rows = list(zip(seg_numbers(result.parts).tolist(), result.part_names, counts, strict=True))
    confidence = float(np.average(result.confidences, weights=mesh.face_areas()))
    if arguments.json:
        parts = [{"label": label, "name": name, "faces": count} for label, name, count in rows]
        print(json.dumps({"faces": mesh.n_faces, "parts": parts, "mean_confidence": confidence}))
    else:
        legend = ", ".join(f"{label} = {name} ({count:,})" for label, name, count in rows)
        print(f"{mesh.n_faces:,} faces, mean confidence {confidence:.2f}: {legend}")
