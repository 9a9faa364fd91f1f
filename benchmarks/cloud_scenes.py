"""Generated rooms, as a depth camera or a lidar sees them. In a room, z is up and the floor is at 0."""

import numpy as np
from scipy.spatial.transform import Rotation

FOCAL_PX = 525.0
NEARNESS_STEP_PER_M = 0.00285  # a Kinect's: its depth steps by 2.6 cm at 3 m


def plane(normal, offset):
    """A solid is a function from a place and some rays to how far along each it is met."""
    return lambda start, rays: (offset - start @ normal) / (rays @ np.array(normal, float))


def box(x, y, size, turn=0.0, z=0.0):
    axes, half = Rotation.from_euler("z", turn).as_matrix(), np.array(size) / 2

    def meet(start, rays):
        start, rays = (start - (x, y, z + half[2])) @ axes, np.moveaxis(rays @ axes, -1, 0)
        middle, reach = -start[:, None, None] / rays, half[:, None, None] / np.abs(rays)
        enter, leave = (middle - reach).max(axis=0), (middle + reach).min(axis=0)
        return np.where(enter < leave, enter, np.nan)

    return meet


def drum(x, y, radius, height, z=0.0, is_open=False):
    def meet(start, rays):
        start = start - (x, y, z)
        a, b = np.square(rays[..., :2]).sum(axis=-1), rays[..., :2] @ start[:2]
        root = np.sqrt(b * b - a * (start[:2] @ start[:2] - radius**2))
        sides = np.array([-b - root, -b + root]) / a
        lid = ((0.05 if is_open else 1) * height - start[2]) / rays[..., 2]
        lid[~((sides[0] < lid) & (lid < sides[1]))] = np.nan
        sides[np.abs(start[2] + sides * rays[..., 2] - height / 2) > height / 2] = np.nan
        return np.fmin.reduce([*sides, lid])

    return meet


def cast(solids, start, rays):
    """How far along each ray the first solid lies, and its number."""
    with np.errstate(all="ignore"):
        lengths = np.array([solid(np.array(start, float), rays) for solid in solids])
    lengths[~(lengths > 0)] = np.inf
    return lengths.min(axis=0), lengths.argmin(axis=0)


def camera_axes(pitch):
    """Rows: right, down and forward of a camera that looks along x, and down by `pitch`."""
    return np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]) @ Rotation.from_euler("y", pitch).as_matrix().T


def kinect(solids, height_m=0.4, pitch=0.0, seed=0, shrink=1, jitter=0.3):
    """Points in the optical frame, NaN beyond 0.5 to 6 m, and each pixel's solid. `jitter` is in steps."""
    rows, columns = np.mgrid[: 480 // shrink, : 640 // shrink]
    across, down = ((index - index.mean()) * shrink / FOCAL_PX for index in (columns, rows))
    rays = np.dstack([across, down, np.ones(rows.shape)])
    depth_m, truth = cast(solids, (0, 0, height_m), rays @ camera_axes(pitch))
    seen = (depth_m > 0.5) & (depth_m < 6)
    steps = 1 / (depth_m * NEARNESS_STEP_PER_M) + np.random.default_rng(seed).normal(0, jitter, rows.shape)
    depth_m = np.round(1 / (np.where(seen, np.round(steps), np.nan) * NEARNESS_STEP_PER_M), 3)
    return (rays * depth_m[..., None]).astype(np.float32), np.where(seen, truth, -1)


def lidar(solids, rings=32, columns=1024, height_m=0.8, noise_m=0.01, seed=0):
    azimuth, elevation = np.meshgrid(
        np.linspace(0.001, 2 * np.pi, columns), np.radians(np.linspace(-25, 15, rings))
    )
    rays = np.dstack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)[..., None]
    range_m, truth = cast(solids, (0, 0, height_m), rays)
    range_m += np.random.default_rng(seed).normal(0, noise_m, truth.shape)
    return rays * np.where(range_m < 50, range_m, np.nan)[..., None], np.where(range_m < 50, truth, -1)


