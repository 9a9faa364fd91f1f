import numpy as np
import pytest


def test_the_simulator_publishes_its_site_and_places_it_by_tf(graph):
    from conftest import require_ros

    require_ros("tf2_msgs.msg")
    from nav_msgs.msg import OccupancyGrid, Odometry
    from std_msgs.msg import Empty
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED
    from plume_locator.placing.transform_tree import TransformTree

    maps, links = graph.collect(OccupancyGrid, "true_map", LATCHED), graph.collect(TFMessage, "tf")
    truth = graph.collect(Odometry, "ground_truth")
    world = {"room": [0.0, 0.0, 0.0, 6.0, 4.0, 2.0], "source_m": [4.0, 3.0, 0.5], "furniture": 0}
    graph.start("plume_locator.nodes.simulator", "-r", "/clock:=clock", port=f"{graph.folder}/port", **world)
    graph.publisher(Empty, "commands/reset_odometry").publish(Empty())
    graph.wait_for(lambda: maps and truth and links and links[-1].transforms[0].transform.translation.x == 0)

    tree, info, at = TransformTree(), maps[0].info, truth[-1].pose.pose.position
    tree.add_message(links[-1], static=False)
    assert tree.lookup(maps[0].header.frame_id, "base_footprint").position == pytest.approx((at.x, at.y, 0))
    cells = np.argwhere(np.reshape(maps[0].data, (info.height, info.width)) == 100)[:, ::-1]
    solid_m = (cells + 0.5) * info.resolution + (info.origin.position.x, info.origin.position.y)
    assert np.ptp(solid_m, axis=0) == pytest.approx((7, 5), abs=0.1)
    stand_m = solid_m[np.all((solid_m > 0) & (solid_m < (6, 4)), axis=1)]
    assert stand_m.mean(axis=0) == pytest.approx((4, 3), abs=0.05)
