"""Each kind of trouble, laid over one simulated search or driven past in clean air."""

import math
from dataclasses import replace

import numpy as np
import pytest

from plume_locator import Search
from plume_locator.core.readings import Readings
from plume_locator.core.stream import Reading, readings_from
from plume_locator.estimation.detection import sense, sensor_signals
from plume_locator.estimation.encounters import CLOUD, EVEN, FAINT, ONCE, STOPPED, doubt_about
from plume_locator.estimation.health import sensor_health
from plume_locator.estimation.verdict import TRACE_SIGMAS
from plume_locator.search.locate import locate
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.settings import TROUBLES, SimSettings
from plume_locator.sim.troubles import KINDS, MILD_CHANCES, draw_troubles
from plume_locator.sim.world import World

ROOM = ((0, 0, 0), (8, 6, 2.5))
T_S = np.arange(0.25, 300, 0.25)
TOUR_M = np.column_stack([4 + 3.5 * np.sin(T_S / 15), 3 + 2.5 * np.sin(T_S / 9), 0 * T_S])
SPOT_M = np.array([4.0, 3.0, 0.5])


def toured(*troubles, seed=8, world="clean_air"):
    scenario = random_scenario(seed, SimSettings(world=world, troubles=troubles))
    scenario = replace(scenario, release_ppm_m3_s=3.0 * (world == "normal"))
    world, stream = World(replace(scenario, bounds=ROOM, source_m=tuple(SPOT_M), rate_hz=4)), []
    # It stands for 3 s in every 15.
    for base_m in TOUR_M[np.cumsum(T_S % 15 > 3)].tolist():
        places_m = world.payloads[0].sensor_positions_m(base_m)
        for sensor, count in enumerate(world.step(0.25, base_m)[0] or ()):
            stream.append(Reading(world.t_s, places_m[sensor], PPM_OF_COUNTS[count], sensor, False))
    return readings_from(stream)


def searched(seed=5001, strategy="informative", **world):
    scenario = random_scenario(seed, SimSettings(**{"troubles": ("none",), "odometry_drift": False, **world}))
    search = Search(scenario.bounds, strategy=strategy, seed=seed)
    return search, run_mission(search, scenario), scenario.source_m


@pytest.fixture(scope="module")
def leak():
    return searched()


def test_every_trouble_has_a_name_and_the_mild_ones_come_from_the_seed():
    assert set(TROUBLES) == {*KINDS, "source_stops", "wheel_slip"}
    drawn = [set(draw_troubles(random_scenario(seed))) for seed in range(40)]
    assert set().union(*drawn) == set(MILD_CHANCES) and set() in drawn
    assert drawn[:5] == [set(draw_troubles(random_scenario(seed))) for seed in range(5)]


def test_a_trouble_leaves_the_rest_of_the_world_as_it_was():
    plain, spiked = (toured(trouble, world="normal").value for trouble in ("none", "spikes"))
    assert 0 < np.sum(plain != spiked) < 20


@pytest.mark.parametrize("trouble", ["none", "spikes", "bad_runs", "supply_dips", "motor_load", "dropouts"])
def test_glitches_in_clean_air_are_no_gas(trouble):
    estimate = locate(toured(trouble, "silences"), ROOM)
    assert estimate.status == "no_gas"
    assert all(health.is_working for health in estimate.sensors)


@pytest.mark.parametrize("trouble", ["spikes", "bad_runs", "dropouts"])
def test_glitches_leave_the_gas_as_it_was(trouble):
    plain, troubled = (sensor_signals(toured(each, world="normal")) for each in ("none", trouble))
    for before, after in zip(plain, troubled, strict=True):
        assert after.excess.max() < 1.3 * before.excess.max()
        assert after.excess.mean() == pytest.approx(before.excess.mean(), rel=0.25)


def test_the_bursts_of_a_fast_sensor_are_no_glitches():
    value = (
        0.4
        + 30 * np.exp(-(((T_S % 20 - 10) / 0.6) ** 2))
        + np.random.default_rng(0).normal(0, 0.01, len(T_S))
    )
    assert sense(Readings(TOUR_M, value, T_S)).is_sound.all()


