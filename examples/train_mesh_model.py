"""Train two mesh models on generated shapes, so that the service has something to serve.

python examples/train_mesh_model.py [FOLDER]
"""

import argparse

import numpy as np

from plume_common.files import expand_path
from seg_nodes import MeshSegmenter
from seg_nodes.mesh.generated import bolt, stool
from seg_nodes.mesh.settings import MeshServiceSettings

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", nargs="?", default=MeshServiceSettings().model_folder)
folder = expand_path(parser.parse_args().folder)

for shape in (bolt, stool):
    meshes, labels = zip(*(shape(seed) for seed in range(8)), strict=True)
    segmenter = MeshSegmenter(views=0, progress=True).fit(meshes, labels)
    path = folder / f"example_{shape.__name__}.npz"
    segmenter.save(path)

    mesh, truth = shape(seed=100)
    print(
        f"{path}: {np.mean(segmenter.predict(mesh) == truth):.1%} of a new {shape.__name__}'s faces are right"
    )
