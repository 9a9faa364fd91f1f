"""How often a search names the object that leaks, through the camera, the segmenter and the merging.

    python benchmarks/leaking_object.py --seeds 1000 1080

A run is right if the first source's likeliest candidate is a box whose centre is nearer to the leaking object
than to any other, and within 0.25 m of it. "somewhere else", and a run without a source, are wrong.
"""

import argparse
import math
import time

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import binomtest

from plume_locator import Search
from plume_locator.placing.geometry import Transform
from plume_locator.placing.objects import ObjectMemory, upright_box_m
from plume_locator.sim import camera
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SITES, SimSettings
from seg_nodes import segment_objects
from seg_nodes.cloud.sampling import NoSurfaceError

ON_OBJECT_M = 0.25


def sightings_m(depth_m, believed_pose):
    try:
        objects = segment_objects((camera.RAYS * depth_m[..., None]).astype(np.float32)).objects
    except NoSurfaceError:
        return []
    placing = Transform.planar(*believed_pose) @ camera.MOUNT
    return [
        upright_box_m(
            placing @ Transform(tuple(each.box_centre), tuple(Rotation.from_matrix(each.box_axes).as_quat())),
            each.box_size,
        )
        for each in objects
        if each.kind == "object"
    ]


def run(seed, settings):
    scenario = random_scenario(seed, settings)
    search, memory = (
        Search(scenario.bounds, scenario.sensor_heights_m, seed=seed),
        ObjectMemory(scenario.bounds),
    )
    mission = Mission(search, scenario)
    robot, due_s = mission.world.robot, 0.0
    eye = camera.DepthCamera(robot.room, scenario)

    def look():
        nonlocal due_s
        if mission.world.t_s >= due_s:
            due_s += camera.PERIOD_S
            memory.add_frame(sightings_m(eye.depth_m(robot.pose), robot.odometry))
            search.candidates = memory.candidates()

    estimate = mission.run(on_tick=look)
    chances = estimate.sources[0].candidates if estimate.sources else {}
    name, chance = next(iter(chances.items()), ("", 0))
    is_right = False
    for box in search.candidates:
        if box.name == name:
            # Where the robot would find the box now, by the odometry that it has.
            to_truth = Transform.planar(*robot.pose) @ Transform.planar(*robot.odometry).inverse()
            centre_m = np.array(to_truth.apply(np.add(box.low_m, box.high_m) / 2))
            gaps_m = [thing.gap_m(centre_m) for thing in robot.room.objects]
            is_right = bool(np.argmin(gaps_m) == 0 and gaps_m[0] <= ON_OBJECT_M)
    print(
        f"seed {seed}: {'right' if is_right else 'WRONG'}, {name or 'none'} at {chance:.2f}, "
        f"{len(search.candidates)} candidates for {len(robot.room.objects)} objects, {estimate.status}, "
        f"{math.dist(estimate.position, scenario.source_m):.2f} m off after {search.elapsed_s:.0f} s",
        flush=True,
    )
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1080), metavar=("FIRST", "END"))
    parser.add_argument("--objects", type=int, default=6)
    parser.add_argument("--site", choices=SITES, default="room")
    arguments = parser.parse_args()
    settings = SimSettings(site=arguments.site, objects=arguments.objects, scan_hz=5, solid_source=True)
    results = [run(seed, settings) for seed in range(*arguments.seeds)]
    low, high = binomtest(sum(results), len(results)).proportion_ci(method="wilson")
    print(
        f"{sum(results)} of {len(results)} right: {np.mean(results):.0%} (95 %: {low:.0%} to {high:.0%}), "
        f"in {time.process_time():.0f} s of CPU"
    )


if __name__ == "__main__":
    main()