@pytest.mark.parametrize(
    ("trouble", "states"),
    [
        ("stuck", {"ok", "stuck"}),
        ("dying", {"ok", "dead"}),
        ("floating", {"ok", "erratic"}),
        ("saturated", {"stuck"}),
        ("zero", {"dead"}),
    ],
)
def test_a_failed_sensor_is_named_and_rules_out_no_gas(trouble, states):
    estimate = locate(toured(trouble), ROOM)
    assert (estimate.status, estimate.gas_seen) == ("uncertain", False)
    assert {health.state for health in estimate.sensors} == states
    failed = next(health for health in estimate.sensors if not health.is_working)
    assert any(note.startswith(f"sensor {failed.sensor} ") for note in estimate.notes)


def test_a_sensor_that_misses_all_the_gas_beside_it_is_deaf():
    clean = toured("none")
    gas = 3 * (1 - np.exp(-(clean.t_s % 30))) * np.exp(-(clean.t_s % 30) / 6)
    for hearing, states in (([0], ["ok", "deaf"]), ([0, 1], ["ok", "ok"])):
        readings = replace(clean, value=clean.value + gas * np.isin(clean.sensor, hearing))
        assert [health.state for health in sensor_health(sense(readings))] == states


def test_a_sensor_that_falls_silent_is_named(leak):
    readings = leak[0].readings()
    health = sense(readings.select((readings.sensor == 0) | (readings.t_s < 40))).health
    assert (health[1].state, round(health[1].failed_at_s)) == ("silent", 40)


@pytest.mark.parametrize(("trouble", "doubt"), [("whiff", ONCE), ("humidity", FAINT), ("build_up", EVEN)])
def test_what_only_looks_like_a_leak_proves_no_source(trouble, doubt):
    readings = toured(trouble)
    signals = sense(readings.select(readings.t_s < (160 if trouble == "whiff" else np.inf))).signals
    signal = max(signals, key=lambda each: each.excess.max())
    assert doubt_about(signal.position_m[np.argmax(signal.excess)], signals, 1.0) == doubt
    assert locate(readings, ROOM).status in (
        {"uncertain", "no_gas"} if trouble == "humidity" else {"uncertain"}
    )


def circling(gas, seed=0):
    """A slow sensor that keeps near the spot."""
    level = np.convolve(gas, np.exp(-np.arange(200) / 24) / 24)[: len(T_S)]
    path_m = SPOT_M + 0.4 * np.column_stack([np.sin(T_S / 2), np.cos(T_S / 2), 0 * T_S])
    return Readings(path_m, 0.4 + level + np.random.default_rng(seed).normal(0, 0.01, len(T_S)), T_S)


@pytest.mark.parametrize(("until_s", "doubt"), [(300, None), (150, STOPPED), (45, ONCE)])
def test_gas_must_be_met_again_and_still_be_there(until_s, doubt):
    readings = circling(8.0 * (T_S % 20 > 16) * (until_s > T_S))
    assert doubt_about(SPOT_M, sensor_signals(readings), 1.0) == doubt


def test_a_whiff_is_left_out_once_the_place_has_been_seen_again():
    sensed = sense(circling(3.0 * (T_S % 20 > 16) + 60 * (abs(T_S - 108) < 2)))
    assert sensed.whiffs_s == pytest.approx([108], abs=3)
    assert sensed.signals[0].excess.max() < 8


def mast(*gases):
    """A circling sensor for each gas, one above the other."""
    parts = [circling(gas, seed) for seed, gas in enumerate(gases)]
    return Readings(
        np.vstack([np.add(part.position_m, (0, 0, 0.6 * sensor)) for sensor, part in enumerate(parts)]),
        np.concatenate([part.value for part in parts]),
        np.tile(T_S, len(parts)),
        np.repeat(np.arange(len(parts)), len(T_S)),
    )


def bursts(*starts_s, lasting_s=3.0):
    return sum((start_s <= T_S) & (start_s + lasting_s > T_S) for start_s in starts_s)


