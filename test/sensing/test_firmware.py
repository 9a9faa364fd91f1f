"""Compiles the real sketch and runs it in simavr."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from plume_locator.board.lines import format_line, parse_line

SKETCH = Path(__file__).parents[2] / "firmware/mq3_stream/mq3_stream.ino"
DEBIAN_PACKAGES = "arduino-core-avr arduino-builder gcc-avr avr-libc libsimavr-dev libelf-dev"


@pytest.fixture(scope="module")
def uno(tmp_path_factory):
    """The command that runs the firmware; add one voltage in millivolts per pin."""
    if not (shutil.which("arduino-builder") and Path("/usr/include/simavr").exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {DEBIAN_PACKAGES}")
    build, runner = tmp_path_factory.mktemp("firmware"), tmp_path_factory.mktemp("simavr") / "board"
    options = (
        "-compile -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder -tools /usr/bin "
        "-fqbn arduino:avr:uno -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
    )
    subprocess.run(["arduino-builder", *options.split(), "-build-path", build, SKETCH], check=True)
    source = Path(__file__).with_name("simavr_board.c")
    subprocess.run(["cc", source, "-o", runner, "-lsimavr", "-lelf"], check=True)
    return [runner, build / f"{SKETCH.name}.elf"]


def test_it_sends_what_format_line_does_ten_times_a_second(uno):
    with subprocess.Popen([*uno, "1000", "2500"], stdout=subprocess.PIPE) as process:
        lines = list(itertools.islice(process.stdout, 5))
        process.kill()
    times_ms = [parse_line(line).board_ms for line in lines]
    assert times_ms == pytest.approx([100, 200, 300, 400, 500], abs=2)
    assert lines == [format_line(board_ms, [204, 511]) for board_ms in times_ms]


def test_gas_sensor_reads_it(uno, graph, board):
    from plume_interfaces.msg import Gas

    gas = graph.collect(Gas, "gas")
    node = graph.start("plume_locator.nodes.gas_sensor", port=board.port)
    graph.wait_for(lambda: "opened" in node.output, "the port to open")
    with subprocess.Popen([*uno, "200", "5000"], stdout=board.wire) as process:
        try:
            graph.wait_for(lambda: len(gas) >= 3, "readings")
        finally:
            process.kill()
    for message in gas:
        assert (list(message.raw), message.saturated, message.warming_up) == ([40, 1023], [False, True], True)
