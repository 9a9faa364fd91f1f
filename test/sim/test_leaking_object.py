"""From the simulated camera to the name of the object that leaks."""

import itertools
import json

import numpy as np
import pytest

from plume_locator import cli
from plume_locator.placing.geometry import Transform
from plume_locator.placing.objects import MOST_OBJECTS, ObjectMemory
from plume_locator.placing.transform_tree import TransformTree
from plume_locator.sim import camera
from plume_locator.sim.furniture import Room, box, furnish
from plume_locator.sim.objects import Thing
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings
from seg_nodes import cli as segment_cli
from seg_nodes.cloud.files import write_cloud


def cube(x_m, y_m, width_m=0.4):
    return np.array([(x_m, y_m, 0), (x_m + width_m, y_m + 0.4, 0.8)])


def test_sightings_become_lasting_objects_whatever_their_order_and_odd_frames():
    memory, rng = ObjectMemory(((0, 0, 0), (9, 9, 2)), taken_names=["object_1"]), np.random.default_rng(0)
    memory.add_frame(
        [cube(1, 1, 2.2), cube(6, 6), cube(12, 1), cube(np.nan, 1)]
    )  # a lump of three, and scraps
    assert not memory.candidates()
    names = []
    for frame in range(30):
        seen_m = [cube(x_m, 1, rng.uniform(0.2, 0.4)) + rng.normal(0, 0.02, 3) for x_m in (1, 1.9, 2.8)]
        memory.add_frame([cube(1, 1, 1.3)] if frame == 9 else [*rng.permutation(seen_m), cube(12, 1)])
        names.append({round(each.low_m[0]): each.name for each in memory.candidates()})
    assert all(each == names[-1] for each in names[2:])
    assert sorted(names[-1].values()) == ["object_2", "object_3", "object_4"]
    assert all(np.subtract(each.high_m, each.low_m)[0] < 0.5 for each in memory.candidates())


def test_the_memory_is_bounded_and_keeps_what_was_seen_often():
    memory = ObjectMemory(None)
    for _ in range(20):
        memory.add_frame([cube(-5, 0)])
    for row in range(16):
        memory.add_frame([cube(x_m, row // 2) for x_m in range(40)])
    assert len(memory.candidates()) == MOST_OBJECTS and memory.candidates()[0].low_m[0] == -5


def test_a_frame_is_not_placed_by_the_pose_of_another_moment():
    tree = TransformTree()
    for t_s in (10.0, 11.0):
        tree.add("odom", "base", t_s, Transform.planar(t_s, 0, 0))
    assert tree.lookup("odom", "base", 10.5, slack_s=0.05).position[0] == 10.5
    assert [tree.lookup("odom", "base", t_s, slack_s=0.05) for t_s in (9.9, 11.1)] == [None, None]


@pytest.mark.parametrize("seed", range(3))
def test_objects_stand_apart_with_each_leak_on_one_and_change_nothing_else(seed):
    scenario = random_scenario(seed, SimSettings(objects=6, leaks=2))
    things = furnish(scenario, 2).objects
    assert len(things) == 6 and scenario.leaks == random_scenario(seed, SimSettings(leaks=2)).leaks
    assert min(a.gap_m(b.rim_m).min() for a, b in itertools.combinations(things, 2)) > 0.499
    for leak_m, thing in zip(scenario.leaks_m, things, strict=False):
        assert abs(thing.gap_m(np.array(leak_m))) < 1e-9 and thing.height_m > leak_m[2]


def test_from_files_the_leaking_object_is_named_and_drawn(tmp_path, capsys):
    things = [Thing(box((2.75, y_m), (0.5, 0.5)), 0.8) for y_m in (3.0, 4.1)]
    room, pose = Room([box((4, 3), (9, 7))], [], things), (5.0, 3.5, np.pi)
    points_m = camera.RAYS * camera.DepthCamera(room, random_scenario(0)).depth_m(pose)[..., None]
    write_cloud(tmp_path / "frame.pcd", points_m, np.zeros(points_m.shape[:2], int))
    flags = ["--pose", *(f"{value:.6f}" for part in Transform.planar(*pose) @ camera.MOUNT for value in part)]
    assert not segment_cli.main(["objects", f"{tmp_path}/frame.pcd", "-o", f"{tmp_path}/seen.pcd", *flags])

    # A plume along +x, from the side of the first object.
    x, y, z = np.mgrid[0.5:7.6:0.25, 1:5.1:0.2, 0.3:1:0.3].reshape(3, -1)
    width = 0.1 + 0.2 * (x - 3).clip(0)
    ppm = np.exp(-((x - 3).clip(max=0) ** 2 + (y - 3) ** 2 + (z - 0.6) ** 2) / (2 * width**2)) / width**2
    rows = np.column_stack([x, y, z, np.random.default_rng(0).normal(0.4 + ppm, 0.01)])
    np.savetxt(tmp_path / "gas.csv", rows, delimiter=",", header="x,y,z,ppm", comments="")
    capsys.readouterr()
    flags = [f"--candidates={tmp_path}/seen_objects.csv", "--json", f"--report={tmp_path}/page.html"]
    assert not cli.main(["locate", f"{tmp_path}/gas.csv", *flags])
    (source,) = json.loads(capsys.readouterr().out)["sources"]
    page = (tmp_path / "page.html").read_text()
    (drawn,) = json.loads(page.split('type="application/json">')[1].split("</script>")[0])["likeliest"]
    assert len(source["candidates"]) == 3 and drawn["name"] == source["likeliest"]
    assert np.ravel(drawn["corners"]) == pytest.approx([2.5, 2.75, 0, 3, 3.25, 0.8], abs=0.1)


def test_simulate_tells_of_every_true_leak_and_gives_its_mq3s_no_rate(tmp_path, capsys):
    (tmp_path / "places.csv").write_text("name,x,y\n<b>valve</b>,1,1\n")
    flags = ["--leaks=2", "--find-all", "--gas=ethanol", "--anemometer", "--time-budget-s=150", "--seed=3"]
    flags += [
        f"--candidates={tmp_path}/places.csv",
        f"--report={tmp_path}/page.html",
        f"--export={tmp_path}/out",
    ]
    assert not cli.main(["simulate", *flags])
    text, page = capsys.readouterr().out, (tmp_path / "page.html").read_text()
    assert text.count("Truth:") == 2 and "Cleared:" in text and "Likely:" in text
    assert "not calibrated" in text and "g/h" not in text
    assert "From the true sources" in page and "Site cleared" in page and "<b>valve" not in page
    assert 0 <= json.loads((tmp_path / "out/export.json").read_text())["cleared_share"] <= 1