@pytest.mark.parametrize(
    ("gas", "doubt"),
    [
        (8.0 * bursts(100, 108, 116), None),
        (0.4 * (T_S - 100) * bursts(100, lasting_s=20), ONCE),
        (8.0 * bursts(60, 112, lasting_s=8), ONCE),
        (60.0 * bursts(100) + 4.0 * bursts(108, 116), ONCE),
    ],
    ids=["three quick passes", "a long whiff", "two whiffs", "a whiff and weak gas"],
)
def test_strong_passes_may_follow_each_other_sooner(gas, doubt):
    since_s = T_S[np.argmax(gas > 0)] - 10
    assert (
        doubt_about(SPOT_M, sensor_signals(circling(gas).select((since_s < T_S) & (T_S < 128))), 1.0) == doubt
    )


@pytest.mark.parametrize(("upper_share", "doubt"), [(0, None), (1, EVEN)])
def test_in_a_room_full_of_gas_a_faint_rise_counts_if_one_sensor_alone_meets_it(upper_share, doubt):
    filled, faint = 6 * (T_S / 60).clip(max=1), 4.0 * bursts(*range(150, 300, 20))
    assert (
        doubt_about(SPOT_M, sensor_signals(mast(filled + faint, filled + upper_share * faint)), 1.0) == doubt
    )


@pytest.mark.parametrize(("starts_s", "is_proved"), [((30, 50, 70), True), ((50, 70), False)])
def test_a_sensor_may_prove_the_source_before_it_fails(starts_s, is_proved):
    readings = mast(8.0 * bursts(*starts_s), 0 * T_S)
    value = np.where((readings.sensor == 0) & (readings.t_s > 90), 0.45, readings.value)
    sensed = sense(replace(readings, value=value))
    assert sensed.health[0].state == "stuck"
    assert (doubt_about(SPOT_M, sensed.signals, 1.0) is None) == is_proved


@pytest.mark.parametrize(("upper_share", "whiffs"), [(0.7, 1), (0.05, 0)])
def test_one_return_disproves_a_broad_burst_but_not_a_thin_one(upper_share, whiffs):
    readings = mast(60.0 * bursts(50), 60.0 * upper_share * bursts(50))
    is_away = (abs(readings.t_s - 50) > 10) & (abs(readings.t_s - 150) > 4)
    assert (
        len(sense(replace(readings, position_m=readings.position_m + is_away[:, None] * (3, 0, 0))).whiffs_s)
        == whiffs
    )


def test_a_sensor_that_sticks_at_its_lowest_reading_is_stuck():
    value = np.random.default_rng(0).normal(0.4, 0.01, len(T_S))
    value[300:] = value.min()
    assert sense(Readings(TOUR_M, value, T_S)).health[0].state == "stuck"


def test_a_bad_run_between_two_supply_dips_is_left_out():
    value = np.random.default_rng(0).normal(0.4, 0.003, len(T_S))
    value[bursts(90, 104, lasting_s=10) > 0] *= 0.85
    value[404:409] = 8e4
    assert sensor_signals(Readings(TOUR_M, value, T_S))[0].level.max() < 0.5


def test_earlier_dropouts_do_not_hide_a_dead_sensor():
    value = np.random.default_rng(0).normal(0.4, 0.01, len(T_S))
    value[(bursts(10, 30, 50, lasting_s=4) > 0) | (T_S > 70)] = PPM_OF_COUNTS[0]
    assert sense(Readings(TOUR_M, value, T_S)).health[0].state == "dead"


@pytest.mark.parametrize(("gas", "status"), [(0.0, "no_gas"), (0.45, "uncertain")])
def test_faint_rises_that_fade_slowly_are_no_clean_air(gas, status):
    value = circling(gas * bursts(*range(30, 290, 50), lasting_s=2)).value
    readings = Readings(
        TOUR_M + np.array([0, 0, 0.5]), value + np.random.default_rng(1).normal(0, 0.02, len(T_S)), T_S
    )
    assert sense(readings).signals[0].contrast < TRACE_SIGMAS
    assert locate(readings, ROOM).status == status


def test_an_even_cloud_is_no_source():
    readings = circling(10.0 * (T_S > 10) * (T_S < 100))
    signals = sensor_signals(readings)
    away_m = np.where((signals[0].t_s > 100)[:, None], 5.0, 0.0)
    assert doubt_about(SPOT_M, [replace(signals[0], position_m=signals[0].position_m + away_m)], 1.0) == CLOUD


