import math
import re
from pathlib import Path

import pytest

from plume_common.errors import InputError
from plume_locator.nodes.launch_plan import (
    NODE_SETTINGS,
    TOPICS,
    check_arguments,
    remappings,
    robot_plan,
    simulation_plan,
)
from plume_locator.parameter_files import checked_parameters
from plume_locator.sim import stage
from plume_locator.sim.graph_settings import SimulatorSettings

ROOT = Path(__file__).parents[2]


def simulate(tmp_path, text, shipped="sim.yaml"):
    (tmp_path / "my.yaml").write_text(text)
    paths = [ROOT / "config" / shipped, tmp_path / "my.yaml"]
    return simulation_plan(checked_parameters(paths, "", NODE_SETTINGS))


@pytest.mark.parametrize("heading", ["/**", "locator"])
def test_a_simulation_takes_the_users_bounds_and_heights(tmp_path, heading):
    values = "{bounds: [0, 0, 0, 4, 4, 2], sensor_heights: [0.2, 0.5, 1.1]}"
    plan = simulate(tmp_path, f"{heading}: {{ros__parameters: {values}}}")
    assert plan["locator"]["bounds"] == [0, 0, 0, 4, 4, 2]
    assert plan["sampler"]["sensor_heights"] == plan["locator"]["sensor_heights"] == [0.2, 0.5, 1.1]
    assert stage.staged_scenario(SimulatorSettings(**plan["simulator"])).sensor_heights_m == (0.2, 0.5, 1.1)


def test_the_robots_own_file_serves_in_a_simulation(tmp_path):
    plan = simulate(tmp_path, (ROOT / "config/robot.yaml").read_text(), "gazebo.yaml")
    assert plan["gas_sensor"]["port"] == plan["simulator"]["port"] != "auto"
    assert plan["follower"]["required_switches"] == ["none"]


def test_the_locator_plans_for_the_followers_body_and_map(tmp_path):
    locator = simulate(tmp_path, "follower: {ros__parameters: {robot_radius_m: 0.3, use_map: false}}")[
        "locator"
    ]
    assert (locator["robot_radius_m"], locator["use_map"]) == (0.3, False)


def test_a_simulation_leaves_the_driving_to_your_own_follower(tmp_path):
    assert "follower" not in simulate(tmp_path, "locator: {ros__parameters: {own_follower: true}}")


def test_without_the_kobukis_messages_the_simulated_robot_needs_no_switches(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "find_spec", lambda _: None)
    assert simulate(tmp_path, "")["follower"]["required_switches"] == ["none"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gas_sensor: {ros__parameters: {port: /dev/ttyACM0}}", "its own Arduino"),
        ("/**: {ros__parameters: {use_sim_time: false}}", "its own clock"),
        ("simulator: {ros__parameters: {site: building, wind_m_s: [1, 0]}}", "leave wind_m_s out"),
        ("simulator: {ros__parameters: {scene: a.npz, room: [0, 0, 0, 4, 4, 2]}}", "leave room out"),
        (
            "sampler: {ros__parameters: {sensor_heights: [1]}}\n"
            "locator: {ros__parameters: {sensor_heights: [2]}}",
            "differs between nodes",
        ),
    ],
)
def test_what_a_simulation_cannot_apply_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        simulate(tmp_path, text)


@pytest.mark.parametrize(("name", "cure"), [("bound", "did you mean bounds"), ("speed_m_s", "config:=FILE")])
def test_an_unknown_launch_argument_is_refused(name, cure):
    with pytest.raises(InputError, match=f"no argument {name}; .*{cure}"):
        check_arguments(["config", name], ["bounds", "config"])


def test_the_switches_follow_a_kobuki_driver_into_its_namespace():
    rules = dict(remappings({"velocity_topic": "/kobuki/commands/velocity", "cliff_topic": "edge"}))
    assert (rules["events/bumper"], rules["events/cliff"]) == ("/kobuki/events/bumper", "edge")
    assert remappings({"velocity_topic": "cmd_vel", "scan_topic": "scan"}) == [
        ("commands/velocity", "cmd_vel")
    ]


def test_the_gaden_recipe_brings_its_wind_in_the_maps_frame(graph, tmp_path):
    from geometry_msgs.msg import TransformStamped, Vector3Stamped
    from nav_msgs.msg import Odometry
    from olfaction_msgs.msg import Anemometer
    from tf2_msgs.msg import TFMessage

    recipe = (ROOT / "docs/robot.md").read_text().partition("### GADEN")[2]
    (tmp_path / "gaden.yaml").write_text(re.search(r"```yaml\n(.*?)```", recipe, re.DOTALL)[1])
    plan = robot_plan(checked_parameters([tmp_path / "gaden.yaml"], "", NODE_SETTINGS))
    arguments = dict(re.findall(r"(\w+):=(\S+)", recipe))
    words = [word for rule in remappings(arguments) for word in ("-r", ":=".join(rule))]
    graph.start("plume_locator.nodes.sampler", *words, **plan["sampler"])

    link, pose = TransformStamped(child_frame_id="odom"), Odometry(child_frame_id="base")
    wind = Anemometer(wind_speed=0.5, wind_direction=math.pi / 2)
    link.header.frame_id, pose.header.frame_id, wind.header.frame_id = "map", "odom", "map"
    pose.pose.pose.orientation.z, pose.pose.pose.orientation.w = 0.6, 0.8
    sent = [
        (graph.publisher(type(message), topic, subscribers=0), message)
        for topic, message in [
            ("/tf", TFMessage(transforms=[link])),
            (arguments["odom_topic"], pose),
            ("/fake_anemometer/WindSensor_reading", wind),
        ]
    ]
    winds = graph.collect(Vector3Stamped, "wind")
    graph.probe.create_timer(0.1, lambda: [publisher.publish(message) for publisher, message in sent])
    graph.wait_for(lambda: winds, "the wind")
    assert (winds[0].vector.x, winds[0].vector.y) == pytest.approx((0, 0.5), abs=1e-6)
    assert "gas_sensor" not in plan


def test_every_topic_that_comes_from_outside_has_a_launch_argument(graph):
    rules = remappings({name: f"outside/{name}" for name in TOPICS})
    words = [word for rule in rules for word in ("-r", ":=".join(rule))]
    nodes = {"sampler": {}, "follower": {"use_nav2": True}, "locator": {"bounds": [0, 0, 0, 4, 4, 2]}}
    for node, parameters in nodes.items():
        graph.start(f"plume_locator.nodes.{node}", *words, use_sim_time=True, **parameters)

    def topics(look_up):
        return {name for node in nodes for name, _ in look_up(node, graph.namespace)}

    def heard():
        return topics(graph.probe.get_subscriber_names_and_types_by_node)

    graph.wait_for(lambda: set(nodes) <= set(graph.probe.get_node_names()), "the nodes")
    last_made = ("outside/anemometer_topic", "outside/core_topic", "wind")
    graph.wait_for(
        lambda: {f"{graph.namespace}/{name}" for name in last_made} <= heard(), "their subscriptions"
    )
    inputs = heard() - topics(graph.probe.get_publisher_names_and_types_by_node)
    assert not [name for name in inputs if "/outside/" not in name]
