"""The baselines' own rules, in a steady plume. Neither the estimator nor its stopping rule has a say."""

import math

import numpy as np
import pytest

from plume_locator import Search
from plume_locator.core.estimate import Estimate
from plume_locator.search.strategies import infotaxis
from plume_locator.search.strategies.lookup import strategy_class

SOURCE_M, WIND_M_S, LAG_S, STEP_S = np.array([1.5, 1.5, 0.3]), (0.3, 0.0), 8.0, 0.25
WALL_M = 5.0


def drive(name, seconds, cells=None):
    class Alone(strategy_class(name)):
        stops_when_sure = False

        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

        def estimate(self, settled):
            return Estimate.round((0, 0, 0), 10, "searching")

    made, path_m, level, rng = [], [np.array([7.0, 1.0, 0.0])], 0.0, np.random.default_rng(0)
    search = Search(((0, 0, 0), (8, 5, 2.5)), (0.3,), Alone)
    if cells is not None:
        search.observe_map(cells, 0.1, (0, 0))
    while len(path_m) * STEP_S < seconds and (waypoint_m := search.next_waypoint(path_m[-1])):
        for robot_m in np.linspace(
            path_m[-1], waypoint_m, 3 + int(math.dist(path_m[-1], waypoint_m) / 0.075)
        )[1:]:
            path_m.append(robot_m)
            along_m, across_m, _ = robot_m - SOURCE_M
            width_m = 0.15 + 0.15 * max(along_m, 0)
            gas = math.exp(-(min(along_m, 0) ** 2 + across_m**2) / (2 * width_m**2)) / width_m**2
            gas *= cells is None or robot_m[0] < WALL_M
            level += (gas - level) * STEP_S / (2.5 if gas > level else LAG_S)
            search.observe_wind(len(path_m) * STEP_S, WIND_M_S)
            search.observe(len(path_m) * STEP_S, (*robot_m[:2], 0.3), rng.normal(0.4 + level, 0.005))
    return made[0], np.array(path_m)


@pytest.mark.parametrize("name", ["infotaxis", "surge_cast", "paper"])
def test_a_baseline_goes_through_the_door_and_reaches_the_source(name):
    cells = np.zeros((50, 80))
    cells[:35, 49:51] = 100
    _, path_m = drive(name, 200, cells)
    assert all(abs(x_m - WALL_M) > 0.25 or y_m > 3.5 for x_m, y_m, _ in path_m)
    assert np.linalg.norm(path_m[:, :2] - SOURCE_M[:2], axis=1).min() < 0.4


def test_the_papers_peak_is_where_the_gas_was_and_not_where_the_sensor_caught_up():
    search, level = Search(((0, 0, 0), (18, 5, 2.5)), (0.3,), "paper"), 0.0
    for t_s in np.arange(0, 50, STEP_S):
        gas = 10 * math.exp(-((0.3 * t_s - 5) ** 2) / 0.5)
        level += (gas - level) * STEP_S / (2.5 if gas > level else LAG_S)
        search.observe(t_s, (0.3 * t_s, 1, 0.3), 0.4 + level + 0.003 * math.sin(7 * t_s))
    raw = search.readings()
    assert abs(search.estimate().position[0] - 5) < 0.15 < raw.position_m[np.argmax(raw.value), 0] - 5.2


def test_hits_gather_infotaxiss_posterior_at_the_source():
    strategy, _ = drive("infotaxis", 40)
    assert math.dist((strategy.belief() @ strategy.cells_m)[:2], SOURCE_M[:2]) < 1


def test_the_hit_rate_solves_the_advection_diffusion_equation():
    def rate_hz(at_m):
        return infotaxis.hit_share(at_m, np.array(WIND_M_S)) - infotaxis.STRAY_SHARE

    at_m, step_m = np.array([1.0, 0.3, 0.1]), 1e-3
    ahead, here, behind = (
        rate_hz(at_m + step_m * np.eye(3)),
        rate_hz(at_m),
        rate_hz(at_m - step_m * np.eye(3)),
    )
    diffusion = infotaxis.DIFFUSIVITY_M2_S * np.sum(ahead - 2 * here + behind) / step_m**2
    advection = (ahead - behind)[:2] @ WIND_M_S / (2 * step_m)
    assert diffusion - advection == pytest.approx(here / infotaxis.LIFETIME_S, rel=0.01)


@pytest.mark.parametrize(
    ("mean_hits", "is_reached", "bits"), [((1, 1), (0, 0), 0), ((0, 50), (0, 0), 1), ((1, 1), (1, 0), 1)]
)
def test_entropy_drops_by_what_a_move_tells_of_two_cells(mean_hits, is_reached, bits):
    drop = infotaxis.expected_entropy_drop(
        np.full(2, 0.5), np.array(mean_hits, float), np.array(is_reached, bool)
    )
    assert drop == pytest.approx(bits * math.log(2), abs=1e-9)