def test_no_gas_needs_the_site_covered():
    estimate = locate(toured("none"), ((0, 0, 0), (40, 30, 2.5)))
    assert estimate.status == "uncertain" and "% of the site" in estimate.notes[0]


def test_a_room_behind_a_wall_is_not_covered():
    cells, readings = np.zeros((60, 110)), toured("none")
    statuses = []
    for wall in (0, 100):
        cells[8:, 79:81] = wall
        search = Search(((0, 0, 0), (10, 6, 2.5)), time_budget_s=250)
        search.observe_map(cells, 0.1, (0, 0))
        statuses.append(locate(readings, search.site.bounds, search.site.plan).status)
    assert statuses == ["no_gas", "uncertain"]


def test_one_wild_reading_changes_nothing_but_the_notes(leak):
    search, estimate, _ = leak
    readings = search.readings()
    value = readings.value.copy()
    value[100] = PPM_OF_COUNTS[1023]
    again = locate(replace(readings, value=value, line=np.arange(len(value)) + 2), search.site.bounds)
    assert (again.status, estimate.status) == ("found", "found")
    assert math.dist(again.position, estimate.position) < 0.1
    assert "on line 102" in again.notes[0]


def test_one_high_reading_in_a_survey_of_clean_air_is_no_source():
    rng = np.random.default_rng(0)
    value = rng.normal(1, 0.02, 300)
    value[17] = 5
    estimate = locate(Readings(rng.uniform(0, (8, 6, 2), (300, 3)), value))
    assert estimate.status == "uncertain" and "5 in row 17" in estimate.notes[-1]


@pytest.mark.parametrize(("factor", "status"), [(1, "no_gas"), (50, "uncertain")])
def test_a_fixed_sensor_far_above_its_peers_smells_gas(factor, status):
    rng = np.random.default_rng(0)
    places_m = np.array([(x, y, 1.0) for x in (0, 3, 6) for y in (0, 4)])
    value = (rng.normal(1, 0.02, (200, 6)) * [1, 1.5, 0.7, factor, 1, 1]).ravel()
    position_m = np.tile(places_m, (200, 1)) + rng.normal(0, 1e-7, (1200, 3))
    readings = Readings(position_m, value, np.repeat(np.arange(200.0), 6), np.tile(np.arange(6), 200))
    estimate = locate(readings)
    assert {signal.kind for signal in sensor_signals(readings)} == {"fixed"}
    assert (estimate.status, estimate.gas_seen) == (status, factor > 1)
    assert factor == 1 or math.dist(estimate.position, places_m[3]) < min(2, estimate.radius95)


def test_the_radius_allows_for_drift_unless_the_robot_is_localised(leak):
    search, estimate, _ = leak
    drifting = locate(search.readings(), search.site.bounds, drift_share=0.03)
    assert estimate.drift_share == 0 and drifting.radius95 > 1.5 * estimate.radius95
    mapped = Search(ROOM)
    assert (mapped.localised, Search(ROOM, None).localised) == (False, True)
    mapped.observe_map(np.zeros((6, 8)), 1.0, (0, 0))
    assert mapped.localised


def test_the_papers_answer_lies_within_its_radius():
    _, estimate, source_m = searched(strategy="paper")
    error_m = math.dist(estimate.position, source_m)
    assert error_m < estimate.radius95 and (estimate.status == "uncertain" or error_m < 0.6)


@pytest.mark.parametrize(("rise_share", "is_gas"), [(1.1, True), (0.45, False)])
def test_weak_gas_that_is_met_all_the_time_is_never_clean_air(rise_share, is_gas):
    rng = np.random.default_rng(0)
    value = (
        0.5 + 0.25 * rise_share * (1 - np.cos(T_S / (14 if is_gas else 3.5))) + rng.normal(0, 0.006, len(T_S))
    )
    estimate = locate(Readings(TOUR_M + np.array([0, 0, 0.5]), value, T_S), ROOM)
    assert (estimate.status, estimate.gas_seen) == ("uncertain", is_gas)
