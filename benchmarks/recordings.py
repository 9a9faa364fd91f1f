"""Times reading a recording in each format, logging one, and writing its report."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rosbags.rosbag2 import StoragePlugin, Writer

from plume_locator.core.estimate import Estimate
from plume_locator.core.stream import Reading
from plume_locator.recording.bags.file import SAMPLES
from plume_locator.recording.bags.storage import known_types
from plume_locator.recording.load import load_recording
from plume_locator.recording.log.format import MissionHeader
from plume_locator.recording.log.mission_log import MissionLog
from plume_locator.recording.report import write_report
from plume_locator.recording.settings import LogSettings

ESTIMATE = Estimate.round((1, 2, 0.4), 0.1, "found")


def mission_table(rows):
    """Two sensors at 10 Hz on a moving robot."""
    t_s, sensor = 1 + np.arange(rows) // 2 / 10, np.arange(rows) % 2
    place = {"x_m": 4 + 3 * np.sin(t_s / 17), "y_m": 3 + 2 * np.sin(t_s / 11), "z_m": 0.3 + 0.6 * sensor}
    value = np.random.default_rng(0).lognormal(size=rows)
    return pd.DataFrame({"t_s": t_s, "sensor": sensor, **place, "value": value}).round(4)


def write_tables(table, folder):
    table.to_csv(folder / "clean.csv", index=False)
    table.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")
    stamps = pd.to_datetime(table.t_s + 1.7e9, unit="s").dt.strftime("%d.%m.%Y %H:%M:%S.%f")
    table.assign(t_s=stamps).rename(columns={"t_s": "Time"}).to_csv(folder / "dated.csv", index=False)
    paths = {"CSV": "clean.csv", "CSV, decimal commas": "european.csv", "CSV, day-first dates": "dated.csv"}
    if len(table) <= 50_000:  # writing more takes minutes
        table.to_excel(folder / "book.xlsx", index=False)
        paths[".xlsx"] = "book.xlsx"
    return {name: folder / path for name, path in paths.items()}


def write_log(table, folder):
    log = MissionLog.start(
        LogSettings(log_folder=str(folder)), MissionHeader(((0, 0, 0), (8, 6, 2)), (0.3, 0.9))
    )
    for t_s, sensor, *position_m, value in table.itertuples(index=False):
        log.write(Reading(t_s, position_m, value, sensor))
    log.end("found", ESTIMATE)
    return log.path


def write_bag(table, path, storage):
    store = known_types()
    types = store.types
    sensors, flags = np.arange(2, dtype="u2"), np.zeros(2, bool)
    with Writer(path, version=8, storage_plugin=storage) as writer:
        link = writer.add_connection("/samples", SAMPLES, typestore=store)
        for pair in table.to_numpy().reshape(-1, 2, 6):
            t_ns = round(pair[0, 0] * 1e9)
            header = types["std_msgs/msg/Header"](
                types["builtin_interfaces/msg/Time"](*divmod(t_ns, 10**9)), "odom"
            )
            places = [types["geometry_msgs/msg/Point"](*row) for row in pair[:, 2:5]]
            message = types[SAMPLES](header, sensors, places, pair[:, 5].copy(), flags, places[0])
            writer.write(link, t_ns, store.serialize_cdr(message, SAMPLES))
    return path


def timed(name, job):
    start_s = time.perf_counter()
    result = job()
    print(f"| {name} | {time.perf_counter() - start_s:.3f} s |", flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=12_000, help="an even number; 12,000 is a ten-minute search"
    )
    parser.add_argument("--data", type=Path, help="also time every samples.csv.gz below this folder")
    arguments = parser.parse_args()
    table = mission_table(arguments.rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = write_tables(table, folder)
        readings = load_recording(paths["CSV"]).readings
        paths["mission log"] = timed("write a mission log", partial(write_log, table, folder))
        paths |= {f"{kind.name} bag": write_bag(table, folder / kind.name, kind) for kind in StoragePlugin}
        paths |= (
            {path.parent.name: path for path in sorted(arguments.data.rglob("*.csv.gz"))}
            if arguments.data
            else {}
        )
        timed("pandas.read_csv alone", partial(pd.read_csv, paths["CSV"]))
        for kind, path in paths.items():
            timed(f"read {kind}", partial(load_recording, path))
        timed("write the report", partial(write_report, folder / "report.html", readings, ESTIMATE))
        print(f"| size of the report | {(folder / 'report.html').stat().st_size // 1000} kB |")


if __name__ == "__main__":
    main()
