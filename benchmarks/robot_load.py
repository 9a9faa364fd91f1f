"""CPU and memory of the four robot nodes, as processes against the simulator. Linux only."""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

import rclpy
from plume_interfaces.msg import SearchStatus
from std_srvs.srv import Trigger

from plume_locator import demo
from plume_locator.nodes.convert import LATCHED
from plume_locator.sim.graph_settings import SimulatorSettings

NODES = ("gas_sensor", "sampler", "locator", "follower")


def cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextlib.contextmanager
def searching(**world):
    """Yields the processes, and a function that keeps searches going for so many simulated seconds."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demo.keep_ros_private(folder)
        commands = demo.node_commands(SimulatorSettings(port=f"{folder}/port", **world), folder)
        with demo.running(commands, folder) as processes:
            rclpy.init(args=[])
            node, status = rclpy.create_node("benchmark"), [SearchStatus()]
            node.create_subscription(SearchStatus, "status", lambda new: status.__setitem__(0, new), LATCHED)
            start = node.create_client(Trigger, "start")

            def search_for(duration_s):
                searched_s, reached_s = 0, status[0].last_sample.sec
                while searched_s < duration_s:
                    demo.check_alive(processes, folder)
                    time.sleep(0.2)
                    rclpy.spin_once(node, timeout_sec=0)
                    if status[0].state in (SearchStatus.IDLE, SearchStatus.FINISHED):
                        rclpy.spin_until_future_complete(
                            node, start.call_async(Trigger.Request()), timeout_sec=5
                        )
                    if now_s := status[0].last_sample.sec:
                        searched_s, reached_s = searched_s + now_s - (reached_s or now_s), now_s

            yield [processes[name] for name in NODES], search_for


def measure_cpu(duration_s):
    with searching(real_time_factor=1, odometry_hz=50, gas_hz=10, scan_hz=5) as (processes, search_for):
        search_for(5)
        before_s = [cpu_s(process) for process in processes]
        search_for(duration_s)
        shares = [
            100 * (cpu_s(process) - used_s) / duration_s
            for process, used_s in zip(processes, before_s, strict=True)
        ]
    for name, share in zip((*NODES, "together"), (*shares, sum(shares)), strict=True):
        print(f"{name}: {share:.1f} % of one core")


def measure_memory(hours):
    print("simulated hours", *(f"{name} (MB)" for name in NODES), sep=", ")
    world = {"real_time_factor": 80, "odometry_hz": 5, "gas_hz": 2, "scan_hz": 1, "odometry_drift": False}
    with searching(**world) as (processes, search_for):
        for half_hours in range(1, 2 * hours + 1):
            search_for(1800)
            print(
                half_hours / 2, *(f"{memory_mb(process):.1f}" for process in processes), sep=", ", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("cpu", "memory"))
    parser.add_argument("--seconds", type=int, default=120, help="for cpu")
    parser.add_argument("--hours", type=int, default=1, help="for memory")
    arguments = parser.parse_args()
    if arguments.measure == "cpu":
        measure_cpu(arguments.seconds)
    else:
        measure_memory(arguments.hours)


if __name__ == "__main__":
    main()
