"""Memory over hours of back-to-back searches: the logic of all four nodes in one process, without ROS."""

import argparse
import tempfile
import threading
from pathlib import Path

from plume_locator.board.lines import format_line
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasStream
from plume_locator.core.stream import Reading
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.supervisor import DriveReport, Supervisor
from plume_locator.motion.follower import Follower
from plume_locator.motion.settings import FollowerSettings
from plume_locator.placing.geometry import Transform
from plume_locator.placing.pairing import Sampler
from plume_locator.placing.settings import SamplerSettings
from plume_locator.recording.log.mission_log import MissionHeader
from plume_locator.recording.settings import LogSettings
from plume_locator.search.settings import SearchSettings
from plume_locator.sim.driving import CONTROL_PERIOD_S, Driving
from plume_locator.sim.furniture import SolidRobot, furnish
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.sensors import MoxSensors
from plume_locator.sim.settings import SimSettings

POSES_PER_STEP = 5  # odometry at 50 Hz; gas and control at 10 Hz


class Robot:
    def __init__(self, log_folder):
        self.scenario = scenario = random_scenario(0, SimSettings(odometry_drift=False))
        self.plume, self.sensors = Plume(scenario), MoxSensors(scenario)
        self.stream, self.sampler = GasStream(GasSensorSettings(warm_up_s=0)), Sampler(SamplerSettings())
        self.follower = Follower(FollowerSettings())
        self.follower.obstacles.set_bounds(scenario.bounds)
        self.driving = Driving(self.follower, SolidRobot(scenario, furnish(scenario, 5)), has_lidar=True)
        self.job_done = threading.Event()
        self.supervisor = Supervisor(
            LocatorSettings(silence_timeout_s=60),
            SearchSettings(),
            LogSettings(log_folder=log_folder),
            MissionHeader(scenario.bounds, scenario.sensor_heights_m),
            self.job_done.set,
        )
        self.waypoint, self.searches = None, 0

    def step(self):
        robot = self.driving.robot
        before = Transform.planar(*robot.odometry)
        self.driving.step()
        self.sense(1000 + self.driving.t_s, before, Transform.planar(*robot.odometry))
        outcome, about_s = self.follower.outcome, self.waypoint.t_s if self.waypoint else 0.0
        blocked_m = outcome.blocked_radius_m if outcome else 0.0
        self.supervisor.add_drive_report(
            DriveReport(self.follower.state, "", about_s, (*robot.odometry[:2], 0), blocked_m)
        )
        self.plan()

    def sense(self, t_s, before, after):
        for share in ((index + 1) / POSES_PER_STEP for index in range(POSES_PER_STEP)):
            self.sampler.add_pose(t_s - (1 - share) * CONTROL_PERIOD_S, before.blend(after, share))
        self.plume.advance(CONTROL_PERIOD_S)
        places_m = [(*self.driving.robot.pose[:2], z) for z in self.scenario.sensor_heights_m]
        counts = self.sensors.read(self.plume.ppm_at(places_m), CONTROL_PERIOD_S)
        for gas in self.stream.feed(format_line(round(1000 * t_s), counts), t_s):
            self.sampler.add_gas(gas.t_s, gas.ppm, gas.saturated)
        for sample in self.sampler.pop_ready():
            columns = zip(sample.position_m, sample.ppm, sample.sensor, sample.saturated, strict=True)
            self.supervisor.add_samples(
                "odom", [Reading(sample.t_s, *row) for row in columns], sample.robot_m
            )

    def plan(self):
        if not self.supervisor.active:
            self.supervisor.start()
            self.searches += 1
        self.supervisor.update()
        progress = self.supervisor.progress
        while progress.planning or progress.detail == "finishing":
            self.job_done.wait(0.1)
            self.job_done.clear()
            self.supervisor.update()
        if progress.waypoint and progress.waypoint is not self.waypoint:
            self.waypoint, estimate = progress.waypoint, progress.findings.estimate
            self.follower.expect_source(estimate.position[:2], estimate.radius95)
            self.follower.go_to(self.waypoint.position_m[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=8)
    with tempfile.TemporaryDirectory() as folder:
        robot = Robot(folder)
        for hour in range(1, parser.parse_args().hours + 1):
            while robot.driving.t_s < 3600 * hour:
                robot.step()
            resident = next(
                line for line in Path("/proc/self/status").read_text().splitlines() if "VmRSS" in line
            )
            print(
                f"{hour} h: {robot.searches} searches, {int(resident.split()[1]) * 1024 / 1e6:.1f} MB",
                flush=True,
            )
        robot.supervisor.close()


if __name__ == "__main__":
    main()
