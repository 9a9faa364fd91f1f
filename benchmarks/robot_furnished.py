"""Whole searches in furnished rooms, with the real follower and no ROS."""

import argparse
import math

import numpy as np
from tqdm import tqdm

from plume_locator import Search
from plume_locator.motion.follower import GENTLE_M_S
from plume_locator.sim.furniture import BODY_RADIUS_M, SOURCE_RADIUS_M
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings


def run(seed, furniture, has_lidar, drift):
    settings = SimSettings(
        odometry_drift=drift, furniture=furniture, scan_hz=5 * has_lidar, solid_source=True
    )
    scenario = random_scenario(seed, settings)
    mission = Mission(Search(scenario.bounds, scenario.sensor_heights_m, seed=seed), scenario)
    estimate, robot = mission.run(), mission.world.robot
    touch_m = BODY_RADIUS_M + SOURCE_RADIUS_M + 0.05
    on_source = [
        speed for pose, speed in robot.contacts if math.dist(pose[:2], scenario.source_m[:2]) < touch_m
    ]
    return {
        "seed": seed,
        "found": estimate.status == "found",
        "error_m": math.dist(estimate.position, scenario.source_m),
        "time_s": mission.world.t_s,
        "contacts": len(robot.contacts),
        "source_m_s": max(on_source, default=0.0),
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
        "runs with contact": (column["contacts"] > 0).sum(),
        "contacts": column["contacts"].sum(),
        "touched the source": (column["source_m_s"] > 0).sum(),
        "of those, faster than gently": (column["source_m_s"] > GENTLE_M_S + 0.02).sum(),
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
