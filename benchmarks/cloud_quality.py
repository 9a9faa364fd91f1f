"""Quality of point-cloud segmentation. See docs/benchmarks/clouds.md for the data and the results."""

import argparse
from functools import partial
from pathlib import Path

import cloud_scenes
import cloud_shapes
import numpy as np
from pypcd4 import PointCloud
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from seg_nodes.cloud import clusters
from seg_nodes.cloud.features import shape_features
from seg_nodes.cloud.files import read_cloud
from seg_nodes.cloud.geometry import estimate_geometry, estimate_normals
from seg_nodes.cloud.local_fits import fit_quadrics
from seg_nodes.cloud.sampling import distinct_points, inverse, make_levels
from seg_nodes.cloud.segment import segment_cloud
from swarm_fcm import PointSet, random_centres

TUNED_ON = {f"PC{number}" for number in range(1, 36, 4)} | {"test0", "test63"}
NOISE_SHARES = (0, 0.001, 0.003, 0.006)


def region_growing(points, degrees):
    """The yardstick: neighbours whose normals are within an angle belong together."""
    normals, near = estimate_normals(points), KDTree(points).query(points, 10)[1]
    a, column = np.nonzero(cloud_shapes.degrees_between(normals[:, None], normals[near]) < degrees)
    edges = coo_matrix((np.ones(len(a), bool), (a, near[a, column])), (len(points), len(points)))
    return connected_components(edges, directed=False)[1]


def cad(data):
    methods = {
        "patches": lambda points: segment_cloud(points).labels,
        **{f"region growing, {angle}°": partial(region_growing, degrees=angle) for angle in (3, 6, 9, 13)},
        "clusters": lambda points: segment_cloud(points, method="clusters").labels,
    }
    paths = sorted((data / "fit4cad").glob("*.npz"))
    tuned = np.array([path.stem in TUNED_ON for path in paths])
    for share in NOISE_SHARES:
        for name, segment in methods.items():
            scores = []
            for path in paths:
                with np.load(path) as cloud:
                    points, truth = cloud_shapes.with_noise(cloud["points"], share, seed=100), cloud["labels"]
                scores.append(adjusted_rand_score(truth[truth >= 0], segment(points)[truth >= 0]))
            scores = np.array(scores)
            print(
                f"noise {share:.1%}, {name}: set aside {scores[~tuned].mean():.3f}, tuned on "
                f"{scores[tuned].mean():.3f}, worst {scores.min():.2f} ({paths[scores.argmin()].stem})"
            )


def scans(data):
    for path in sorted((data / "depth_scans").glob("*.pcd")):
        labels = segment_cloud(read_cloud(path)).labels.ravel()
        objects = PointCloud.from_path(path).pc_data["label"][labels >= 0] // 10  # 0 is the table
        counts = np.zeros((labels.max() + 1, objects.max() + 1))
        np.add.at(counts, (labels[labels >= 0], objects), 1)
        table = counts[:, 0]
        overlap = (table / (counts.sum(axis=1) + table.sum() - table)).max()
        print(
            f"{path.stem} ({'tuned on' if path.stem in TUNED_ON else 'set aside'}): table IoU {overlap:.3f}, "
            f"in another object's patch {1 - counts.max(axis=1).sum() / counts.sum():.2%}, "
            f"{len(counts)} patches"
        )


def rooms(data):
    for path in sorted((data / "room_frames").glob("*.pcd")):
        labels = segment_cloud(read_cloud(path)).labels
        shares = np.bincount(labels[labels >= 0]) / np.count_nonzero(labels >= 0)
        print(f"{path.stem}: {len(shares)} patches, the largest with {shares[0]:.0%} of the points")


