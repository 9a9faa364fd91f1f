"""Label the parts of a mesh with a trained model."""

import argparse
import sys
from pathlib import Path

from plume_common.errors import naming
from seg_nodes.commands.shared import add_file_flags, check_destinations, print_json, steps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    outputs = "A .seg (a number per face), a coloured .ply, or a .txt (faces by part). May be repeated."
    add_file_flags(parser, "An OFF, OBJ, PLY, STL, GLB or DAE file.", outputs, action="append")
    parser.add_argument("-m", "--model", type=Path, required=True, help="A file made by plume-segment train.")


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from seg_nodes.mesh.formats.files import check_output_name, read_mesh, write_segmentation
    from seg_nodes.mesh.labels import seg_numbers
    from seg_nodes.mesh.segmenter import MeshSegmenter

    for path in arguments.output:
        check_output_name(path)
    check_destinations(arguments.input, arguments.output, arguments.preview)
    segmenter = MeshSegmenter.load(arguments.model)
    with steps() as start:
        start("reading")
        mesh = read_mesh(arguments.input)
        start(f"labelling {mesh.n_faces:,} faces")
        with naming(arguments.input):
            result = segmenter.segment(mesh)
        start("writing")
        for path in arguments.output:
            write_segmentation(path, mesh, result)
        if arguments.preview:
            from seg_nodes.mesh.picture import write_mesh_preview

            write_mesh_preview(arguments.preview, mesh, result.part_indices)

    counts = np.bincount(result.part_indices, minlength=len(result.parts)).tolist()
    rows = list(zip(seg_numbers(result.parts).tolist(), result.part_names, counts, strict=True))
    confidence = float(np.average(result.confidences, weights=mesh.face_areas()))
    if result.warning:
        print(f"warning: {result.warning}", file=sys.stderr)
    if arguments.json:
        parts = [{"label": label, "name": name, "faces": count} for label, name, count in rows]
        doubts = {"familiarity": result.familiarity, "warning": result.warning}
        print_json({"faces": mesh.n_faces, "parts": parts, "mean_confidence": confidence} | doubts)
    else:
        legend = ", ".join(f"{label} = {name} ({count:,})" for label, name, count in rows)
        print(f"{mesh.n_faces:,} faces, mean confidence {confidence:.2f}: {legend}")
