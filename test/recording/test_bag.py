import contextlib
import gzip
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import yaml
from rosbags import rosbag1
from rosbags.convert import convert
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from plume_common.errors import InputError
from plume_locator.board import mq3
from plume_locator.recording.bags import file as kinds
from plume_locator.recording.bags.storage import known_types
from plume_locator.recording.load import load_recording
from plume_locator.recording.messages import GAS, GAS_SENSOR, GAS_SENSOR_ARRAY
from plume_locator.recording.settings import RecordingSettings

TYPES = known_types()
ROOT = Path(__file__).parents[2]


def new(kind, *values, **named):
    return TYPES.types[kind if "/msg/" in kind else f"geometry_msgs/msg/{kind}"](*values, **named)


def stamp(t_s):
    return new("builtin_interfaces/msg/Time", *divmod(round(t_s * 1e9), 10**9))


def stamped(kind, t_s, *values, frame="odom"):
    return new(kind, new("std_msgs/msg/Header", stamp(t_s), frame), *values)


def pose(x_m, yaw_rad=0.0):
    return new(
        "Pose", new("Point", x_m, 1, 0), new("Quaternion", 0, 0, np.sin(yaw_rad / 2), np.cos(yaw_rad / 2))
    )


def samples(t_s, ppm=None):
    places = [new("Point", t_s / 10, 1, z_m) for z_m in (0.3, 0.9)]
    values = np.array([t_s, 2 * t_s] if ppm is None else ppm, dtype=float)
    return stamped(kinds.SAMPLES, t_s, np.arange(2, dtype="u2"), places, values, np.zeros(2, bool), places[0])


def odometry(t_s, yaw_rad=0.0):
    still = new("TwistWithCovariance", new("Twist", *[new("Vector3", 0, 0, 0)] * 2), np.zeros(36))
    return stamped(
        kinds.ODOMETRY, t_s, "base", new("PoseWithCovariance", pose(t_s / 10, yaw_rad), np.zeros(36)), still
    )


def gas(t_s, channels=2, warming_up=False):
    ppm = t_s * np.arange(1.0, channels + 1)
    return stamped(GAS, t_s, ppm, ppm, np.zeros(channels, bool), warming_up, frame="")


def gas_sensor(t_s, ppb, frame=""):
    return stamped(GAS_SENSOR, t_s, 0, 0, 0, ppb, 4, 0, 0, 0, frame=frame)


def status(t_s, state, first_s, last_s):
    low, high = new("Point", 0, 0, 0), new("Point", 5, 4, 2)
    fields = (state, "", False, "searching", high, 1.5, 0, 0, low, high, stamp(first_s), stamp(last_s), "")
    return stamped(kinds.STATUS, t_s, *fields)


def drive(*extra, yaw_rad=0.0):
    """Odometry from 1 to 5 s, and what each of `extra` gives midway between the poses."""
    for t_s in np.arange(1, 5.01, 0.5):
        yield "/odom", odometry(t_s, yaw_rad)
        yield from (make(t_s + 0.25) for make in extra if t_s < 5)


@pytest.fixture
def record(tmp_path):
    def record(messages, storage=StoragePlugin.MCAP, compression=None, strangers=(), recorded_s=None):
        path = tmp_path / f"bag{len(list(tmp_path.iterdir()))}"
        writer = Writer(path, version=8, storage_plugin=storage)
        if compression:
            writer.set_compression(compression, CompressionFormat.ZSTD)
        with writer:
            links = {}
            for kind, definition in strangers:
                link = writer.add_connection(f"/{kind}", kind, msgdef=definition, rihs01="RIHS01_" + 64 * "0")
                writer.write(link, 0, b"\0\1\0\0junk")
            for order, (topic, message) in enumerate(messages):
                if topic not in links:
                    links[topic] = writer.add_connection(topic, message.__msgtype__, typestore=TYPES)
                t_ns = round(1e9 * (recorded_s(order) if recorded_s else order + 1))
                writer.write(links[topic], t_ns, TYPES.serialize_cdr(message, message.__msgtype__))
        return path

    return record


