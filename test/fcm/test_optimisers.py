import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plume_common.errors import InputError
from swarm_fcm import OPTIMISERS, minimise
from swarm_fcm.optimisers.cuckoo import levy_steps
from swarm_fcm.optimisers.particle_swarm import memory_weights
from swarm_fcm.optimisers.wolf_pack import good_point_steps

TARGET = np.array([3.0, -2.0, 4.0, 1.0])
LOW, HIGH = np.full(4, -5.0), np.full(4, 5.0)
every_method = pytest.mark.parametrize("method", OPTIMISERS)


def bowl(positions):
    return np.square(positions - TARGET).sum(axis=-1)


@every_method
def test_finds_an_optimum_away_from_the_origin(method):
    found = minimise(bowl, LOW, HIGH, method, iterations=150, seed=0)
    np.testing.assert_allclose(found.best, TARGET, atol=0.05)
    assert found.cost == bowl(found.best) == found.history[-1]
    assert len(found.history) == 150
    assert (np.diff(found.history) <= 0).all()


@pytest.mark.parametrize("method", [name for name in OPTIMISERS if name != "gwo"])
def test_moving_the_problem_moves_the_answer_with_it(method):
    here = minimise(bowl, LOW, HIGH, method, iterations=8, seed=0)
    there = minimise(lambda x: bowl(x - 1000), LOW + 1000, HIGH + 1000, method, iterations=8, seed=0)
    np.testing.assert_allclose(there.best - 1000, here.best, atol=1e-6)


@every_method
def test_the_seed_decides_the_result(method):
    first, again, other = (minimise(bowl, LOW, HIGH, method, iterations=3, seed=s).cost for s in (1, 1, 2))
    assert first == again != other


@given(method=st.sampled_from(list(OPTIMISERS)), population=st.integers(2, 12), budget=st.integers(12, 300))
def test_stays_inside_the_box_and_the_budget(method, population, budget):
    low, high, seen = np.array([0, 0, 2.0, 0]), np.array([1, 1, 2.0, 9]), []

    def recorded(positions):
        seen.extend(positions.copy())
        return bowl(positions)

    found = minimise(recorded, low, high, method, population=population, max_evaluations=budget, seed=budget)
    assert budget - max(2 * population, 8) <= found.evaluations == len(seen) <= budget
    assert ((low <= seen) & (seen <= high)).all()
    assert found.cost == bowl(np.array(seen)).min()
    np.testing.assert_array_equal(found.costs, bowl(found.population))


@every_method
def test_a_good_start_is_kept_and_patience_ends_the_search(method):
    found = minimise(bowl, LOW, HIGH, method, start=TARGET, patience=4, seed=0)
    assert (found.cost, len(found.history)) == (0, 4)


@every_method
def test_nan_counts_as_the_worst_cost(method):
    found = minimise(lambda x: np.where(x[:, 0] < 0, np.nan, bowl(x)), LOW, HIGH, method, seed=0)
    assert found.cost < 0.1


def test_the_ant_lion_gains_in_thousands_of_dimensions():
    box = np.ones(5000)
    found = minimise(lambda x: np.square(x - 0.3).mean(axis=1), -box, box, "ant_lion", iterations=30, seed=0)
    assert found.cost < 0.7 * found.history[0]


def test_the_cuckoo_step_sets_how_far_nests_fly():
    start = np.zeros((50, 4))
    found = minimise(bowl, LOW, HIGH, population=50, iterations=5, start=start, step=[0.01, 0, 0, 0], seed=0)
    assert 0.005 < np.median(found.population[:, 0]) < 0.1
    assert not found.population[:, 1:].any()


def test_levy_steps_have_the_stated_tail():
    lengths = np.abs(levy_steps(np.random.default_rng(0), (400_000,), 1.5))
    assert (lengths > 5).sum() / (lengths > 20).sum() == pytest.approx(4**1.5, rel=0.1)


def test_memory_weights_are_grunwald_letnikov():
    np.testing.assert_allclose(memory_weights(0.5), [1 / 2, 1 / 8, 1 / 16, 5 / 128])


def test_the_good_point_set_uses_the_smallest_fitting_prime():
    np.testing.assert_allclose(good_point_steps(3), 2 * np.cos(2 * np.pi * np.array([1, 2, 3]) / 11))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "bees"}, "method is 'bees'; set it to one of cuckoo"),
        ({"low": HIGH + 1}, "not the corners of a box"),
        ({"high": [np.inf] * 4}, "NaN or infinity in high"),
        ({"population": 1}, "population is 1"),
        ({"max_evaluations": 5}, "max_evaluations is 5; set it to a whole number of 20 or more"),
        ({"start": [[1, 2]]}, "up to 20 rows of 4 numbers"),
        ({"step": [1, 2]}, "one for each dimension"),
        ({"objective": lambda x: x.sum()}, "return one cost a row"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        minimise(**{"objective": bowl, "low": LOW, "high": HIGH, **change})
