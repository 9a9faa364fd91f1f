import math
from dataclasses import replace

import numpy as np
import pytest
from fixed_site import HOUR_S, Leak, fence

from plume_common.errors import InputError
from plume_locator.core.source import ELSEWHERE, Candidate
from plume_locator.estimation import events
from plume_locator.estimation.sources import Facts
from plume_locator.estimation.watcher import Watcher
from plume_locator.recording.watch_state import restore_watch, save_watch

METHANE = Facts("methane", "ppm")
LEAK = Leak(2, 5)


def watched(readings, facts=METHANE):
    watcher = Watcher(facts=facts)
    return [*watcher.observe(readings), *watcher.flush(), *filter(None, [watcher.ongoing()])]


def scaled(readings, factor, start_h, end_h, sensor=None):
    rows = (readings.t_s >= start_h * HOUR_S) & (readings.t_s < end_h * HOUR_S)
    rows &= sensor is None or readings.sensor == sensor
    return replace(readings, value=readings.value * np.where(rows, factor, 1))


@pytest.mark.parametrize("layout", [{}, {"sensors": 70}, {"step_s": 2.0}])
def test_a_leak_is_timed_placed_and_weighed(layout):
    (event,) = watched(fence(7, LEAK, **layout))
    assert (event.start_s, event.end_s) == pytest.approx((2 * HOUR_S, 5 * HOUR_S), abs=900)
    assert math.dist(event.source.position, LEAK.position_m) < min(4, event.source.radius95)
    low_g_h, high_g_h = event.source.rate95_g_h
    assert low_g_h < LEAK.rate_g_h < high_g_h and 0.65 < event.source.rate_g_h / LEAK.rate_g_h < 1.5


def test_a_leak_that_follows_another_after_a_short_pause_is_its_own_event():
    second = Leak(5.4, 9, (-5.0, -25.0, 2.0))
    found = watched(fence(8, LEAK, second, sensors=12))
    assert [(event.number, event.ongoing) for event in found] == [(1, False), (2, True)]
    assert math.dist(found[1].source.position, second.position_m) < 6


def test_a_turned_anemometer_is_learnt():
    readings, (cos, sin) = fence(12, LEAK, Leak(7, 10)), (math.cos(0.3), math.sin(0.3))
    watcher = Watcher()
    watcher.observe(replace(readings, wind_m_s=readings.wind_m_s @ [[cos, sin], [-sin, cos]]))
    assert watcher.wind_turn_rad[0] == pytest.approx(-0.3, abs=0.08)


@pytest.mark.parametrize(
    "change",
    [
        lambda r: r,
        lambda r: replace(r, value=r.value - 2),
        lambda r: scaled(r, 40, 10, 10.01),
        lambda r: scaled(r, 0.5, 10, 11),
        lambda r: r.select((r.t_s < 3 * HOUR_S) | (r.t_s > 9 * HOUR_S)),
    ],
    ids=["drift", "no background", "glitch", "dip", "gap"],
)
def test_clean_air_raises_nothing(change):
    assert watched(change(fence(30, drift_share=0.4))) == []


def test_a_puff_ends_within_minutes_and_steady_gas_never_does():
    (puff,) = watched(fence(1.4, Leak(1, 1 + 1 / 60), step_s=1.0))
    assert puff.end_s - puff.start_s < 90
    for start_h, factor in ((3, 4), (0, 50)):
        (steady,) = watched(scaled(fence(20), factor, start_h, 20, sensor=2))
        assert steady.ongoing and steady.sensors == (2,)


def test_gas_that_is_everywhere_gets_no_rate():
    (event,) = watched(scaled(fence(6), 3, 3, 4))
    assert event.source.rate_g_h is None and event.status == "uncertain"


def test_a_sensor_that_stops_or_reads_zero_is_reported_and_raises_nothing():
    readings = scaled(fence(8), 0, 2, 5, sensor=1)
    watcher = Watcher()
    assert not watcher.observe(readings.select((readings.sensor != 4) | (readings.t_s < 6 * HOUR_S)))
    assert watcher.silences() == [(1, 2 * HOUR_S - 60, 5 * HOUR_S), (4, 6 * HOUR_S - 60, None)]
    assert (watcher.working_sensors(), watcher.working_sensors(waited_s=600)) == (7, 0)


def test_batches_a_separate_wind_and_a_restart_change_nothing(tmp_path):
    readings, watcher, found = fence(7, LEAK), Watcher(facts=METHANE), []
    for minute in range(7 * 60):
        batch = readings.select(slice(8 * minute, 8 * minute + 8))
        watcher.observe_wind(batch.t_s[0], batch.wind_m_s[0])
        for rows in (slice(3), slice(3, 8)):
            found += watcher.observe(replace(batch, wind_m_s=None).select(rows))
        if minute == 200:
            watcher.flush()
            save_watch(tmp_path / "state.json", watcher)
            restore_watch(tmp_path / "state.json", watcher := Watcher(facts=METHANE))
    assert found == watched(readings)


@pytest.mark.parametrize("text", ['{"version": 2}', '{"version": 1}', "[1", "null"])
def test_an_unusable_state_is_refused(tmp_path, text):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(InputError, match="not a usable watch state"):
        restore_watch(tmp_path / "state.json", Watcher())


def test_the_watch_goes_on_after_its_clock_steps_back():
    readings, watcher, found = fence(7, LEAK), Watcher(), []
    readings = replace(readings, t_s=readings.t_s + 1e6 * (readings.t_s < HOUR_S))
    for minute in range(7 * 60):
        found += watcher.observe(readings.select(slice(8 * minute, 8 * minute + 8)))
    assert [(event.start_s, event.end_s) for event in found] == [pytest.approx((7200, 18_000), abs=900)]


def test_memory_is_bounded_however_long_a_leak_lasts(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "MOST_ROWS", 2000)
    readings, watcher, sizes = fence(72, Leak(1, 72), sensors=12), Watcher(), []
    for day in range(3):
        watcher.observe(readings.select(readings.t_s // (24 * HOUR_S) == day))
        save_watch(tmp_path / "state.json", watcher)
        sizes.append((tmp_path / "state.json").stat().st_size)
    assert watcher.event_count == 1 and sizes[2] < 1.2 * sizes[0]
    assert math.dist(watcher.ongoing().source.position, LEAK.position_m) < 6


def test_candidates_share_the_probability_with_somewhere_else():
    far = [Candidate("valve", (-25, 20, 2), (-25, 20, 2)), Candidate("shed", (-30, -30, 0), (-22, -22, 3))]
    near = Candidate("tank", (10, -12, -math.inf), (16, -9, math.inf))
    for candidates, likeliest in (([*far, near], "tank"), (far, ELSEWHERE)):
        (event,) = watched(fence(6, LEAK), Facts(candidates=candidates))
        chances = event.source.candidates
        assert next(iter(chances)) == likeliest and chances[likeliest] > 0.8
        assert sum(chances.values()) == pytest.approx(1) and len(chances) == len(candidates) + 1