def read(path, **options):
    return load_recording(path, RecordingSettings(**options))


def test_a_bag_keeps_the_area_of_its_last_mission(record):
    def area(first_s, *corners_m):
        polygon = new("Polygon", [new("Point32", x_m, y_m, 0) for x_m, y_m in corners_m])
        return "/goal_area", stamped(kinds.AREA, first_s, polygon, [])

    room = ((0, 0), (3, 0), (3, 3))
    messages = [("/samples", samples(t_s)) for t_s in range(3, 9)] + [("/status", status(8, "running", 3, 8))]
    earlier = area(1, (1, 1), (2, 1), (2, 2))
    assert read(record([earlier, area(3, *room), area(0), *messages])).area.polygon == room
    assert not read(record([earlier, *messages])).area
    damaged = read(record([area(3, (0, 0), (1, 1)), *messages]))
    assert not damaged.area and "left out /goal_area" in damaged.notes[0]


def test_a_teams_bag_keeps_its_robots_apart_and_on_one_clock(record):
    messages = [(f"/{name}/teammates", stamped("PoseArray", 1, [])) for name in ("ada", "bob")]
    for t_s in range(1, 9):
        messages += [("/ada/samples", samples(t_s)), ("/bob/samples", samples(t_s + 500))]
    readings = read(record(messages)).readings
    assert readings.channels().tolist() == [0, 1, 1000, 1001] * 8 and np.ptp(readings.t_s) == 7


@pytest.mark.parametrize("kind", [GAS_SENSOR, GAS_SENSOR_ARRAY, kinds.ANEMOMETER])
def test_bags_and_the_graph_tests_agree_on_the_layout_of_olfaction_messages(kind):
    stand_in = (ROOT / f"test/interfaces/{kind}.msg").read_text()
    assert TYPES.fielddefs[kind][1] == get_types_from_msg(stand_in, kind)[kind][1]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_samples_are_found_by_type_from_the_folder_or_either_of_its_files(record, storage):
    wind = stamped(kinds.VECTOR, 1.5, new("Vector3", 0.5, 0, 0))
    tilt = stamped(kinds.VECTOR, 1.5, new("Vector3", 9, 9, 9))
    path = record([("/r/a", samples(1)), ("/r/wind", wind), ("/r/rpy", tilt), ("/r/a", samples(2))], storage)
    for given in (path, *path.iterdir()):
        recording = read(given)
        assert recording.readings.value.tolist() == [1, 2, 2, 4]
        assert recording.readings.position_m[3].tolist() == [0.2, 1, 0.9]
        np.testing.assert_array_equal(recording.readings.wind_m_s[:, 0], [np.nan, np.nan, 0.5, 0.5])
        assert (recording.frame_id, recording.bounds, recording.notes) == ("odom", None, [])
    (path / "metadata.yaml").unlink()
    assert len(read(path).readings) == 4


def test_a_bag_that_does_not_describe_its_types_is_read(record):
    path = record([("/samples", samples(1))], StoragePlugin.SQLITE3)
    with contextlib.closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert read(path).readings.value.tolist() == [1, 2]


def test_a_looping_bag_counts_each_reading_once(record):
    once = list(drive(lambda t_s: ("/gas", gas(t_s))))
    looped = read(record(once * 3))
    np.testing.assert_array_equal(looped.readings.position_m, read(record(once)).readings.position_m)
    assert "left out 34 messages that came again, as from a looping bag" in looped.notes