def lidar(_, seeds=range(200, 210)):
    for scene, surfaces in ((cloud_scenes.yard, 1), (cloud_scenes.hall, 6), (cloud_scenes.fences, 11)):
        for rings, columns in ((16, 1800), (32, 1024), (64, 1024)):
            ground, pieces, astray, shared = [], [], [], []
            for seed in seeds:
                points, truth = cloud_scenes.lidar(scene(seed), rings, columns, seed=seed)
                points, truth = cloud_scenes.moved(points, truth, seed, voxel_m=0.05 * (seed % 2))
                labels = segment_cloud(points).labels
                counts = np.zeros((labels.max() + 1, max(truth.max() + 1, surfaces)))
                np.add.at(counts, (labels, truth), 1)
                sizes = counts.sum(axis=0)
                ground.append(cloud_scenes.overlaps(truth, labels)[0])
                covered = np.sort(counts, axis=0)[::-1].cumsum(axis=0)
                pieces.extend((1 + (covered < 0.9 * sizes).sum(axis=0))[1:surfaces][sizes[1:surfaces] > 0])
                astray.append(1 - counts.max(axis=1).sum() / len(labels))
                hosts = counts.argmax(axis=1)[counts.argmax(axis=0)]
                shared.extend((hosts != np.arange(len(sizes)))[sizes > 0])
            print(
                f"{scene.__name__}, {rings} rings: ground {np.mean(ground):.3f}, worst {min(ground):.3f}; "
                f"walls that 1, 2, ... patches cover to 90 %: {np.bincount(np.array(pieces, int))[1:]}; in "
                f"another's patch: {np.mean(astray):.1%} of points, {sum(shared)} of {len(shared)} things"
            )


def geometry(_):
    for name, (points, normals, k1, k2) in cloud_shapes.known_surfaces(10_000, seed=100).items():
        found = estimate_geometry(points)
        errors = {
            "plane normal (°)": cloud_shapes.degrees_between(estimate_normals(points), normals),
            "quadric normal (°)": cloud_shapes.degrees_between(found.normals, normals),
            "curvature (% of k1)": 100 * np.maximum(abs(found.k1 - k1), abs(found.k2 - k2)) / k1,
        }
        for (key, error), target in zip(errors.items(), (2, 2, 5), strict=True):
            within = np.mean(error <= target)
            print(f"{name}, {key}: mean {error.mean():.2f}, worst {error.max():.2f}, {within:.2%} on target")


def seeding(data, count=8, seeds=range(100, 130)):
    def from_leader(features, seed, method):
        rng = np.random.default_rng(seed)
        return features.fit(clusters.hunt(features.thinned(2048, rng), count, rng, method, 100)[0])

    def from_pack(features, seed, method):
        return clusters.fit_clusters(features, count, seed, method)

    methods = {
        "ours": partial(from_pack, method="improved_wolf_pack"),
        "basic pack, every wolf": partial(from_pack, method="wolf_pack"),
        "improved pack, leader": partial(from_leader, method="improved_wolf_pack"),
        "basic pack, leader": partial(from_leader, method="wolf_pack"),
        "plain FCM": lambda features, seed: features.fit(random_centres(features, count, seed)),
    }
    clouds = {path.stem: read_cloud(path) for path in sorted((data / "modelnet40").glob("*.txt"))}
    for name, points in (clouds | {"flange": cloud_shapes.flange(140_000, seed=100)[0]}).items():
        level = make_levels(distinct_points(points).points)[-1]
        fits = fit_quadrics(level.points, level.neighbours)
        features = PointSet(shape_features(level.points, fits, inverse(level.ranks), 1.0))
        runs = {method: [run(features, seed) for seed in seeds] for method, run in methods.items()}
        costs = {method: features.objective([fit.centres for fit in runs[method]]) for method in methods}
        best = min(values.min() for values in costs.values())
        for method, values in costs.items():
            print(
                f"{name}, {method}: {np.sum(values <= 1.001 * best)} of {len(values)}, mean J "
                f"+{values.mean() / best - 1:.2%}, "
                f"{np.mean([fit.iterations for fit in runs[method]]):.0f} iterations"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cad, scans, rooms, lidar, geometry, seeding)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--data", type=Path, default=Path(), help="Holds fit4cad, depth_scans, room_frames and modelnet40."
    )
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data)
