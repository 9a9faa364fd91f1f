from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from plume_locator.core.estimate import Estimate
from plume_locator.core.source import Source
from plume_locator.core.trace import Step
from plume_locator.mission.progress import Findings

FOUND = Estimate.round((1, 2, 0.4), 0.25, "found")
RVIZ = yaml.safe_load((Path(__file__).parents[2] / "config/plume.rviz").read_text())
BOUNDS = (0, 0, 0), (5, 4, 2)


@pytest.fixture
def shown(graph):
    """What a viewer hears of some findings, with the types and topics in the RViz configuration."""
    from nav_msgs.msg import OccupancyGrid
    from sensor_msgs.msg import PointCloud2
    from std_msgs.msg import Header
    from visualization_msgs.msg import MarkerArray

    from plume_locator.nodes.convert import LATCHED
    from plume_locator.nodes.displays import Displays

    displays, heard = Displays(graph.probe), {}
    types = {"Map": OccupancyGrid, "PointCloud2": PointCloud2, "MarkerArray": MarkerArray}
    for display in RVIZ["Visualization Manager"]["Displays"]:
        topic = display.get("Topic", {}).get("Value")
        if topic in ("markers", "gas_map", "source_probability", "gas_cloud", "source_cloud"):
            assert display["Topic"]["Durability Policy"] == "Transient Local"
            heard[topic] = graph.collect(types[display["Class"].partition("/")[2]], topic, LATCHED)

    def shown(readings, estimate, steps=()):
        findings = Findings(estimate, BOUNDS, readings, 0.0, list(steps))
        graph.wait_for(lambda: displays.show(Header(), findings) or all(heard.values()))
        return {topic: messages.pop() for topic, messages in heard.items()}

    return shown


def added(heard):
    return [marker for marker in heard["markers"].markers if marker.action == marker.ADD]


def test_markers_show_the_path_the_plan_and_the_estimate(shown, sweep):
    heard = shown(sweep, FOUND, [Step(1.0, (3, 1, 0), np.ones((4, 3)), FOUND)])
    markers = {marker.ns: marker for marker in added(heard)}
    counts = {name: len(markers[name].points) for name in ("bounds", "readings", "waypoints", "clusters")}
    assert counts == {"bounds": 24, "readings": 400, "waypoints": 1, "clusters": 4}
    readings = markers["readings"]
    brightest = readings.points[np.argmax([colour.r + colour.g for colour in readings.colors])]
    assert (brightest.x, brightest.y, brightest.z) == tuple(sweep.position_m[sweep.value.argmax()])
    assert markers["goal"].points[0].x == 3
    assert (markers["uncertainty"].scale.x, markers["uncertainty"].pose.position.y) == (0.5, 2)


def test_the_grids_and_clouds_peak_at_the_source(shown, sweep):
    heard = shown(sweep, FOUND)
    for grid, within_m in [(heard["gas_map"], 0.5), (heard["source_probability"], 0.05)]:
        row, column = divmod(np.argmax(grid.data), grid.info.width)
        corner = grid.info.origin.position
        peak_m = np.multiply((column, row), grid.info.resolution) + np.array([corner.x, corner.y])
        assert max(grid.data) == 100 and peak_m == pytest.approx((1, 2), abs=within_m)
    for cloud, z_m in [(heard["gas_cloud"], 0.3), (heard["source_cloud"], 0.4)]:
        points = np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields], cloud.width)
        peak = points[points["intensity"].argmax()]
        assert (peak["x"], peak["y"]) == pytest.approx((1, 2), abs=0.5) and peak["z"] == pytest.approx(z_m)


def test_every_source_is_drawn_and_removed_once_it_rests_on_no_gas(shown, sweep):
    two = replace(FOUND, described=(*FOUND.sources, Source((3, 1, 1), 0.5, 40.0)))
    assert [marker.text for marker in added(shown(sweep, two)) if marker.text] == [
        "found\n0.25m",
        "found\n0.50m\n40g/h",
    ]
    unsmelt = replace(FOUND, status="uncertain", gas_seen=False)
    heard = shown(sweep.select(slice(0)), unsmelt, [Step(1.0, None, np.ones((4, 3)), unsmelt)])
    assert [(marker.ns, marker.text) for marker in added(heard)] == [("bounds", ""), ("status", "uncertain")]
    removed = {
        (marker.ns, marker.id) for marker in heard["markers"].markers if marker.action == marker.DELETE
    }
    assert {("estimate", 0), ("uncertainty", 1), ("status", 1)} <= removed
    assert set(heard["source_probability"].data) == {-1} and heard["source_cloud"].width == 0