def test_only_what_the_last_live_search_took_is_used(record):
    told = {
        2: [status(2, "finished", 1, 2)],
        4: [stamped(kinds.POSE, 4, pose(3)), status(4, "running", 4, 4)],
        6: [status(6, "paused", 4, 5)],
        7: [status(7.5, "running", 4, 5)],
        10: [status(10, "finished", 4, 9)],
    }
    messages = []
    for t_s in range(1, 12):
        messages.append(("/samples", samples(t_s)))
        messages += [
            ("/waypoint" if m.__msgtype__ == kinds.POSE else "/status", m) for m in told.get(t_s, [])
        ]
    recording = read(record(messages))
    assert recording.readings.t_s[::2].tolist() == [4, 5, 8, 9]
    assert recording.bounds == ((0, 0, 0), (5, 4, 2))
    assert [(step.t_s, step.waypoint) for step in recording.steps] == [(4, (3, 1, 0))]
    assert "took the last of 2 missions" in recording.notes[0]
    assert recording.notes[1] == "left out 14 readings from when the search was not running"


def test_a_mission_that_was_resumed_is_one_mission_without_its_gap(record):
    told = [status(1, "running", 1, 1), status(3, "idle", 0, 0), status(3.5, "running", 1.1, 4)]
    messages = [("/samples", samples(t_s)) for t_s in range(1, 6)] + [("/status", m) for m in told]
    assert read(record(messages)).readings.t_s[::2].tolist() == [1, 4, 5]


def test_gas_is_paired_with_the_odometry_at_its_stamp(record, tmp_path):
    path = record(drive(lambda t_s: ("/gas", gas(t_s, warming_up=t_s < 2))))
    recording = read(path)
    np.testing.assert_allclose(recording.readings.position_m[:2], [[0.225, 1, 0.3], [0.225, 1, 0.9]])
    assert recording.notes == [
        "left out 2 readings while warming up",
        "took the sensors to start at z = 0.30, 0.90 m; --sensor-heights changes that",
    ]
    mounts = {"sensor_heights": [0.2, 1.1], "sensor_x_m": [0.1], "port": "auto"}
    (config := tmp_path / "robot.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": mounts}}))
    np.testing.assert_allclose(read(path, robot_config=str(config)).readings.position_m[1], [0.325, 1, 1.1])
    with pytest.raises(InputError, match="is not under a node's ros__parameters"):
        read(path, robot_config=str(path / "metadata.yaml"))


def test_olfaction_sensors_and_anemometers_are_placed_through_tf(record):
    mount = new("Transform", new("Vector3", 0, 0, 1.5), new("Quaternion", 0, 0, 0, 1))
    tf = ("/tf_static", new(kinds.TF, [stamped("TransformStamped", 0, "mast", mount, frame="base")]))
    messages = drive(
        lambda t_s: ("/anemo", stamped(kinds.ANEMOMETER, t_s, "", 2.0, 0.0, frame="")),
        lambda t_s: ("/pid2", gas_sensor(t_s, 7000, "mast")),
        lambda t_s: ("/pid1", gas_sensor(t_s, 5000)),
        yaw_rad=np.pi / 2,
    )
    readings = read(record([tf, *messages]), wind_convention="downwind").readings.select(slice(-2, None))
    assert (readings.sensor.tolist(), readings.value.tolist()) == ([1, 0], [7, 5])
    np.testing.assert_allclose(readings.position_m[:, 2], [1.5, 0.3])
    np.testing.assert_allclose(readings.wind_m_s[0], [0.1, 2], atol=1e-6)  # the robot's own speed added back


def test_a_long_bag_without_a_mission_keeps_every_reading(record):
    assert len(read(record(("/samples", samples(t_s)) for t_s in range(1, 5001))).readings) == 10_000


def test_nan_readings_are_counted(record):
    recording = read(record([("/samples", samples(1, [np.nan, 3]))]))
    assert recording.readings.value.tolist() == [3]
    assert recording.notes == ["left out 1 reading that held NaN or infinity"]


