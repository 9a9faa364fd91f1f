import math
import time

import pytest
from fixed_site import HOUR_S, Leak, fence

from plume_common.errors import InputError
from plume_locator.nodes.launch_plan import watch_plan

READINGS = fence(5, Leak(1, 3))
START_S = 1.7e9


def test_the_arduino_is_read_only_where_its_channels_have_positions():
    placed = {"gas_sensor": {}, "watcher": {"sensor_positions": [0, 0, 1]}, "locator": {}}
    assert list(watch_plan(placed, {})) == ["gas_sensor", "watcher"]
    assert list(watch_plan(placed, {"gas_topic": "/mine"})) == ["watcher"]
    with pytest.raises(InputError, match="give sensor_positions"):
        watch_plan({**placed, "watcher": {}}, {"port": "/dev/ttyACM0"})


def test_an_alarm_outlasts_a_crash_and_ends_with_the_leak(graph):
    from geometry_msgs.msg import Vector3, Vector3Stamped
    from plume_interfaces.msg import Alarm, Gas, LeakEvent, Samples
    from std_msgs.msg import Header
    from std_srvs.srv import Trigger

    from plume_locator.nodes.convert import LATCHED, point, stamp

    places_m = READINGS.position_m[:8]
    settings = {"gas": "methane", "gas_unit": "ppm", "update_s": 0.1}
    node = graph.start("plume_locator.nodes.watcher", sensor_positions=places_m.ravel().tolist(), **settings)
    events, wind = graph.collect(LeakEvent, "leak_events"), graph.publisher(Vector3Stamped, "wind")

    def send(publisher, minutes, message, readings=READINGS):
        for minute in minutes:
            header, (u, v) = (
                Header(stamp=stamp(START_S + 60 * minute)),
                readings.wind_m_s[8 * minute].tolist(),
            )
            wind.publish(Vector3Stamped(header=header, vector=Vector3(x=u, y=v)))
            publisher.publish(message(header, readings.value[8 * minute : 8 * minute + 8].tolist()))
            time.sleep(0.004)

    gas = graph.publisher(Gas, "gas", 1000)
    gas.publish(Gas(ppm=[1.0]))
    send(gas, range(150), lambda header, ppm: Gas(header=header, ppm=ppm))
    graph.wait_for(lambda: events and events[-1].last_gas.sec > START_S + 2.3 * HOUR_S, "an update")
    assert events[-1].ongoing and "1 readings and 8 positions" in node.output
    node.kill()

    graph.start("plume_locator.nodes.watcher", **settings)
    samples = graph.publisher(Samples, "samples", 1000)
    alarms = graph.collect(Alarm, "alarm", LATCHED)
    graph.wait_for(lambda: alarms and alarms[-1].active and alarms[-1].event == 1, "the alarm")
    seven = {"sensor": range(7), "position": [point(place_m) for place_m in places_m[:7]]}
    send(samples, range(150, 300), lambda header, ppm: Samples(header=header, ppm=ppm[:7], **seven))
    graph.wait_for(lambda: not events[-1].ongoing and not alarms[-1].active, "the end")
    event, leak = events[-1], events[-1].leak
    assert (event.number, list(alarms[-1].silent_sensors), alarms[-1].working_sensors) == (1, [7], 7)
    assert event.start.sec - START_S == pytest.approx(HOUR_S, abs=600)
    assert math.dist((leak.position.x, leak.position.y), (12, -8)) < 8
    assert leak.rate_low_g_h < 2000 < leak.rate_high_g_h

    assert graph.call(Trigger, "reset_watch", Trigger.Request()).success
    graph.wait_for(lambda: not alarms[-1].silent_sensors, "the silent sensor to be forgotten")

    two = fence(11, Leak(5.5, 9.5), Leak(5.5, 9.5, (-15.0, 14.0, 2.0)))
    eight = {"sensor": range(8), "position": [point(place_m) for place_m in places_m]}
    send(samples, range(300, 660), lambda header, ppm: Samples(header=header, ppm=ppm, **eight), two)
    graph.wait_for(lambda: sum(e.number == 2 and not e.ongoing for e in events) == 2, "a message a leak")
    assert events[-2].header == events[-1].header
    assert sorted(event.leak.position.x for event in events[-2:]) == pytest.approx([-15, 12], abs=6)
