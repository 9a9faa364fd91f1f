import contextlib
import errno
import itertools
import math
import os
import re
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from serial.tools import list_ports

from plume_common.cli import run_commands
from plume_common.errors import InputError
from plume_locator.board import bench, mq3
from plume_locator.board.calibration import SensorCalibration, load_calibration, save_calibration
from plume_locator.board.lines import format_line
from plume_locator.board.serial_link import SerialLink
from plume_locator.commands import calibrate, doctor, puff
from plume_locator.placing.checks import HeardPose, check_odometry
from plume_locator.placing.geometry import IDENTITY, Transform


@pytest.fixture
def file(tmp_path):
    return tmp_path / "calibration.yaml"


@pytest.fixture
def run(board, file, capsys, monkeypatch):
    """Runs a command while the board sends `line_at(t_s)`, much faster than real time."""

    def run(command, line_at, *flags):
        opened, done, read = threading.Event(), threading.Event(), SerialLink.read
        monkeypatch.setattr(SerialLink, "read", lambda link: opened.set() or read(link))

        def send():
            opened.wait()
            for step in itertools.count():
                if done.wait(0.001):
                    return
                with contextlib.suppress(BlockingIOError):
                    board.send(line_at(step / 10))

        os.set_blocking(board.wire, False)
        sender = threading.Thread(target=send)
        sender.start()
        try:
            argv = [command, "--port", board.port, "--calibration-file", str(file), *flags]
            code = run_commands("plume-locator", "", [calibrate, doctor, puff], argv)
        finally:
            done.set()
            opened.set()
            sender.join()
        return code, "".join(capsys.readouterr())

    return run


def firmware(counts_at, start_s=0):
    return lambda t_s: format_line(round(1000 * (start_s + t_s)), [round(value) for value in counts_at(t_s)])


def test_calibrate_waits_out_the_warm_up(run, file):
    code, output = run("calibrate", firmware(lambda t_s: [60 + 300 * math.exp(-t_s / 8), 93]))
    assert code == 0
    assert f"clean air reads 60.0, 93.0 counts; saved to {file}" in output
    assert load_calibration(file)[1].clean_air_resistance == pytest.approx(10, rel=1e-3)


def test_calibrating_in_a_plume_is_refused_and_keeps_the_old_file(run, file):
    save_calibration(file, (SensorCalibration(20.0),))
    code, output = run("calibrate", firmware(lambda t_s: [200 + 100 * math.sin(t_s / 2)], start_s=600))
    assert code == 2
    assert "or there is gas; try again in clean air" in output
    assert load_calibration(file) == (SensorCalibration(20.0),)


def puffed(*shares):
    """A board whose sensors each get that share of a puff."""

    def counts_at(t_s):
        level = -math.expm1(-min(max(t_s - 15, 0), 20) / 3) * math.exp(-max(t_s - 35, 0) / 12)
        ppm = mq3.CLEAN_AIR_PPM + 20 * level * np.array(shares)
        return map(float, mq3.counts_from_resistance(mq3.resistance_from_ppm(ppm)))

    return firmware(counts_at, start_s=600)


def test_puff_stores_the_lag_of_the_sensor_that_felt_it(run, file):
    save_calibration(file, (SensorCalibration(20.0),))
    code, output = run("puff", puffed(1, 0))
    assert code == 0
    assert "sensor 1: not measured, as it did not notice the puff" in output
    assert "sensor 0 is at 0.3 m, as sensor_heights says" in output
    lags = (pytest.approx(3, rel=0.05), pytest.approx(12, rel=0.05))
    assert load_calibration(file) == (SensorCalibration(20.0, *lags), SensorCalibration())


@pytest.mark.parametrize(
    ("shares", "flags", "code", "text"),
    [
        ((0.2, 1), (), 1, "sensor 1 answered, but sensor_heights puts it at 0.9 m"),
        ((1, 0.2), ("--at", "highest"), 1, "sensor 0 answered, but sensor_heights puts it at 0.3 m"),
        ((0.2, 1), ("--sensor-heights", "0.9", "0.3"), 0, "sensor 1 is at 0.3 m"),
        ((0.7, 1), (), 0, "not checked, as the sensors answered alike"),
    ],
)
def test_puff_catches_swapped_heights(run, shares, flags, code, text):
    ended, output = run("puff", puffed(*shares), *flags)
    assert ended == code and text in output


def test_puff_gives_up_when_no_gas_comes(run):
    code, output = run("puff", firmware(lambda t_s: [40], start_s=600))
    assert code == 2
    assert "no sensor noticed any alcohol" in output


