"""Speed of mesh segmentation. `train` needs --data, a folder of labelled meshes, and `service` ROS."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh

from seg_nodes import MeshSegmenter
from seg_nodes.mesh.formats.folders import find_labelled_meshes
from seg_nodes.mesh.generated import bolt

SIZES = (2_000, 20_000, 200_000)
ROOT = Path(__file__).parents[1]
COMMAND = Path(sys.executable).with_name("plume-segment")


def lumpy_ring(n_faces):
    """Like a scan, and nothing like a bolt: an unsure model leaves the graph cut the most to do."""
    sections = round((n_faces / 6) ** 0.5)
    ring = trimesh.creation.torus(3, 1, major_sections=3 * sections, minor_sections=sections)
    return ring.vertices + 0.3 * np.sin(2 * ring.vertices[:, [1, 2, 0]] + (1, 2, 3)), np.array(ring.faces)


def seconds(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


def report(name, job, prepare=lambda mesh: mesh):
    meshes = [("scan", lumpy_ring(size)) for size in SIZES] + [("CAD", bolt(100, sides=360)[0])]
    for kind, mesh in meshes:
        given = prepare(mesh)
        times = [seconds(job, given) for _ in range(3 if len(mesh[1]) < 1e5 else 1)]
        print(f"{name}, {kind} of {len(mesh[1]):,} faces: {np.median(times):.2f} s", flush=True)


def run(*words, **environment):
    subprocess.run([COMMAND, *words], check=True, capture_output=True, env=os.environ | environment)


def api(folder):
    report("predict", MeshSegmenter.load(folder / "bolts.npz").predict)


def command(folder):
    def label(path, *more, **environment):
        run("mesh", path, "-m", folder / "bolts.npz", "-o", folder / "out.seg", *more, **environment)

    def save(mesh):
        trimesh.Trimesh(*mesh, process=False).export(folder / "in.off")
        return folder / "in.off"

    report("plume-segment mesh", label, save)
    path = save(lumpy_ring(SIZES[1]))
    print(f"with a preview: {seconds(label, path, '--preview', folder / 'out.png'):.1f} s")
    print(f"first run after an install: {seconds(lambda: label(path, NUMBA_CACHE_DIR=folder)):.1f} s")


def service(folder):
    sys.path += [str(ROOT / "test"), str(ROOT / "examples")]
    from plume_interfaces.srv import SegmentMesh
    from ros_graph import Graph
    from segment_mesh_client import mesh_message

    with Graph(folder) as graph:
        graph.start("seg_nodes.nodes.mesh_segmenter", model_folder=str(folder))
        client = graph.probe.create_client(SegmentMesh, "segment_mesh")
        print(f"start-up: {seconds(graph.wait_for, client.service_is_ready):.1f} s")

        def call(request):
            future = client.call_async(request)
            graph.wait_for(future.done)
            assert future.result().success, future.result().message

        report("service", call, lambda mesh: SegmentMesh.Request(model="bolts", mesh=mesh_message(*mesh)))


def train(folder, data):
    meshes = [mesh for mesh, _ in find_labelled_meshes([data])][:19]
    for cache in ("empty", "full"):
        taken = seconds(run, "train", *meshes, "-o", folder / "model.npz", "--cache", folder)
        print(f"training on {len(meshes)} meshes, cache {cache}: {taken:.1f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    labelling = {job.__name__: job for job in (api, command, service)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*labelling, "train"])
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.part == "train":
            train(Path(scratch), arguments.data or parser.error("train needs --data"))
        else:
            meshes, labels = zip(*map(bolt, range(3)), strict=True)
            MeshSegmenter(iterations=0).fit(meshes, labels).save(Path(scratch, "bolts.npz"))
            labelling[arguments.part](Path(scratch))
