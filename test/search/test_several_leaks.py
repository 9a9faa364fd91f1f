import math
from dataclasses import replace

import numpy as np
import pytest

from plume_locator import Search
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation import leaks
from plume_locator.search.locate import locate
from plume_locator.sim.mission import run_mission
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings

BOUNDS = ((0, 0, 0), (9, 6, 2.5))
PLACES_M = np.array([(2, 3, 0.4), (7, 2, 0.4), (5, 5, 0.4)])


def circling():
    t_s = np.arange(0, 200, 0.25)
    path_m = np.column_stack([3 + np.cos(t_s / 4), 3 + np.sin(t_s / 4), np.full(len(t_s), 0.4)])
    return Readings(path_m, 1 + 30 * np.exp(-4 * np.sum((path_m - PLACES_M[0]) ** 2, axis=1)), t_s)


def located(monkeypatch, worlds):
    """With a stand-in for the network. `worlds` gives the chance of each set of places that may leak."""

    def sample_leak(gas_map, weights, views, known_m):
        known = {int(np.argmin(np.linalg.norm(PLACES_M - at_m, axis=1))) for at_m in known_m}
        possible = {places: chance for places, chance in worlds.items() if known <= set(places)}
        odds = np.full(len(PLACES_M), 1e-9)
        for places, chance in possible.items():
            rest = list(set(places) - known)
            odds[rest] += chance / max(len(rest), 1)
        rng = np.random.default_rng(0)
        samples_m = rng.normal(rng.choice(PLACES_M, 1024, p=odds / odds.sum()), 0.1)
        return samples_m, min(odds.sum() / sum(possible.values()), 1)

    monkeypatch.setattr(leaks, "sample_leak", sample_leak)
    return locate(circling(), BOUNDS)


@pytest.mark.parametrize("places", [(0,), (0, 1)])
def test_leaks_that_share_the_posterior_each_get_their_own_place_and_radius(monkeypatch, places):
    estimate = located(monkeypatch, {places: 1.0})
    found_m = np.array(sorted(source.position for source in estimate.sources))
    assert found_m == pytest.approx(PLACES_M[list(places)], abs=0.05)
    assert all(source.radius95 < 0.4 for source in estimate.sources)
    assert estimate.position == estimate.sources[0].position
    assert estimate.cleared_share > 0.99 and not estimate.unexplained_gas


def test_one_leak_at_either_of_two_places_is_one_uncertain_source(monkeypatch):
    estimate = located(monkeypatch, {(0,): 0.55, (1,): 0.45})
    assert estimate.status == "uncertain" and len(estimate.sources) == 1 and estimate.radius95 > 3


def test_a_likely_second_leak_is_not_listed_but_its_gas_is_unexplained(monkeypatch):
    estimate = located(monkeypatch, {(0,): 0.1, (0, 1): 0.3, (0, 2): 0.6})
    assert len(estimate.sources) == 1 and estimate.unexplained_gas
    assert any("further leak" in note for note in estimate.notes) and estimate.cleared_share < 0.97


def searched(seed, count, find_all):
    scenario = random_scenario(seed, SimSettings(leaks=count, odometry_drift=False, troubles=("none",)))
    search = Search(scenario.bounds, seed=seed, time_budget_s=420, find_all=find_all)
    return run_mission(search, scenario), search.elapsed_s, scenario.leaks_m


def test_find_all_finds_two_leaks_in_a_room_and_no_third():
    found = []
    for estimate, _, leaks_m in (searched(seed, 2, True) for seed in range(6100, 6103)):
        assert len(estimate.sources) <= 2
        found.append(all(any(math.dist(s.position, at_m) < 1 for s in estimate.sources) for at_m in leaks_m))
    assert any(found)


def test_find_all_goes_on_after_the_only_leak_and_clears_more_of_the_site():
    (first, first_s, _), (whole, whole_s, _) = searched(6104, 1, False), searched(6104, 1, True)
    assert len(first.sources) == len(whole.sources) == 1
    assert whole_s > first_s and whole.cleared_share > max(first.cleared_share, 0.85)


def test_clean_air_clears_only_the_floor_that_was_reached():
    readings = circling()
    clean = Readings(readings.position_m, 1 + 0.005 * np.sin(9 * readings.t_s), readings.t_s)
    near, wide = locate(clean, ((0, 0, 0), (6, 6, 2))), locate(clean, ((0, 0, 0), (24, 6, 2)))
    assert near.cleared_share == 1 and wide.cleared_share == pytest.approx(0.32, abs=0.03)
    assert not (near.sources or near.unexplained_gas)


@pytest.mark.parametrize("site", ["room", "building"])
def test_simulated_leaks_lie_apart_and_their_gas_adds_up(site):
    scenario = random_scenario(3, SimSettings(site=site, leaks=2))
    (first, second), bounds = scenario.leaks, Site(scenario.bounds)
    assert math.dist(first.position_m, second.position_m) >= 3 and 0.5 <= second.strength <= 2
    assert bounds.contains(np.array(second.position_m))
    both, one = Plume(scenario), Plume(replace(scenario, further_leaks=()))
    assert both.ppm_at(second.position_m) > 1.5 * one.ppm_at(second.position_m)
