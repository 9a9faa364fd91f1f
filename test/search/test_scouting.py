import itertools
import math

import numpy as np
import pytest

from plume_locator import Search
from plume_locator.core.history import History
from plume_locator.core.site import Site
from plume_locator.estimation import inference
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.trails import Trails

HALL = ((0, 0, 0), (40, 30, 2.5))
ZIGZAG = [(34, 3), (28, 27), (22, 3), (16, 22), (11, 8), (6, 20)]


def trail(x_m, y_m):
    """From (10, 15) towards +x."""
    along_m = max(x_m - 10, 1e-6)
    return 8 / (along_m + 1) * math.exp(-((y_m - 15) ** 2) / (0.08 * along_m)) * (x_m > 10)


def walk(corners_m):
    t_s = 0.0
    for start_m, end_m in itertools.pairwise(corners_m):
        for place_m in np.linspace(start_m, end_m, math.ceil(math.dist(start_m, end_m) / 0.15) + 1)[1:]:
            t_s += 0.5
            yield t_s, place_m


def signals_after(corners_m, gas, wind_m_s=None):
    history, rng, level = History(), np.random.default_rng(0), 0.0
    for t_s, (x_m, y_m) in walk(corners_m):
        level += (gas(x_m, y_m) - level) * 0.1
        history.add(t_s, (x_m, y_m, 0.6), 0.5 + level + rng.normal(0, 0.01), 0, False, 0)
        if wind_m_s:
            history.add_wind(t_s, *wind_m_s, 0)
    return sensor_signals(history.readings())


def trails_after(*walked):
    return Trails(signals_after(*walked), Site(HALL))


def test_a_few_crossings_tell_which_end_of_a_trail_is_its_source():
    trails = trails_after(ZIGZAG, trail)
    assert trails.met_share > 0.95
    assert math.dist(np.median(trails.sources_m[:, :2], axis=0), (10, 15)) < 3
    upwind, downwind = trails.odds_at(np.array([(10, 15), (34, 15)]))
    assert upwind > 10 * max(downwind, 1)


def test_one_crossing_leaves_both_ends_open_unless_the_wind_is_known():
    crossing = [(20, 2), (20, 20)]
    assert 0.25 < np.mean(trails_after(crossing, trail).sources_m[:, 0] < 20) < 0.75
    assert np.mean(trails_after(crossing, trail, (0.3, 0)).sources_m[:, 0] < 20) > 0.8


def test_gas_that_is_not_met_again_is_dropped():
    bursts = iter([0.0] * 100 + [1.0] * 6)
    rounds = [(18, 17), (22, 17), (22, 13), (18, 13)] * 3
    assert trails_after([(5, 15), (21, 15), *rounds], lambda *_: next(bursts, 0.0)).met_share < 0.3


def sweep(search, start_m, seconds):
    """The path of a search in clean air."""
    rng, t_s, path_m = np.random.default_rng(0), 0.0, [np.array(start_m, float)]
    mast_m = np.array([0, 0, 0.0 if search.arena.flying else 0.6])
    while t_s < seconds:
        leg_m = [path_m[-1], search.next_waypoint(path_m[-1])]
        assert math.dist(*leg_m) > 0.3 or not t_s  # the first only edges out
        for _, place_m in walk(leg_m):
            t_s += 0.5
            search.observe(t_s, place_m + mast_m, rng.normal(0.5, 0.01))
            path_m.append(place_m)
    return np.array(path_m)


def test_a_sweep_of_a_hall_goes_round_it():
    path_m = sweep(Search(HALL, (0.6,)), (8, 6, 0), 420)
    bearings_rad = np.unwrap(np.angle((path_m[:, :2] - (20, 15)) @ [1, 1j]))
    assert np.ptp(bearings_rad) > 0.8 * math.tau
    assert np.all(np.ptp(path_m[:, :2], axis=0) > (24, 18))


@pytest.mark.parametrize("heights_m", [(0.6,), None])
def test_a_sweep_keeps_to_its_area_and_out_of_the_rest(heights_m):
    area, keep_out = [(2, 2), (22, 2), (22, 16), (2, 16)], [(10, 0), (13, 0), (13, 10), (10, 10)]
    search = Search(HALL, heights_m, area=area, keep_out=[keep_out])
    path_m = sweep(search, (5, 5, 0 if heights_m else 1), 200)
    assert search.site.area.contains(path_m).all()
    assert search.site.area.keep_out_gap_m(path_m).min() > 0.18
    assert path_m[:, 0].max() > 16


@pytest.mark.parametrize(("place_m", "is_cleared"), [((10, 15, 0.6), True), ((14, 15, 0.6), False)])
def test_trails_clear_the_networks_far_doubt_only_where_they_agree_with_it(monkeypatch, place_m, is_cleared):
    signals, rng = (
        signals_after([*ZIGZAG, (10.6, 18), (10.6, 12), (9, 12), (9, 18)], trail),
        np.random.default_rng(0),
    )
    sources_m = rng.normal(np.where(rng.random((1024, 1)) < 0.9, place_m, (3, 3, 0.6)), 0.1)
    monkeypatch.setattr(inference, "learnt_posterior", lambda *_: Posterior(signals, Site(HALL), sources_m))
    assert (inference.infer(signals, Site(HALL), thorough=False).spread_m < 1) == is_cleared
