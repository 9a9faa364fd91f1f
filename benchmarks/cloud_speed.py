"""Speed of point-cloud segmentation, on a generated part. `normals` needs open3d, and `service` ROS."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cloud_shapes
import numpy as np

from seg_nodes.cloud.files import write_cloud
from seg_nodes.cloud.geometry import estimate_normals
from seg_nodes.cloud.neighbours import nearest_neighbours
from seg_nodes.cloud.segment import segment_cloud, warm_up

SIZES = (10_000, 150_000, 1_500_000)
ROOT = Path(__file__).parents[1]


def part(count, noise=0.0):
    return cloud_shapes.with_noise(cloud_shapes.flange(count, seed=100)[0], noise).astype(np.float32)


def seconds(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


def report(name, job, prepare):
    for count in SIZES:
        for noise in (0, 0.001):
            given = prepare(part(count, noise))
            runs, before = 3 if count < 1e6 else 1, sum(os.times()[:4])
            elapsed = np.median([seconds(job, given) for _ in range(runs)])
            busy = (sum(os.times()[:4]) - before) / runs  # a running node's share is not in this
            print(
                f"{name}, {count:,} points, noise {noise:.1%}: {elapsed:.2f} s, CPU {busy:.2f} s", flush=True
            )


def normals():
    import open3d

    def theirs(points):
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
        cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))

    shuffled = part(150_000, noise=0.001).astype(float)
    # Open3D is far quicker when points that are close in space are close in memory, as in a scan.
    for order, points in {"shuffled": shuffled, "sorted": shuffled[nearest_neighbours(shuffled)[0]]}.items():
        times = [[seconds(job, points) for job in (estimate_normals, theirs)] for _ in range(7)]
        ours, peer = np.median(times, axis=0)
        print(f"{order}: ours {ours:.3f} s, Open3D {open3d.__version__} {peer:.3f} s, {peer / ours:.1f}x")


def api():
    warm_up()
    report("segment_cloud", segment_cloud, lambda points: points)


def saved(folder, points):
    write_cloud(Path(folder, "in.pcd"), points, np.zeros(len(points), int))
    return Path(folder, "in.pcd")


def run_command(path, environment=None):
    program = Path(sys.executable).with_name("plume-segment")
    line = [program, "cloud", path, "-o", path.with_name("out.ply")]
    subprocess.run(line, check=True, capture_output=True, env=environment)


def command():
    with tempfile.TemporaryDirectory() as folder:
        report("plume-segment cloud", run_command, partial(saved, folder))


def cold():
    with tempfile.TemporaryDirectory() as folder:
        taken = seconds(run_command, saved(folder, part(SIZES[0])), os.environ | {"NUMBA_CACHE_DIR": folder})
        print(f"first run after an install: {taken:.0f} s, CPU {sum(os.times()[2:4]):.0f} s")


def service():
    sys.path += [str(ROOT / "test"), str(ROOT / "examples")]
    from plume_interfaces.srv import SegmentCloud
    from ros_graph import Graph
    from segment_cloud_client import cloud_message

    with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
        node = graph.start("seg_nodes.nodes.cloud_segmenter")
        client = graph.probe.create_client(SegmentCloud, "segment_cloud")
        print(f"start-up: {seconds(graph.wait_for, client.service_is_ready):.1f} s")

        def call(points):
            future = client.call_async(SegmentCloud.Request(cloud=cloud_message(points)))
            graph.wait_for(future.done)
            assert future.result().success, future.result().message

        report("service", call, lambda points: points)
        peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[1]
        print(f"peak memory of the node: {int(peak_kb) / 1e6:.2f} GB")


if __name__ == "__main__":
    parts = {job.__name__: job for job in (normals, api, command, cold, service)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
