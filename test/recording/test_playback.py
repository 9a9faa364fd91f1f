import threading
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.source import Candidate
from plume_locator.core.stream import Reading, Wind, stream_from
from plume_locator.estimation.sources import NO_FACTS, Facts
from plume_locator.mission.observer import Observer
from plume_locator.mission.suspects import Suspects
from plume_locator.recording.briefing import Briefing
from plume_locator.recording.playback import Playback

EAST = Area(((3, 0), (5, 0), (5, 4), (3, 4)))
TANK = Candidate("tank", (1, 2, -np.inf), (1.5, 2, np.inf))


def test_readings_come_in_batches_when_they_are_due_each_with_its_robots_newest_wind():
    low, high, later, last = (Reading(t_s, (0, 0, 1), 5.0, 0, False) for t_s in (1.0, 1.0, 1.5, 3.0))
    wind = Wind(1.2, (1, 2))
    playback = Playback(
        [low, high, Wind(1.1, (3, 4)), wind, Wind(1.3, (5, 6), robot=1), later, last], most_ahead=100
    )
    assert playback.advance(1.0, taken_s=0) == [(None, [low, high]), (wind, [later])]


def test_playback_waits_for_a_slow_listener_and_loses_nothing(sweep):
    playback = Playback(stream_from(sweep), most_ahead=50)
    batches = playback.advance(1e6, taken_s=0)
    assert len(batches) == 50 and playback.advance(1, taken_s=0) == []
    while not playback.is_over(taken_s := batches[-1].readings[0].t_s):
        batches += playback.advance(0, taken_s)
    assert [reading.ppm for batch in batches for reading in batch.readings] == sweep.value.tolist()
    playback.rewind()
    assert playback.advance(0, taken_s) == batches[:1]


def test_a_table_that_starts_at_zero_gets_stamps_that_do_not(sweep):
    table = replace(sweep, t_s=sweep.t_s - 100, sensor=None, saturated=None, wind_m_s=np.ones((800, 2)))
    wind, reading, *_ = stream_from(table)
    assert (wind, reading.t_s, reading.sensor) == ((1, (1, 1), 0), 1, 0)


def test_a_table_without_times_is_refused(sweep):
    with pytest.raises(InputError, match=r"no times.*plume-locator locate"):
        list(stream_from(replace(sweep, t_s=None)))


def test_a_passive_locator_does_not_find_a_leak_outside_the_recorded_area(sweep):
    woken = threading.Event()
    observer = Observer(((0, 0, 0), (5, 4, 2)), woken.set)
    observer.take_recorded(EAST, NO_FACTS)
    observer.add_samples("odom", list(stream_from(sweep)), (0, 0, 0))
    observer.update()
    assert woken.wait(60)
    observer.update()
    estimate = observer.progress.findings.estimate
    assert estimate.status == "uncertain" and "outside the area" in estimate.notes[0]


def test_a_briefing_arrives_whole():
    briefing = Briefing(3, replace(EAST, keep_out=(EAST.polygon,)), Facts("methane", "ppb", (TANK,)))
    assert Briefing.from_text(briefing.as_text()) == briefing


@pytest.mark.parametrize("text", ["", "7", '[99, [], [], "", "", []]', '[0, [], [], "ether?", "", []]'])
def test_a_damaged_briefing_is_refused(text):
    with pytest.raises(InputError):
        Briefing.from_text(text)


def test_the_locators_own_gas_and_unit_win_over_the_recorded_ones():
    suspects = Suspects(Facts("ethanol", "ppb"))
    suspects.take_recorded(Facts("methane", "ppm", (TANK,)))
    assert suspects.facts("odom") == ("ethanol", "ppb", (TANK,))
    suspects.take_recorded(Facts(unit="raw"))
    assert suspects.facts("odom") == ("ethanol", "raw", ())
