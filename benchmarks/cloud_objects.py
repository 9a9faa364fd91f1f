"""Quality and CPU time of `segment_objects`. See docs/benchmarks/clouds.md. `open3d` needs that package."""

import argparse
import time
from pathlib import Path

import cloud_scenes
import numpy as np
from pypcd4 import PointCloud
from scipy.spatial import KDTree

from seg_nodes import segment_objects
from seg_nodes.cloud.files import read_cloud

TUNED_ON = {f"test{number}" for number in (0, 17, 21, 25, 29, 35, 41, 51, 55, 61, 63)}
LEAST_OVERLAP = 0.75


def scenes(data):
    """Each one's name, points and true labels, of which 0 is the table."""
    for path in sorted((data / "depth_scans").glob("*.pcd")):
        points, labels = read_cloud(path), PointCloud.from_path(path).pc_data["label"].astype(int) // 10
        yield (
            path.stem,
            points,
            np.where(np.isnan(points).any(axis=-1), -1, labels.reshape(points.shape[:-1])),
        )


def object_overlaps(truth, labels):
    return cloud_scenes.overlaps(truth, labels)[np.unique(truth[truth > 0])]


def report(name, overlaps):
    found = np.array(overlaps) >= LEAST_OVERLAP
    print(f"{name}: {found.sum()} of {len(found)} ({found.mean():.1%}), mean IoU {np.mean(overlaps):.3f}")


def scans(data):
    overlaps = {}
    for name, points, truth in scenes(data):
        rows = np.random.default_rng(0).permutation(np.count_nonzero(truth >= 0))
        shuffled = points[truth >= 0][rows], truth[truth >= 0][rows]
        moved = shuffled[0] @ cloud_scenes.camera_axes(0.7) + (2, 1, 1.3), shuffled[1]
        for form, (cloud, labels) in {
            "moved and shuffled": moved,
            "shuffled": shuffled,
            "as given": (points, truth),
        }.items():
            result = segment_objects(cloud)
            scores = object_overlaps(labels, result.labels)
            overlaps.setdefault(f"{'tuned on' if name in TUNED_ON else 'set aside'}, {form}", []).extend(
                scores
            )
        table = cloud_scenes.overlaps(truth, result.labels)[0]
        print(f"{name}: {result.summary}; table {table:.3f}, objects {scores.round(2)}")
    for name, scores in sorted(overlaps.items()):
        report(name, scores)


def rooms(_, seeds=range(2000, 2060), voxels_m=()):
    overlaps, marked, spurious = [], [], 0
    for seed in seeds:
        height_m, pitch, jitter = np.random.default_rng(seed).uniform((0.3, -0.05, 0), (0.6, 0.15, 0.5))
        points, truth = cloud_scenes.kinect(cloud_scenes.room(seed), height_m, pitch, seed, jitter=jitter)
        if voxels_m:
            level = points @ cloud_scenes.camera_axes(pitch)
            points, truth = cloud_scenes.moved(level, truth, seed, voxels_m[seed % len(voxels_m)])
        result = segment_objects(points)
        scores = cloud_scenes.overlaps(truth, result.labels)
        for solid in np.flatnonzero(np.bincount(truth[truth >= 0]) >= 100):
            kind = result.objects[np.bincount(result.labels[truth == solid]).argmax()].kind
            if solid < 3:
                marked.append(kind == ("wall" if solid else "floor"))
            else:
                overlaps.append(scores[solid] * (kind == "object"))
        things = [found.label for found in result.objects if found.kind == "object"]
        spurious += sum(np.median(truth[result.labels == label]) < 3 for label in things)
    report(f"{len(seeds)} rooms", overlaps)
    print(
        f"floors and walls marked: {sum(marked)} of {len(marked)}; pieces of them called objects: {spurious}"
    )


def moved_rooms(data, seeds=range(3000, 3040)):
    rooms(data, seeds, voxels_m=(0, 0.01, 0.02, 0.03, 0.05))


def open3d(data):
    import open3d as o3d

    def theirs(points, voxel_m):
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
        cloud = cloud.voxel_down_sample(voxel_m)
        rest = np.delete(np.arange(len(cloud.points)), cloud.segment_plane(0.01, 3, 1000)[1])
        labels = np.zeros(len(cloud.points), int)
        labels[rest] = np.array(cloud.select_by_index(rest).cluster_dbscan(0.012, 10)) + 2
        return np.asarray(cloud.points), labels

    def cpu_s(job, *arguments):
        began = time.process_time()
        job(*arguments)
        return time.process_time() - began

    voxels_m, times, overlaps = (0.003, 0.005), [], {}
    for _, points, truth in scenes(data):
        valid = points[truth >= 0].astype(float)
        for voxel_m in voxels_m:
            kept, labels = theirs(valid, voxel_m)
            labels = labels[KDTree(kept).query(valid)[1]]
            overlaps.setdefault(voxel_m, []).extend(object_overlaps(truth[truth >= 0], labels))
        runs = [
            [cpu_s(segment_objects, points), *(cpu_s(theirs, valid, v) for v in voxels_m)] for _ in range(3)
        ]
        times.append(np.median(runs, axis=0))
    ours, *others = np.mean(times, axis=0)
    print(f"segment_objects: {1000 * ours:.0f} ms a frame, at worst {1000 * np.max(times, axis=0)[0]:.0f}")
    for voxel_m, taken in zip(voxels_m, others, strict=True):
        report(f"Open3D {o3d.__version__}, voxels of {voxel_m} m, {1000 * taken:.0f} ms", overlaps[voxel_m])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scans, rooms, moved_rooms, open3d)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, default=Path(), help="Holds depth_scans.")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data)
