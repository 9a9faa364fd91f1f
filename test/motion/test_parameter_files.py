from pathlib import Path
from xml.etree import ElementTree

import pytest

from plume_common.errors import InputError
from plume_locator.nodes.launch_plan import NODE_SETTINGS
from plume_locator.parameter_files import checked_parameters, node_parameters, parse_numbers
from plume_locator.sim.stage import LAB

ROOT = Path(__file__).parents[2]


def read(tmp_path, text, namespace="", node="follower"):
    (tmp_path / "my.yaml").write_text(text, encoding="utf-8")
    return checked_parameters([ROOT / "config/robot.yaml", tmp_path / "my.yaml"], namespace, NODE_SETTINGS)[
        node
    ]


@pytest.mark.parametrize(
    "heading", ["follower", "/follower", "/**/follower", "/**", "/lab/r1/follower", "\ufefffollower"]
)
def test_a_users_section_reaches_the_node_under_a_namespace(tmp_path, heading):
    assert (
        read(tmp_path, f"{heading}:\r\n  ros__parameters:\r\n    speed_m_s: 0.1", "lab/r1")["speed_m_s"]
        == 0.1
    )


@pytest.mark.parametrize("heading", ["locator", "/r2/follower", "/r2/**", "image_segmenter"])
def test_other_nodes_sections_do_not(tmp_path, heading):
    text = f"{heading}: {{ros__parameters: {{speed_m_s: 0.1}}}}\n/r1/sampler: {{ros__parameters: {{}}}}"
    assert read(tmp_path, text, "r1")["speed_m_s"] == 0.3


def test_a_wildcards_parameter_goes_to_the_nodes_that_have_it(tmp_path):
    text = "/**: {ros__parameters: {use_nav2: true, use_sim_time: true}}"
    assert read(tmp_path, text)["use_nav2"]
    assert set(read(tmp_path, text, node="gas_sensor")) == {"port", "baud_rate", "use_sim_time"}


def test_a_nodes_own_section_wins_over_a_wildcard_after_it(tmp_path):
    text = "follower: {ros__parameters: {speed_m_s: 0.1}}\n/**: {ros__parameters: {speed_m_s: 0.5}}"
    assert read(tmp_path, text)["speed_m_s"] == 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed_m_s: 0.1", "speed_m_s is not under a node's ros__parameters"),
        ("a: [", "is not YAML"),
        ("/**/folower: {ros__parameters: {speed_m_s: 0.1}}", "folower names none .* did you mean follower"),
        ("/**/Follower: {ros__parameters: {speed_m_s: 0.1}}", "did you mean follower"),
        ("/robot1/follower: {ros__parameters: {speed_m_s: 0.1}}", "is not for the namespace /;"),
        ("/**: {ros__parameters: {speed_m_s: 0.1}}\n/**: {ros__parameters: {}}", "repeated on line 2"),
        ("/**: {ros__parameters: {speed_m_s: 0.1, speed_m_s: 0.5}}", "speed_m_s is repeated"),
        ("/**: {ros__parameters: {sped_m_s: 0.1}}", "no parameter sped_m_s; did you mean speed_m_s"),
        ("sampler: {ros__parameters: {speed_m_s: 0.1}}", "sampler has no parameter speed_m_s"),
        ("follower: {ros__parameters: {speed_m_s: }}", "speed_m_s is empty; set it to a number"),
        ("follower: {ros__parameters: {required_switches: []}}", "required_switches is empty; .*none"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"my.yaml.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize("text", ["[0,-3,0,8,6,2.5]", "0 -3 0 8 6 2.5", "((0, -3, 0), (8, 6, 2.5))"])
def test_bounds_may_be_typed_in_several_ways(text):
    assert parse_numbers("bounds", text) == [0, -3, 0, 8, 6, 2.5]


def test_the_shipped_robot_file_neither_starts_a_search_nor_makes_up_bounds():
    locator = node_parameters([ROOT / "config/robot.yaml"], "", "locator")
    assert locator["autostart"] is False and "bounds" not in locator


def test_the_gazebo_plume_comes_from_the_source_in_the_world():
    pose = ElementTree.parse(ROOT / "worlds/lab.sdf").findtext("world/model[@name='source']/pose")
    assert list(map(float, pose.split()[:2])) == LAB["source_m"][:2]
