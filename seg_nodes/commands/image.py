"""Split a grey, colour or depth image, or a volume, into clusters."""

import argparse
from dataclasses import asdict

from plume_common.settings import add_flags, from_flags
from seg_nodes.commands.shared import add_file_flags, check_destinations, print_json, steps
from seg_nodes.image.settings import ImageSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_flags(parser, "A PNG, JPEG, TIFF, BMP, PGM or .npy file.", "The labels, as .png, .tif or .npy.")
    add_flags(parser, ImageSettings)


def run(arguments: argparse.Namespace) -> None:
    from seg_nodes.image import files

    settings = from_flags(arguments, ImageSettings)
    check_destinations(arguments.input, [arguments.output], arguments.preview)
    with steps() as progress:
        image = files.read_image(arguments.input)
        files.check_output_name(arguments.output, image.shape)

        from seg_nodes.image.segment import segment_image  # slow to load, so bad files are refused first

        result = segment_image(image, progress=progress, **asdict(settings))
        progress("writing")
        files.write_labels(arguments.output, result.labels)
        if arguments.preview:
            files.write_preview(arguments.preview, image, result.labels)

    if arguments.json:
        summary = {
            "method": result.method,
            "n_clusters": result.n_clusters,
            "centers": result.centers.tolist(),
        }
        print_json(summary | asdict(result.quality))
    else:
        print(f"{arguments.output}: {result.summary}, uniformity {result.quality.uniformity:.4f}")