@pytest.mark.parametrize(
    ("messages", "message", "cure"),
    [
        ([("/a", samples(1)), ("/b", samples(1))], "/a, /b .*--topics", {"topics": ["b"]}),
        (
            list(drive(lambda t_s: ("/gas", gas(t_s, 3)))),
            "3 sensors.*--sensor-heights",
            {"sensor_heights": (1, 2, 3)},
        ),
        (
            [("/gas", gas(1, 1)), ("/amcl", stamped(kinds.POSE, 1, pose(0)))],
            "no odometry.*/amcl",
            {"topics": ["amcl"]},
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(record, messages, message, cure):
    path = record(messages)
    with pytest.raises(InputError, match=message):
        read(path)
    assert len(read(path, **cure).readings) > 0


def test_an_unusable_bag_is_refused_with_its_cause(record, tmp_path):
    with pytest.raises(InputError, match="a folder but not a bag"):
        read(tmp_path)
    with pytest.raises(InputError, match="different clocks"):
        read(record(drive(lambda t_s: ("/gas", gas(t_s + 1e6)))))
    path = record(drive())
    with pytest.raises(InputError, match="no topic of gas readings, only /odom"):
        read(path)
    with pytest.raises(InputError, match="has no topic /gaz"):
        read(path, topics=["/gaz"])
    file = next(path.glob("*.mcap"))
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"not a readable bag.*mcap recover"):
        read(path)


def pid(t_s):
    return "/pid", gas_sensor(t_s, 1000 * t_s)


def in_step(order):
    """When `drive` with one more topic would be recorded."""
    return 1 + order / 4


def assert_is_the_drive(recording):
    t_s = np.arange(1.25, 5, 0.5)
    np.testing.assert_allclose(recording.readings.value, t_s)
    np.testing.assert_allclose(recording.readings.position_m, np.c_[t_s / 10, [[1, 0.3]] * 8], atol=1e-6)


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("compression", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag_is_read_whole_or_from_its_lone_file(record, storage, compression):
    path = record(drive(pid), storage, compression)
    assert_is_the_drive(read(path))
    (path / "metadata.yaml").unlink()
    for given in (path, *path.iterdir()):
        assert_is_the_drive(read(given))


@pytest.mark.parametrize("storage", StoragePlugin)
def test_topics_of_unknown_types_do_not_spoil_a_bag(record, storage):
    strangers = [
        ("std_srvs/srv/Trigger_Event", "service_msgs/ServiceEventInfo info\nTrigger_Request[<=1] request"),
        ("acme/msg/Broken", "this is {no} definition"),
        ("acme/msg/Undescribed", " "),
    ]
    assert_is_the_drive(read(record(drive(pid), storage, strangers=strangers)))


def test_pose_and_gas_may_be_in_different_bags(record):
    messages = list(drive(pid))
    bags = [record(messages[n::2], recorded_s=lambda order, n=n: in_step(2 * order + n)) for n in (0, 1)]
    assert_is_the_drive(read(bags))
    with pytest.raises(InputError, match="give tables only, bags only"):
        read([bags[0], __file__])


def test_a_ros_1_bag_is_read_as_it_is_packed_and_converted(tmp_path):
    types, old = get_typestore(Stores.ROS1_NOETIC), "olfaction_msgs/msg/gas_sensor"
    fields = "uint8 technology, uint8 manufacturer, uint8 mpn, float64 raw, uint8 raw_units, float64 raw_air"
    text = f"Header header, {fields}, float64 calib_A, float64 calib_B".replace(", ", "\n")
    types.register(get_types_from_msg(text, old))
    with rosbag1.Writer(path := tmp_path / "run.bag") as writer:
        links = {
            topic: writer.add_connection(topic, kind, typestore=types)
            for topic, kind in (("/odom", kinds.ODOMETRY), ("/pid", old))
        }
        for order, (topic, message) in enumerate(drive(pid)):
            message.header = types.types["std_msgs/msg/Header"](order, message.header.stamp, "/odom")
            if topic == "/pid":
                message = types.types[old](message.header, 1, 0, 0, 1 / message.raw, 5, 1e-3, 0, -1)  # ohms
            writer.write(links[topic], order, types.serialize_ros1(message, links[topic].msgtype))
    (packed := tmp_path / "run.bag.gz").write_bytes(gzip.compress(path.read_bytes()))
    convert([path], tmp_path / "converted", "mcap", 8, None, "file", None, None, (), (), (), ())
    for given in (path, packed, tmp_path / "converted"):
        recording = read(given)
        recording.readings.value[:] /= mq3.CLEAN_AIR_PPM
        assert_is_the_drive(recording)
        assert recording.frame_id == "odom"
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="rosbag reindex"):
        read(path)


def number(topic, value=lambda t_s: t_s, kind="Float32"):
    return lambda t_s: (topic, new(f"std_msgs/msg/{kind}", value(t_s)))


@pytest.mark.parametrize("late_s", [0, 1.7e9], ids=["one clock", "simulated time"])
def test_gas_may_be_a_plain_number(record, late_s):
    messages = drive(number("/mq3"), number("/battery", lambda _: 12, "Int16"))
    path = record(messages, recorded_s=lambda order: late_s + 1 + order // 3 / 2 + bool(order % 3) / 4)
    assert_is_the_drive(read(path))
    assert "took /mq3 for the gas" in read(path).notes[0]


def test_a_plain_number_of_unknown_meaning_or_sense_names_the_option(record):
    path = record(drive(number("/nase", lambda t_s: 9 - t_s)), recorded_s=in_step)
    with pytest.raises(InputError, match=r"/nase may or may not be gas.*--topics"):
        read(path)
    value = read(path, topics=["/nase"], gas_response="falling").readings.value
    np.testing.assert_allclose(np.diff(value), 0.5)


def test_an_array_gives_a_sensor_for_each_entry_that_is_gas(record):
    def nose(t_s):
        thermometer = stamped(GAS_SENSOR, t_s, 100, 0, 0, 21.0, 100, 0, 0, 0)
        sensors = [gas_sensor(0, 5000), thermometer, gas_sensor(0, 7000)]
        return "/nose", stamped(GAS_SENSOR_ARRAY, t_s, sensors)

    def numbers(_):
        layout = new("std_msgs/msg/MultiArrayLayout", [], 0)
        return "/gas", new("std_msgs/msg/UInt16MultiArray", layout, np.array([5, 7], "u2"))

    for make in (nose, numbers):
        readings = read(record(drive(make), recorded_s=in_step)).readings
        assert np.c_[readings.position_m[:, 2], readings.value].tolist() == [[0.3, 5], [0.9, 7]] * 8


def grid(frame, cells):
    info = new("nav_msgs/msg/MapMetaData", stamp(0), 0.5, len(cells), 1, pose(0))
    return stamped(kinds.GRID, 1, info, np.array(cells, dtype="i1"), frame=frame)


def test_a_bag_gives_the_locators_plan_or_else_a_map_that_can_be_placed(record):
    readings = [("/samples", samples(t_s)) for t_s in range(1, 6)]
    given, used = ("/map", grid("map", [0, 100])), ("/floor_plan", grid("odom", [100, 0, -1]))
    shift = new("Transform", new("Vector3", 3, 0, 0), new("Quaternion", 0, 0, 0, 1))
    tf = "/tf", new(kinds.TF, [stamped("TransformStamped", 1, "map", shift)])
    offset = "/frame_offset", stamped(kinds.POSE, 1, pose(0))

    assert read(record([*readings, given, tf, used])).plan.cells.tolist() == [[100, 0, -1]]
    placed = read(record([*readings, given, tf, offset])).plan
    assert (placed.cells.tolist(), placed.origin_m) == ([[0, 100]], (3, 2))
    unplaced = read(record([*readings, given]))
    assert unplaced.plan is None and "no TF from map to odom" in unplaced.notes[0]
