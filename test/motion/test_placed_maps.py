"""A map's way into the search frame, and on to the locator."""

import math

import numpy as np
import pytest
from scipy import ndimage

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FREE, OCCUPIED, UNKNOWN, FloorPlan
from plume_locator.placing.geometry import IDENTITY, Transform
from plume_locator.placing.maps import FramedPlan

BOUNDS = ((0, 0, 0), (8, 6, 2.5))
UPSIDE_DOWN = Transform((1, 5, 0), (1, 0, 0, 0))


def divided(cell_m):
    """4 by 3 m, with a thin wall along x = 1 m."""
    cells = np.zeros((round(3 / cell_m), round(4 / cell_m)))
    cells[:, round(1 / cell_m)] = OCCUPIED
    return FloorPlan.checked(cells, cell_m, (0, 0))


def cell_at(plan, place_m):
    column, row = np.floor((np.array(place_m[:2]) - plan.origin_m) / plan.resolution_m).astype(int)
    return plan.cells[row, column]


@pytest.mark.parametrize("cell_m", [0.01, 0.05, 0.25])
@pytest.mark.parametrize("placing", [Transform.planar(1, 2, 0), Transform.planar(3, 1, 0.7), UPSIDE_DOWN])
def test_a_placed_map_keeps_its_walls_whole_and_in_place(cell_m, placing):
    plan = FramedPlan("map", IDENTITY, divided(cell_m)).placed(placing, BOUNDS)
    walls_m = np.array([placing.inverse().apply((*wall_m, 0)) for wall_m in plan.wall_points_m()])
    assert np.abs(walls_m[:, 0] - 1 - cell_m / 2).max() < cell_m / 2 + 0.04
    assert cell_at(plan, placing.apply((3.8, 2.8, 0))) == FREE
    assert ndimage.label(plan.cells == FREE)[1] == 2


def test_only_what_lies_round_the_bounds_is_kept():
    grid = FramedPlan("map", IDENTITY, FloorPlan.checked(np.zeros((2000, 2000)), 0.05, (0, 0)))
    for yaw_rad in (0, 0.5):
        plan = grid.placed(Transform.planar(0, 0, yaw_rad) @ Transform.planar(-50, -50, 0), BOUNDS)
        assert plan.cells.size < 35_000 and UNKNOWN not in plan.cells
    assert grid.placed(Transform.planar(20, 0, 0), BOUNDS) is None
    with pytest.raises(InputError, match="flat"):
        grid.placed(Transform(rotation=(math.sqrt(0.5), 0, 0, math.sqrt(0.5))), BOUNDS)


def test_a_passive_locator_follows_its_map_and_outlives_a_bad_one(graph):
    from geometry_msgs.msg import TransformStamped
    from nav_msgs.msg import OccupancyGrid
    from plume_interfaces.msg import Samples
    from std_msgs.msg import Header
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED, occupancy_grid, point, stamp

    locator = graph.start("plume_locator.nodes.locator", passive=True, bounds=np.ravel(BOUNDS).tolist())
    plans = graph.collect(OccupancyGrid, "floor_plan", LATCHED)
    maps, samples = graph.publisher(OccupancyGrid, "map", LATCHED), graph.publisher(Samples, "samples")
    for second in range(1, 41):
        header, place = Header(stamp=stamp(second), frame_id="odom"), point((second / 10, 1, 0.3))
        samples.publish(Samples(header=header, sensor=[0], position=[place], ppm=[1.0], robot=place))
    maps.publish(OccupancyGrid(data=[0, 0]))
    graph.wait_for(lambda: "cannot use" in locator.output, "the complaint")

    maps.publish(occupancy_grid(Header(frame_id="map"), divided(0.05)))
    static = graph.publisher(TFMessage, "/tf_static", LATCHED, subscribers=0)
    link = TransformStamped(header=Header(frame_id="odom"), child_frame_id="map")
    link.transform.rotation.z = link.transform.rotation.w = math.sqrt(0.5)  # the wall then runs along x
    for y_m in (1.0, 2.0):
        plans.clear()
        link.transform.translation.x, link.transform.translation.y = 5.0, y_m
        static.publish(TFMessage(transforms=[link]))
        graph.wait_for(lambda: plans, "the plan in use")
        plan = FramedPlan.from_message(plans[-1]).placed(IDENTITY, None)
        assert plans[-1].header.frame_id == "odom"
        assert plan.wall_points_m()[:, 1] == pytest.approx(y_m + 1, abs=0.08)


@pytest.mark.parametrize("give_map", [True, False])
def test_in_a_building_the_search_gets_the_map_or_what_the_lidar_has_seen(graph, lab, give_map):
    from nav_msgs.msg import OccupancyGrid
    from scipy.spatial import KDTree
    from std_msgs.msg import Empty

    from plume_locator.nodes.convert import LATCHED
    from plume_locator.recording.load import load_recording
    from plume_locator.sim.graph_settings import SimulatorSettings
    from plume_locator.sim.stage import staged_scenario

    world = {"site": "building", "room": (), "source_m": (), "furniture": 0, "solid_source": False}
    lab = lab(locator={"autostart": True}, give_map=give_map, **world)
    plans = graph.collect(OccupancyGrid, "floor_plan", LATCHED)
    graph.wait_for(lambda: plans, "the plan in use", timeout_s=200)
    walls = KDTree(staged_scenario(SimulatorSettings(site="building")).scene.plan.wall_points_m())

    def fits(plan):
        errors_m = walls.query(plan.wall_points_m())[0]
        return len(errors_m) > (0.7 if give_map else 0.05) * walls.n and np.quantile(errors_m, 0.99) < 0.15

    if give_map:  # it must stay where it is, though its frame jumps
        lab.wait_until_searching()
        assert lab.call("pause").success
        lab.wait_until_stopped()  # a reset loses the last instant's turn, which would swing the whole frame
        graph.publisher(Empty, "commands/reset_odometry").publish(Empty())
        graph.wait_for(lambda: "reset or jumped" in lab.processes["sampler"].output, "the reset")
        plans.clear()
        assert lab.call("resume").success
        graph.wait_for(
            lambda: plans and fits(FramedPlan.from_message(plans[-1]).placed(IDENTITY, None)),
            "the new map",
        )
    lab.finish()
    assert fits(load_recording(lab.statuses[-1].log_path).plan)
