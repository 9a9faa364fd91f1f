"""Train a mesh model on labelled meshes."""

import argparse
from dataclasses import asdict
from pathlib import Path

from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags
from seg_nodes.commands.shared import check_destinations, print_json
from seg_nodes.mesh.settings import TrainSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="MESH",
        help="Mesh files, or folders of them. The labels are in NAME.seg, NAME_labels.txt or NAME.ply.",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL.npz", help="The model to write."
    )
    parser.add_argument(
        "--labels", type=Path, metavar="FOLDER", help="Where the labels are, if not by the meshes."
    )
    cache = parser.add_mutually_exclusive_group()
    cache.add_argument(
        "--cache", type=Path, metavar="FOLDER", help="Keep descriptors here, not under ~/.cache."
    )
    cache.add_argument("--no-cache", action="store_true", help="Neither read nor keep descriptors.")
    parser.add_argument("--json", action="store_true", help="Print the summary as one JSON object.")
    add_flags(parser, TrainSettings)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from seg_nodes.mesh.cache import default_cache_folder
    from seg_nodes.mesh.formats.files import read_mesh
    from seg_nodes.mesh.formats.folders import find_labelled_meshes
    from seg_nodes.mesh.labels import read_labels
    from seg_nodes.mesh.segmenter import MeshSegmenter

    settings, output = from_flags(arguments, TrainSettings), arguments.output
    files = find_labelled_meshes(arguments.inputs, arguments.labels)
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a file, such as {output / 'chairs.npz'}")
    output.parent.mkdir(parents=True, exist_ok=True)  # a node's model folder need not exist yet
    for source in (path for pair in files for path in pair):
        check_destinations(source, [output], None)
    meshes, labels = [], []
    for mesh_path, labels_path in tqdm(files, desc="reading", unit="mesh"):
        meshes.append(read_mesh(mesh_path))
        labels.append(read_labels(labels_path, meshes[-1].n_faces))
    cache = None if arguments.no_cache else arguments.cache or default_cache_folder()
    segmenter = MeshSegmenter(cache=cache, progress=True, **asdict(settings)).fit(meshes, labels)
    segmenter.save(output)

    model = segmenter.model
    parts, accuracy = model.parts.tolist(), model.training["validation_accuracy"]
    on_scans = model.for_scans.training["validation_accuracy"] if model.for_scans else None
    if arguments.json:
        print_json({"model": str(output), "parts": parts, "scan_accuracy": on_scans} | model.training)
        return
    check = "one mesh is too few to validate" if accuracy is None else f"validation accuracy {accuracy:.1%}"
    check += "" if on_scans is None else f", and {on_scans:.1%} on one-view crops"
    print(f"{output}: parts {', '.join(map(str, parts))}; {check}")
