import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from seg_nodes.cloud.geometry import estimate_geometry, estimate_normals
from seg_nodes.cloud.neighbours import nearest_neighbours

LAYOUTS = {
    "even": lambda rng, n: rng.random((n, 3)),
    "grid": lambda rng, n: np.unique(rng.integers(0, 9, (n, 3)), axis=0).astype(float),
    "far strays": lambda rng, n: rng.standard_cauchy((n, 3)),
    "tied": lambda rng, n: np.vstack([[0, 0, 0], [(np.cos(a), np.sin(a), 0) for a in rng.random(n) * 6]]),
}


@given(st.sampled_from(sorted(LAYOUTS)), st.integers(1, 900), st.integers(1, 30), st.integers(0, 99))
def test_neighbours_are_those_of_a_reference_tree(layout, size, count, seed):
    points = LAYOUTS[layout](np.random.default_rng(seed), size)
    order, neighbours = nearest_neighbours(points, count)
    points = points[order]
    expected = KDTree(points).query(points, list(range(1, min(count, len(points)) + 1)))[0]
    found = np.linalg.norm(points[neighbours] - points[:, None], axis=2)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    assert all(len(set(row)) == len(row) for row in neighbours.tolist())


@pytest.mark.parametrize("name", ["sphere", "cylinder", "saddle"])
def test_normals_and_curvatures_match_the_closed_form(shapes, name):
    points, normals, k1, k2 = shapes.known_surfaces(8000)[name]
    found = estimate_geometry(points)
    assert shapes.degrees_between(estimate_normals(points), normals).mean() < 2
    assert shapes.degrees_between(found.normals, normals).max() < 2
    assert np.quantile(np.abs([found.k1 - k1, found.k2 - k2]) / k1, 0.99) < 0.05


def test_a_sphere_has_outward_normals_and_curvatures_in_the_callers_units(shapes):
    points, normals, *_ = shapes.known_surfaces(4000)["sphere"]
    found = estimate_geometry(1000 * points + 5e6)
    assert np.sum(found.normals * normals, axis=1).min() > 0.99
    assert np.median(found.mean) == pytest.approx(1 / 2000, rel=0.03)
    assert np.median(found.gaussian) == pytest.approx(1 / 2000**2, rel=0.05)


def test_the_neighbourhood_shrinks_beside_an_edge():
    x, y = np.mgrid[-20:21, 0:30].reshape(2, -1)
    normals = estimate_normals(np.column_stack([np.minimum(x, 0), y, np.maximum(x, 0)]))
    assert np.abs(normals[(x == -2) & (y > 2) & (y < 27), 2]).min() > 0.9999


def test_invalid_points_get_nan_and_an_organised_cloud_keeps_its_shape():
    points = np.dstack([*np.mgrid[:20, :30], np.zeros((20, 30))])
    points[3, 4, 1] = np.inf
    normals = estimate_normals(points)
    assert np.argwhere(np.isnan(normals[..., 0])).tolist() == [[3, 4]]
    assert np.nanmin(np.abs(normals[..., 2])) == pytest.approx(1)