def room(seed, count=4):
    """A floor, two walls, then boxes and drums of 0.1 to 1 m at 1 to 4 m. The first touches the far wall."""
    rng = np.random.default_rng(seed)
    far_m, turn = rng.uniform(3, 4.3), rng.uniform(-0.4, 0.4)
    ahead, left = np.array([np.cos(turn), np.sin(turn), 0]), np.array([-np.sin(turn), np.cos(turn), 0])
    solids = [plane((0, 0, 1), 0), plane(ahead, far_m), plane(-np.sign(turn) * left, 2.0)]
    taken = []
    for _ in range(200):
        size, bearing = np.exp(rng.uniform(np.log(0.1), 0, 3)), rng.uniform(-0.45, 0.45)
        radius, heading = np.hypot(*size[:2]) / 2, np.array([np.cos(bearing), np.sin(bearing), 0])
        range_m = rng.uniform(1, 4) if taken else (far_m - size[0] / 2) / (heading @ ahead)
        place = range_m * heading
        is_inside = (not taken or place @ ahead + radius < far_m) and abs(place @ left) + radius < 2
        is_clear = all(np.linalg.norm(place - other) > radius + reach for other, reach in taken)
        if is_inside and is_clear and range_m - radius > 0.9 and len(taken) < count:
            if taken and rng.random() < 0.4:
                solids.append(drum(*place[:2], size[0] / 2, size[2]))
            else:
                solids.append(box(*place[:2], size, rng.uniform(0, 3) if taken else turn))
            taken.append((place, radius))
    return solids


def table_top(seed):
    """Stacks of boxes, cans and mugs, close together, for a camera 0.55 m up that looks down by 0.75 rad."""
    rng, solids = np.random.default_rng(seed), [plane((0, 0, 1), 0)]
    for x, y in [(0.48, -0.11), (0.48, 0.11), (0.72, -0.22), (0.72, 0), (0.72, 0.22)]:
        z = 0.0
        for width in (0.18, 0.13, 0.09)[: rng.integers(1, 4)]:
            place, height = rng.normal((x, y), 0.012), np.exp(rng.uniform(np.log(0.02), np.log(0.14)))
            if width < 0.15 and rng.random() < 0.4:
                solids.append(drum(*place, 0.04, 0.1, z, is_open=rng.random() < 0.5))
                break
            solids.append(box(*place, (width, rng.uniform(0.6, 1) * width, height), rng.uniform(0, 3), z))
            z += height
    return solids


def yard(seed):
    """Open ground with crates and posts, out to 25 m."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(3, 25, (60, 1)) * Rotation.from_euler("z", rng.uniform(0, 7, (60, 1))).apply(
        (1, 0, 0)
    )
    crates = [box(x, y, rng.uniform(0.4, 3, 3), rng.uniform(0, 3)) for x, y, _ in places[:20]]
    posts = [drum(x, y, rng.uniform(0.04, 0.3), rng.uniform(1, 4)) for x, y, _ in places[20:]]
    return [plane((0, 0, 1), 0), *crates, *posts]


def hall(seed):
    """A floor, a ceiling and four walls, 3 to 12 m away, round a few crates and posts."""
    rng = np.random.default_rng(seed)
    walls = [plane(normal, rng.uniform(3, 12)) for normal in (*np.eye(3)[:2], *-np.eye(3)[:2])]
    return [plane((0, 0, 1), 0), plane((0, 0, 1), rng.uniform(2.5, 4)), *walls, *yard(seed)[1::3]]


def fences(seed):
    """Open ground, and two rows of five walls that stand in one plane, 1 m apart."""
    rows_m = np.random.default_rng(seed).uniform((4, -20), (10, -10))
    return [plane((0, 0, 1), 0), *(box(x, y, (0.1, 3, 2.5)) for x in rows_m for y in range(-8, 9, 4))]


def moved(points, truth, seed, voxel_m=0.0):
    """The valid points, turned about z and shifted as by TF, then shuffled or averaged by a voxel filter."""
    rng = np.random.default_rng(seed)
    points = Rotation.from_euler("z", rng.uniform(0, 7)).apply(points[truth >= 0]) + rng.uniform(-8, 8, 3)
    keys = (
        np.floor(points / voxel_m).astype(int) @ (1, 10**5, 10**10)
        if voxel_m
        else rng.permutation(len(points))
    )
    _, first, voxels, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(voxels, axis) / counts for axis in points.T]), truth[truth >= 0][
        first
    ]


def overlaps(truth, labels):
    """For each true label, the best intersection over union of a found one. Negative labels are left out."""
    both = (truth >= 0) & (labels >= 0)
    counts = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(counts, (truth[both], labels[both]), 1)
    sizes = np.bincount(truth[truth >= 0])[:, None]
    return (counts / np.maximum(sizes + counts.sum(axis=0) - counts, 1)).max(axis=1)
