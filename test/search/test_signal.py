import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from plume_locator.core.history import History
from plume_locator.core.readings import Readings
from plume_locator.core.robot_history import BATCH, ROWS_PER_SENSOR
from plume_locator.estimation.changes import RISE, SHORT, changes
from plume_locator.estimation.detection import gas_is_certain, sensor_signals
from plume_locator.estimation.evidence import MAX_CELLS, gather_evidence
from plume_locator.estimation.lag import recovery_time_s, undo_lag
from plume_locator.estimation.plume_kernels import fast_log
from plume_locator.search.wind import downwind_vector

T_S = np.arange(0, 600, 0.25)
PATH_M = np.column_stack([4 + 3 * np.sin(T_S / 15), 4 + 3 * np.sin(T_S / 23), np.ones(len(T_S))])


def lagged(gas, rise_s, recovery_s):
    level, levels = 0.0, []
    for value in gas:
        level += (value - level) * -math.expm1(-0.25 / (rise_s if value > level else recovery_s))
        levels.append(level)
    return np.array(levels)


@pytest.mark.parametrize(("rise_s", "recovery_s"), [(1, 5), (3, 10), (5, 20)])
def test_lag_is_undone_without_knowing_the_time_constants(rise_s, recovery_s):
    gas = 10.0 * (T_S % 40 < 4)
    reading = lagged(gas, rise_s, recovery_s) + np.random.default_rng(0).normal(0, 0.02, len(T_S))
    learnt_s = recovery_time_s(T_S, reading, 0.02)
    restored = undo_lag(T_S, reading, learnt_s)
    assert learnt_s == pytest.approx(recovery_s, rel=0.15)
    assert reading[gas == 0].sum() > 0.5 * reading.sum()
    assert restored[gas[1:] == 0].sum() < 0.15 * restored.sum()


@given(arrays(float, st.integers(2, 60), elements=st.floats(-1e6, 1e6)), st.floats(0.2, 30))
def test_undoing_lag_never_gives_negative_or_undefined_gas(reading, recovery_s):
    restored = undo_lag(np.arange(len(reading)) / 4, reading, recovery_s)
    assert restored.shape == (len(reading) - 1,)
    assert np.all(np.isfinite(restored) & (restored >= 0))


CLEAN_AIR = {
    "constant": lambda rng: np.full(len(T_S), 0.4),
    "zero": lambda rng: np.zeros(len(T_S)),
    "noise about zero": lambda rng: rng.normal(0, 1, len(T_S)),
    "cut off at zero": lambda rng: (0.1 * np.sin(T_S / 60) + rng.normal(0, 0.02, len(T_S))).clip(min=0),
    "random walk": lambda rng: 5 + np.cumsum(rng.normal(0, 0.02, len(T_S))),
    "smooth drift": lambda rng: 1 + 0.4 * np.sin(T_S / 40),
    "ramp": lambda rng: 1 + T_S / 200 + rng.normal(0, 0.01, len(T_S)),
    "warming up": lambda rng: 1 + 5 * np.exp(-T_S / 60) + rng.normal(0, 0.01, len(T_S)),
    "quiet ADC": lambda rng: np.round(40 + 3 * np.sin(T_S / 70) + rng.normal(0, 0.1, len(T_S))),
    "one bad reading": lambda rng: rng.normal(1, 0.01, len(T_S)) + 50 * (T_S == 300),
}


@pytest.mark.parametrize("name", CLEAN_AIR)
def test_drift_and_noise_are_not_gas_but_a_puff_is(name):
    for seed in range(10):
        clean = CLEAN_AIR[name](np.random.default_rng(seed))
        puff = lagged(40.0 * (abs(T_S - 400) < 2), 3, 10)
        assert not gas_is_certain(sensor_signals(Readings(PATH_M, clean, T_S)))
        assert gas_is_certain(sensor_signals(Readings(PATH_M, clean + puff, T_S)))


def test_any_number_of_readings_gives_a_bounded_number_of_cells():
    rng = np.random.default_rng(0)
    readings = Readings(rng.uniform(0, 8, (50_000, 3)), rng.exponential(size=50_000))
    assert (
        MAX_CELLS / 4 < len(gather_evidence(sensor_signals(readings), 1.0, timed=False).excess) <= MAX_CELLS
    )


def test_a_long_history_stays_bounded_and_keeps_the_strongest_gas():
    history = History()
    for step in range(4 * ROWS_PER_SENSOR):
        history.add(step / 4, (0.0, 0.0, 0.0), 100.0 if step == 50 else 1.0, 0, False)
    readings = history.readings()
    assert len(readings) <= ROWS_PER_SENSOR + BATCH
    assert readings.value.max() == 100
    assert readings.t_s[-1] == history.elapsed_s


def test_wind_is_matched_by_time_whichever_arrives_first():
    def winds(lead):
        history = History()
        for step in range(-5, 40):
            history.add_wind((step + lead) / 4, step + lead, 0.0)
            if step >= 0:
                history.add(step / 4, (0.0, 0.0, 0.0), 1.0, 0, False)
        return history.readings().wind_m_s

    assert np.array_equal(winds(lead=1), winds(lead=-1))


def test_wind_that_comes_once_a_minute_goes_with_its_own_reading():
    history = History()
    for minute in range(3):
        history.add_wind(60.0 * minute, minute, 0.0)
        history.add(60.0 * minute, (0.0, 0.0, 0.0), 1.0, 0, False)
    assert history.readings().wind_m_s[:, 0].tolist() == [0, 1, 2]


def test_time_goes_on_when_the_clock_is_turned_back():
    history = History()
    for t_s in (100, 101, 102, 5, 6):
        history.add(t_s, (0.0, 0.0, 0.0), 1.0, 0, False)
    assert history.elapsed_s == 3
    assert np.all(np.diff(history.readings().t_s) > 0)


@given(st.floats(2.0**-100, 2.0**100, width=32))
def test_the_fast_logarithm_matches_the_real_one(value):
    assert fast_log(np.float32(value)) == pytest.approx(math.log(value), abs=2e-5)


@pytest.mark.parametrize(
    ("convention", "degrees"), [("downwind", 0), ("upwind", 180), ("compass_to", 90), ("compass_from", 270)]
)
def test_each_convention_can_describe_a_west_wind(convention, degrees):
    assert downwind_vector(2.0, math.radians(degrees), convention) == pytest.approx([2, 0], abs=1e-9)


def test_a_burst_shows_in_the_changes_however_full_the_room_is():
    t_s = np.arange(0, 200, 0.25)
    path_m = np.column_stack([0.3 * t_s, 0 * t_s, 0.5 + 0 * t_s])
    burst = np.where(t_s < 150, 0, np.exp(-(t_s - 150) / 10) - np.exp(-np.abs(t_s - 150) / 1.5))
    value = 0.5 + 0.1 * t_s + 5 * burst + np.random.default_rng(0).normal(0, 0.01, len(t_s))
    (signal,) = sensor_signals(Readings(path_m, value, t_s))
    rows = changes([signal], [1.0], signal.noise)
    assert np.isfinite(rows).all()
    for column in (SHORT, RISE):
        assert signal.t_s[np.argmax(rows[:, column])] == pytest.approx(151, abs=1)
        assert np.median(rows[:, column]) < 0.1
