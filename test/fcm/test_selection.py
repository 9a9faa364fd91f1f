import math

import numpy as np
import pytest

from plume_common.errors import InputError
from swarm_fcm import PointSet, choose_count, sweep, validity


def test_indices_match_a_case_worked_by_hand():
    # The middle point is shared evenly and has half of the weight.
    found = validity(PointSet([[0.0], [1.0], [2.0]], [1, 2, 1]), [[0.0], [2.0]])
    assert found.partition_coefficient == pytest.approx(0.75)
    assert found.partition_entropy == pytest.approx(math.log(2) / 2)
    assert found.compactness == pytest.approx(0.25)
    assert found.xie_beni == pytest.approx(0.25 / 4)


@pytest.mark.parametrize("centres", [[[1.0, 1.0]], [[1.0, 1.0], [1.0, 1.0]]])
def test_xie_beni_is_worst_without_two_different_centres(blobs, centres):
    assert validity(PointSet(blobs), centres).xie_beni == math.inf


def test_the_sweep_covers_its_grid_and_shows_the_true_count(blobs):
    trials = sweep(PointSet(blobs), range(2, 7), (1.6, 2.6))
    assert [(t.n_clusters, t.m) for t in trials] == [(c, m) for c in range(2, 7) for m in (1.6, 2.6)]
    assert min(trials, key=lambda trial: trial.validity.xie_beni).n_clusters == 4


@pytest.mark.parametrize("features", [1, 3])
@pytest.mark.parametrize("count", [2, 5, 8])
def test_the_count_of_separate_clusters_is_found(count, features):
    rng = np.random.default_rng(count)
    points = 8 * rng.integers(count, size=(5000, 1)) + rng.normal(size=(5000, features))
    assert choose_count(PointSet(points)).n_clusters == count


def test_overlapping_clusters_on_a_line_are_not_sliced_further():
    points = np.repeat([[0.0], [4.0]], 300, axis=0) + np.random.default_rng(0).normal(size=(600, 1))
    assert choose_count(PointSet(points)).n_clusters == 2


def test_a_few_points_do_not_each_become_a_cluster():
    assert choose_count(PointSet([[0.0], [0.1], [0.3], [5.0], [5.2], [5.3]])).n_clusters == 2


def test_repeated_values_are_counted_once():
    assert choose_count(PointSet(np.repeat([[0.0], [1.0], [3.0]], 50, axis=0))).n_clusters == 3


def test_no_counts_is_refused(blobs):
    with pytest.raises(InputError, match="counts is empty"):
        choose_count(PointSet(blobs), [])
