import numpy as np
import pytest

from plume_common.errors import InputError
from swarm_fcm import SEEDINGS, PointSet, best_fit, density_centres, random_centres, seed_centres


@pytest.mark.parametrize("init", SEEDINGS)
def test_every_seeding_leads_to_the_clusters(blobs, corner_error, init):
    assert corner_error(best_fit(PointSet(blobs), 4, init=init, seed=0, n_init=2).centres) < 0.2


@pytest.mark.parametrize("init", SEEDINGS[:4])
def test_points_of_no_weight_are_never_seeds(blobs, init):
    data = PointSet(np.r_[blobs, blobs + 100], np.repeat([1, 0], 600))
    assert seed_centres(data, 6, init, seed=0).max() < 20


@pytest.mark.parametrize("init", SEEDINGS[:3])
def test_seeds_differ_as_far_as_the_points_do(init):
    data = PointSet(np.repeat([[0.0], [1.0], [5.0]], [200, 2, 1], axis=0))
    assert set(seed_centres(data, 3, init, seed=0).ravel()) == {0, 1, 5}
    assert set(seed_centres(data, 5, init, seed=0).ravel()) == {0, 1, 5}


def test_the_seed_decides_the_draw(blobs):
    first, again, other = (random_centres(PointSet(blobs), 4, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_density_seeding_follows_the_subtractive_formula(blobs):
    weights = np.random.default_rng(1).random(600)
    squared = np.square(blobs[:, None] - blobs).sum(axis=2)
    density, rows = np.exp(-squared / (2.0 / 2) ** 2) @ weights, []
    for _ in range(5):
        rows.append(density.argmax())
        density = density - density[rows[-1]] * np.exp(-squared[rows[-1]] / (3.0 / 2) ** 2)
    np.testing.assert_array_equal(density_centres(PointSet(blobs, weights), 5, ra=2.0, rb=3.0), blobs[rows])


def test_a_large_m_does_not_leave_centres_on_their_seeds(blobs, corner_error):
    assert corner_error(best_fit(PointSet(blobs), 4, m=12.0, seed=0).centres) < 0.3


def test_an_unknown_seeding_lists_the_known_ones(blobs):
    with pytest.raises(InputError, match="init is 'kmeans'; set it to one of random, k-means"):
        seed_centres(PointSet(blobs), 2, "kmeans")
