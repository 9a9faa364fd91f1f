"""Whole searches in furnished rooms, with the real follower and no ROS."""

import argparse
import math

import numpy as np
from tqdm import tqdm

from plume_locator import Search
from plume_locator.board import mq3
from plume_locator.mission.supervisor import SHORTEST_LEG_S
from plume_locator.motion.follower import GENTLE_M_S, Follower
from plume_locator.motion.settings import FollowerSettings
from plume_locator.sim.driving import CONTROL_PERIOD_S, Driving
from plume_locator.sim.furniture import BODY_RADIUS_M, SOURCE_RADIUS_M, SolidRobot, furnish
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.sensors import MoxSensors
from plume_locator.sim.settings import SimSettings

GIVE_UP_S = 900  # the follower is stuck, and the search would wait for help


def run(seed, furniture, has_lidar, drift):
    scenario = random_scenario(seed, SimSettings(odometry_drift=drift))
    heights_m = scenario.sensor_heights_m
    search = Search(scenario.bounds, heights_m, seed=seed)
    plume, sensors = Plume(scenario), MoxSensors(scenario)
    robot, follower = SolidRobot(scenario, furnish(scenario, furniture)), Follower(FollowerSettings())
    follower.obstacles.set_bounds(scenario.bounds)
    driving = Driving(follower, robot, has_lidar)
    readings, places_m = 0, []

    def step():
        nonlocal readings
        driving.step()
        places_m.append(robot.pose[:2])
        plume.advance(CONTROL_PERIOD_S)
        sensors.expose(plume.ppm_at([(*robot.pose[:2], z) for z in heights_m]), CONTROL_PERIOD_S)
        if driving.t_s * scenario.rate_hz >= readings + 1 - 1e-6:  # so at most 10 Hz
            readings += 1
            levels_ppm = mq3.ppm_from_resistance(mq3.resistance_from_counts(sensors.counts()))
            for sensor, (z, ppm) in enumerate(zip(heights_m, levels_ppm, strict=True)):
                search.observe(driving.t_s, (*robot.odometry[:2], z), ppm, sensor)

    while driving.t_s < GIVE_UP_S and (waypoint_m := search.next_waypoint((*robot.odometry[:2], 0))):
        estimate, began_s = search.estimate(), driving.t_s
        follower.expect_source(estimate.position[:2], estimate.radius95)
        follower.go_to(waypoint_m[:2])
        while (
            follower.outcome is None or driving.t_s < began_s + SHORTEST_LEG_S
        ) and driving.t_s < GIVE_UP_S:
            step()
        if follower.outcome and follower.outcome.blocked_radius_m:
            search.avoid(waypoint_m, follower.outcome.blocked_radius_m)

    estimate, stuck = search.estimate(), driving.t_s >= GIVE_UP_S
    touch_m = BODY_RADIUS_M + SOURCE_RADIUS_M + 0.05
    on_source = [
        speed for pose, speed in robot.contacts if math.dist(pose[:2], scenario.source_m[:2]) < touch_m
    ]
    return {
        "seed": seed,
        "found": estimate.status == "found" and not stuck,
        "error_m": math.dist(estimate.position, scenario.source_m),
        "time_s": driving.t_s,
        "out": follower.obstacles.depth_m(np.array(places_m)).min() < BODY_RADIUS_M,
        "contacts": len(robot.contacts),
        "source_m_s": max(on_source, default=0.0),
        "stuck": stuck,
    }


def summarise(rows):
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    hit = column["found"] & (column["error_m"] <= 0.5)
    return {
        "runs": len(rows),
        "found within 0.5 m": hit.sum(),
        "found but over 1 m off": (column["found"] & (column["error_m"] > 1)).sum(),
        "median error (m)": round(np.median(column["error_m"]), 2),
        "median time (s)": round(np.median(column["time_s"])),
        "body out of bounds": column["out"].sum(),
        "runs with contact": (column["contacts"] > 0).sum(),
        "contacts": column["contacts"].sum(),
        "touched the source": (column["source_m_s"] > 0).sum(),
        "of those, faster than gently": (column["source_m_s"] > GENTLE_M_S + 0.02).sum(),
        "stuck": column["stuck"].sum(),
        "missed seeds": column["seed"][~hit].tolist(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=80_000)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--furniture", type=int, default=6)
    parser.add_argument("--no-scan", action="store_true")
    parser.add_argument("--drift", action="store_true", help="let the odometry drift")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    rows = [
        run(seed, arguments.furniture, not arguments.no_scan, arguments.drift)
        for seed in tqdm(seeds, disable=None)
    ]
    for name, value in summarise(rows).items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main()
