"""Floor plans, mapping and walking, against slow and plain references."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FREE, OCCUPIED, UNKNOWN, FloorPlan
from plume_locator.core.mapping import LidarScan, SeenMap, with_loose_things
from plume_locator.core.site import Site
from plume_locator.core.walking import path_to, walk

BEARINGS_RAD = np.linspace(-np.pi, np.pi, 720, endpoint=False)


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def plan(rng):
    cells = rng.choice([FREE, OCCUPIED, UNKNOWN], rng.integers(5, 15, 2), p=[0.6, 0.1, 0.3])
    return FloorPlan.checked(cells, rng.uniform(0.02, 0.3), rng.uniform(-5, 5, 2))


def centres_m(plan, state):
    return plan.origin_m + plan.resolution_m * (np.argwhere(plan.cells == state)[:, ::-1] + 0.5)


def states_at(plan, places_m):
    return plan.cells[tuple(((places_m - plan.origin_m) / plan.resolution_m).astype(int).T[::-1])]


def test_shares_are_overlapping_areas(plan, rng):
    low_m, cell_m = plan.origin_m + rng.uniform(-0.3, 0.3, 2), plan.resolution_m * rng.uniform(0.3, 4)
    shares, half_m = plan.shares(low_m, cell_m, (6, 4)), plan.resolution_m / 2

    def share(state, corner_m):
        at_m = centres_m(plan, state)
        sides_m = np.minimum(at_m + half_m, corner_m + cell_m) - np.maximum(at_m - half_m, corner_m)
        return sides_m.clip(min=0).prod(axis=1).sum() / cell_m**2

    for x, y in np.ndindex(6, 4):
        occupied, free = (share(state, low_m + cell_m * np.array([x, y])) for state in (OCCUPIED, FREE))
        assert shares[:, x, y] == pytest.approx([occupied, 1 - occupied - free], abs=1e-9)


def test_resampling_loses_no_wall_and_invents_none(plan, rng):
    other = plan.resampled(plan.resolution_m * rng.uniform(0.3, 4))
    assert (states_at(other, centres_m(plan, OCCUPIED)) == OCCUPIED).all()
    gaps_m = np.abs(centres_m(other, OCCUPIED)[:, None] - centres_m(plan, OCCUPIED)).max(axis=2).min(axis=1)
    assert gaps_m.max() < (plan.resolution_m + other.resolution_m) / 2


def test_cropping_keeps_what_is_in_the_box(plan, rng):
    low_m, high_m = np.sort(rng.uniform(plan.origin_m, plan.high_m, (2, 2)), axis=0)
    part, places_m = plan.cropped(low_m, high_m), rng.uniform(low_m, high_m, (50, 2))
    assert np.array_equal(states_at(part, places_m), states_at(plan, places_m))
    assert np.all(part.high_m - part.origin_m < high_m - low_m + 2 * plan.resolution_m)
    assert (
        plan.cropped(low_m - 99, high_m - 99).cells.size
        == plan.cropped(low_m + 99, high_m + 99).cells.size
        == 0
    )


@pytest.mark.parametrize(
    "cells", [[[0, 64, 65, -1]], [[0, 0, 100, np.nan]], np.array([[0, 1, 99, 255]], np.uint8)]
)
def test_occupancies_become_three_states(cells):
    assert FloorPlan.checked(cells, 0.1, (0, 0)).cells.tolist() == [[FREE, FREE, OCCUPIED, UNKNOWN]]


@pytest.mark.parametrize(
    "arguments",
    [
        ([0, 100], 0.1, (0, 0)),
        ([[0, 101]], 0.1, (0, 0)),
        ([[0, 1]], 0.1, (0, 0)),
        ([[0]], 0, (0, 0)),
        ([[0]], 0.1, None),
    ],
)
def test_what_is_no_map_is_refused(arguments):
    with pytest.raises(InputError):
        FloorPlan.checked(*arguments)


def test_a_lidar_maps_a_round_room_and_forgets_a_passer_by(rng):
    seen, middle_m, radius_m = (
        SeenMap(Site([(0, 0, 0), (8, 6, 2)])),
        rng.uniform(2.5, 3.5, 2),
        rng.uniform(1.5, 2.5),
    )
    ranges_m = np.full(720, radius_m)
    seen.add_scan(
        LidarScan(middle_m, BEARINGS_RAD, np.where(np.abs(BEARINGS_RAD) < 0.2, 1.0, ranges_m), (0.1, 8))
    )
    assert np.linalg.norm(centres_m(seen.plan(), OCCUPIED) - middle_m, axis=1).min() < 1.1
    for _ in range(15):
        seen.add_scan(LidarScan(middle_m, BEARINGS_RAD, ranges_m, (0.1, 8)))
    free_m, occupied_m, unknown_m = (
        np.linalg.norm(centres_m(seen.plan(), state) - middle_m, axis=1)
        for state in (FREE, OCCUPIED, UNKNOWN)
    )
    assert free_m.max() < radius_m
    assert occupied_m == pytest.approx(radius_m, abs=0.06)
    assert unknown_m.min() > radius_m - 0.15


def test_a_beam_that_says_nothing_maps_nothing_and_one_that_meets_nothing_frees_its_way():
    seen = SeenMap(Site([(0, 0, 0), (8, 6, 2)]))
    seen.add_scan(LidarScan((4, 3), BEARINGS_RAD[:3], np.array([np.nan, -np.inf, 0.0]), (0.1, 2)))
    assert (seen.plan().cells == UNKNOWN).all()
    seen.add_scan(LidarScan((4, 3), np.zeros(1), np.array([np.inf]), (0.1, 2)))
    assert centres_m(seen.plan(), FREE)[:, 0].max() == pytest.approx(6, abs=0.1)
    assert not (seen.plan().cells == OCCUPIED).any()


def test_walking_finds_the_cheapest_ways(rng):
    cost = np.where(rng.random((7, 9)) < 0.3, np.inf, rng.uniform(1, 5, (7, 9)))
    cells = np.array(list(np.ndindex(cost.shape)))
    lengths = np.linalg.norm(cells[:, None] - cells, axis=2)
    steps = np.where((lengths > 0) & (lengths < 1.5), lengths, np.inf) * cost.ravel()
    costs, previous = walk(cost, 31)
    assert costs == pytest.approx(dijkstra(steps, indices=31))
    for cell in np.flatnonzero(np.isfinite(costs)):
        assert sum(steps[step] for step in itertools.pairwise(path_to(cell, previous))) == pytest.approx(
            costs[cell]
        )


def test_a_map_gains_the_small_things_that_a_lidar_sees_but_not_its_own_walls_misplaced():
    walls = np.pad(np.zeros((38, 58), bool), 1, constant_values=True)
    mapped, hits = FloorPlan.of(walls, False, 0.1, (0, 0)), np.zeros((80, 120), bool)
    hits[4:76, 6] = hits[2:5, 60] = True  # a wall seen 0.25 m off, and a bit of another
    assert with_loose_things(mapped, FloorPlan.of(hits, False, 0.05, (0, 0))) is mapped
    assert (
        with_loose_things(mapped, FloorPlan.of(hits[:8, 50:70], False, 0.05, (7, 0))) is mapped
    )  # off the map
    hits[40:44, 80:84] = True
    merged = with_loose_things(mapped, FloorPlan.of(hits, ~hits, 0.05, (0, 0)))
    added_m = centres_m(replace(merged, cells=merged.cells - mapped.resampled(0.05).cells), OCCUPIED)
    assert len(added_m) == 16 and added_m.mean(axis=0) == pytest.approx([4.1, 2.1])
    assert not (merged.cells == UNKNOWN).any()
