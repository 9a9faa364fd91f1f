import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skfuzzy import cmeans

from plume_common.errors import InputError
from swarm_fcm import PointSet, fuzzy_cmeans, threads


def textbook_step(points, weights, centres, m):
    """Memberships, J and the next centres."""
    squared = np.square(points[:, None] - centres).sum(axis=2)
    memberships = (squared.min(axis=1, keepdims=True) / squared) ** (1 / (m - 1))
    memberships /= memberships.sum(axis=1, keepdims=True)
    pull = memberships**m * weights[:, None]
    return memberships, (pull * squared).sum(), pull.T @ points / pull.sum(axis=0)[:, None]


@given(
    count=st.integers(1, 700),
    features=st.integers(1, 9),
    clusters=st.integers(1, 6),
    m=st.just(2.0) | st.floats(1.3, 30),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_one_step_is_the_textbook_step(count, features, clusters, m, dtype):
    rng = np.random.default_rng(count)
    points, weights = rng.normal(size=(count, features)).astype(dtype), rng.random(count)
    centres = rng.normal(size=(clusters, features))
    memberships, objective, moved = textbook_step(points, weights, centres, m)
    data, error = PointSet(points, weights), 1e-3 if dtype is np.float32 else 1e-10
    np.testing.assert_allclose(data.memberships(centres, m), memberships, atol=error)
    np.testing.assert_allclose(data.objective(centres, m), objective, rtol=error)
    np.testing.assert_allclose(data.fit(centres, m, max_iter=1).centres, moved, atol=error)
    np.testing.assert_array_equal(data.labels(centres), memberships.argmax(axis=1))
    assert data.fit(centres, m).centres.dtype == data.memberships(centres, m).dtype == dtype


@pytest.mark.parametrize("m", [1.5, 2.0, 2.6])
def test_agrees_with_scikit_fuzzy_from_the_same_start(blobs, m):
    data, start = PointSet(blobs), blobs[:4] + 0.1
    centres, memberships, *_ = cmeans(blobs.T, 4, m, 0, 20, init=data.memberships(start, m).T)
    fit = data.fit(start, m, max_iter=20, tol=0)
    assert fit.iterations == 20
    np.testing.assert_allclose(fit.centres, centres, atol=1e-8)
    np.testing.assert_allclose(data.memberships(fit.centres, m), memberships.T, atol=1e-8)


def test_a_population_costs_what_its_members_do(blobs):
    data, population = PointSet(blobs), blobs[:60].reshape(20, 3, 2)
    np.testing.assert_allclose(data.objective(population), [data.objective(one) for one in population])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("m", [1.0001, 2.0, 2.6, 500.0])
def test_a_point_on_a_centre_belongs_to_it(dtype, m):
    points = np.array([[0, 5], [0, 5], [1, 5], [3, 5]], dtype)
    data = PointSet(points)
    np.testing.assert_allclose(data.memberships(points[1:], m), np.eye(3)[[0, 0, 1, 2]], atol=1e-12)
    np.testing.assert_allclose(data.fit(points[1:], m).centres, points[1:], atol=1e-6)


@pytest.mark.parametrize("m", [2.0, 3.0])
def test_identical_points_are_shared_evenly(m):
    data = PointSet(np.full((9, 2), 7.0))
    fit = data.fit(data.points[:2], m)
    assert (fit.centres == 7).all()
    assert fit.iterations == 1
    np.testing.assert_allclose(data.memberships(fit.centres, m), 0.5)


def test_a_very_large_m_still_moves_the_centres(blobs):
    start = blobs[::150] + 0.5
    fit = fuzzy_cmeans(blobs.astype(np.float32), start, m=400.0, max_iter=1)
    np.testing.assert_allclose(fit.centres, textbook_step(blobs, np.ones(600), start, 400.0)[2], atol=0.01)


@pytest.mark.parametrize(("unit", "origin"), [(1e-18, 0), (1e15, 0), (1, 1e5)])
def test_units_and_origin_do_not_matter_in_float32(blobs, unit, origin):
    expected = fuzzy_cmeans(blobs, blobs[::150])
    points = (blobs * unit + origin).astype(np.float32)
    fit = fuzzy_cmeans(points, points[::150])
    np.testing.assert_allclose((fit.centres - origin) / unit, expected.centres, atol=0.01)
    assert fit.objective / unit**2 == pytest.approx(expected.objective, rel=1e-3)


def test_the_result_is_the_same_on_any_number_of_threads(monkeypatch):
    points = np.random.default_rng(0).normal(size=(100_000, 5))
    fits = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        fits.append(fuzzy_cmeans(points, points[:8] + 0.1, max_iter=1).centres)
    np.testing.assert_array_equal(*fits)
    expected = textbook_step(points, np.ones(len(points)), points[:8] + 0.1, 2.0)[2]
    np.testing.assert_allclose(fits[0], expected, atol=1e-12)


def test_fitting_holds_no_matrix_of_points_by_clusters():
    data = PointSet(np.random.default_rng(0).normal(size=(50_000, 2)))
    data.fit(data.points[:2], max_iter=1)
    tracemalloc.start()
    data.fit(data.points[:40], max_iter=2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 50_000 * 40 * 8 / 20


def test_thinning_keeps_the_weight_and_the_mean(blobs):
    data = PointSet(blobs, np.arange(600))
    thin = data.thinned(100)
    assert len(thin) <= 100
    assert thin.weights.sum() == pytest.approx(data.weights.sum())
    np.testing.assert_allclose(thin.mean, np.average(blobs, axis=0, weights=data.weights), atol=0.3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [[0, np.nan]]}, "NaN or infinity in points"),
        ({"points": [1, 2]}, r"points have shape \(2,\)"),
        ({"points": np.empty((0, 2))}, "pass one or more rows"),
        ({"points": [["a", "b"]]}, "points cannot be read as numbers"),
        ({"points": np.float32([[0, 0], [0, -3e38]])}, "remove fill values"),
        ({"centres": [[0, 0, 0]]}, "rows of 2 features"),
        ({"weights": [1]}, "one for each of the 2 points"),
        ({"weights": [0, 0]}, "negative or all zero"),
        ({"weights": [-1, 2]}, "negative or all zero"),
        ({"m": 1}, "m is 1; set it to a number above 1"),
        ({"max_iter": 0}, "max_iter is 0"),
        ({"tol": -1}, "tol is -1"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        fuzzy_cmeans(**{"points": [[0, 0], [1, 1]], "centres": [[0, 0]], **change})
