from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.recording.playback import Playback


def test_readings_come_in_batches_when_they_are_due(sweep):
    batches = Playback(sweep, most_ahead=100).advance(1.2, taken_s=0)
    assert [batch.t_s.tolist() for batch in batches] == [[100, 100], [100.5, 100.5], [101, 101]]


def test_playback_waits_for_a_slow_listener_and_loses_nothing(sweep):
    playback = Playback(sweep, most_ahead=50)
    batches = playback.advance(1e6, taken_s=0)
    assert len(batches) == 50 and playback.advance(1, taken_s=0) == []
    while not playback.is_over(batches[-1].t_s[0]):
        batches += playback.advance(0, batches[-1].t_s[0])
    np.testing.assert_array_equal(np.concatenate([batch.value for batch in batches]), sweep.value)
    playback.rewind()
    assert playback.advance(0, batches[-1].t_s[0])[0].t_s[0] == 100


def test_a_table_that_starts_at_zero_gets_stamps_that_do_not(sweep):
    assert Playback(replace(sweep, t_s=sweep.t_s - 100, sensor=None), 9).advance(0, 0)[0].t_s[0] == 1


def test_a_table_without_times_is_refused(sweep):
    with pytest.raises(InputError, match=r"no times.*plume-locator locate"):
        Playback(replace(sweep, t_s=None), 9)