@pytest.mark.parametrize(
    ("line", "advice"),
    [(b"\xf8\x80\xe6", "the baud rate is probably wrong"), (b"", "sends nothing; check port")],
)
def test_a_board_that_gives_no_reading_is_explained(run, monkeypatch, line, advice):
    monkeypatch.setattr(bench, "_BANNER_S", 0)
    monkeypatch.setattr(bench, "FIRST_READING_PATIENCE_S", 30 if line else 0.3)
    code, output = run("calibrate", lambda t_s: line)
    assert code == 2
    assert advice in output


def test_doctor_says_what_to_fix_on_each_sensor(run, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy.node", None)
    save_calibration(file, (SensorCalibration(24.6),) * 2)
    code, output = run(
        "doctor", firmware(lambda t: [40, 300, 0, 1023, 300 + 200 * math.sin(20 * t), 700], 600)
    )
    assert code == 1
    for expected in [
        r"FAIL +ROS .*source /opt/ros",
        r"ok +lines +counts from firmware lines.* 10\.0 Hz",
        r"warn +mounts +6 channel\(s\) but 2 sensor_heights",
        r"ok +sensor 0 +reads 40, near its clean-air baseline",
        r"warn +sensor 1 .*times its clean-air concentration",
        r"FAIL +sensor 2 +reads 0",
        r"FAIL +sensor 3 +is saturated",
        r"FAIL +sensor 4 .*jumps about",
        r"warn +sensor 5 .*little room for gas",
        r"Not ready: 4 to fix",
    ]:
        assert re.search(expected, output), expected


def test_doctor_passes_a_healthy_robot(run, graph):
    from nav_msgs.msg import Odometry

    publisher = graph.probe.create_publisher(Odometry, "odom", 10)
    done = threading.Event()

    def publish():
        while not done.wait(0.02):
            message = Odometry()
            message.header.stamp = graph.probe.get_clock().now().to_msg()
            publisher.publish(message)

    driver = threading.Thread(target=publish)
    driver.start()
    try:
        flags = ("--odom-topic", publisher.topic_name, "--listen-s", "2")
        code, output = run("doctor", firmware(lambda t_s: [40, 45]), *flags)
    finally:
        done.set()
        driver.join()
    assert code == 0, output
    assert re.search(rf"ok +odometry +{graph.namespace}/odom at \d+ Hz", output)
    assert re.search(r"ok +search", output) and "Ready for a search." in output


@pytest.mark.parametrize(
    ("pose_at", "advice"),
    [
        (None, "nothing on /odom; try --odom-topic /kobuki/odom"),
        (lambda t: HeardPose(t, t, Transform.planar(math.nan, 0, 0)), "holds NaN"),
        (lambda t: HeardPose(100, t, IDENTITY), "repeats one stamp"),
        (lambda t: HeardPose(t, t, Transform.planar(50 * t, 0, 0)), "keeps jumping"),
        (lambda t: HeardPose(t - 30, t, IDENTITY), "is stamped 30.0 s off this computer's clock"),
        (lambda t: HeardPose(10 * t, 10 * t, IDENTITY), "comes at only 1.0 Hz"),
    ],
)
def test_doctor_names_each_odometry_fault(pose_at, advice):
    heard = [pose_at(100 + step / 10) for step in range(20)] if pose_at else []
    finding = check_odometry("/odom", heard, ["/kobuki/odom"])
    assert finding.level == "FAIL"
    assert advice in finding.text


def test_a_port_that_cannot_be_opened_is_explained(board, file, monkeypatch):
    with SerialLink(board.port, 9600), pytest.raises(InputError, match="is in use; close the serial monitor"):
        SerialLink(board.port, 9600)
    file.write_text("")
    with pytest.raises(InputError, match="does not work as a serial port"):
        SerialLink(str(file), 9600)

    def refuse(*_, **__):  # root may open anything
        raise serial.SerialException(errno.EACCES, "denied")

    monkeypatch.setattr(serial, "Serial", refuse)
    with pytest.raises(InputError, match=r"no permission to open .*usermod -aG dialout"):
        SerialLink(board.port, 9600)


def test_auto_takes_the_one_arduino_and_never_the_kobuki(board, tmp_path, monkeypatch):
    present = [SimpleNamespace(device=str(tmp_path / "kobuki"), vid=0x0403)]
    monkeypatch.setattr(list_ports, "comports", lambda: present)
    with pytest.raises(InputError, match="no Arduino found; plug it in, or set port"):
        SerialLink("auto", 9600)
    present.append(SimpleNamespace(device=board.port, vid=0x2341))
    with SerialLink("auto", 9600) as link:
        assert link.port == board.port
    present.append(SimpleNamespace(device=str(tmp_path / "clone"), vid=0x1A86, pid=0x7523))
    with pytest.raises(InputError, match="could each be the sensor board; set port"):
        SerialLink("auto", 9600)
