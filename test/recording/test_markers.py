from pathlib import Path

import numpy as np
import pytest
import yaml

from plume_locator.core.estimate import Estimate
from plume_locator.core.trace import Step

FOUND = Estimate.round((1, 2, 0.4), 0.25, "found")
RVIZ = yaml.safe_load((Path(__file__).parents[2] / "config/plume.rviz").read_text())


@pytest.fixture
def received(graph):
    """The markers by namespace, as heard with the topic and durability in the RViz configuration."""
    from std_msgs.msg import Header
    from visualization_msgs.msg import MarkerArray

    from plume_locator.nodes.convert import LATCHED
    from plume_locator.nodes.markers import search_markers

    (topic,) = (
        shown["Topic"] for shown in RVIZ["Visualization Manager"]["Displays"] if shown["Name"] == "Search"
    )
    assert topic["Durability Policy"] == "Transient Local"

    def received(*search):
        graph.probe.create_publisher(MarkerArray, "markers", LATCHED).publish(
            search_markers(Header(), *search)
        )
        heard = graph.collect(MarkerArray, topic["Value"], LATCHED)
        graph.wait_for(lambda: heard)
        return {marker.ns: marker for marker in heard[0].markers}

    return received


def test_markers_show_the_path_the_plan_and_the_estimate(received, sweep):
    markers = received(((0, 0, 0), (5, 4, 2)), sweep, [Step(1.0, (3, 1, 0), np.ones((4, 3)), FOUND)], FOUND)
    counts = {name: len(markers[name].points) for name in ("bounds", "readings", "waypoints", "clusters")}
    assert counts == {"bounds": 24, "readings": 400, "waypoints": 1, "clusters": 4}
    readings = markers["readings"]
    brightest = readings.points[np.argmax([colour.r + colour.g for colour in readings.colors])]
    assert (brightest.x, brightest.y, brightest.z) == tuple(sweep.position_m[sweep.value.argmax()])
    assert markers["goal"].points[0].x == 3
    assert (markers["uncertainty"].scale.x, markers["uncertainty"].pose.position.y) == (0.5, 2)


def test_what_is_not_known_is_removed(received, sweep):
    markers = received(None, sweep.select(slice(0)), [], Estimate.round((0, 0, 0), 5, "no_gas"))
    assert [marker.text for marker in markers.values() if marker.action != marker.DELETE] == ["no_gas"]
