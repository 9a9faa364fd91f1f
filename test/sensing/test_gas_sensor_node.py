import pytest

from plume_locator.board import mq3
from plume_locator.board.calibration import load_calibration
from plume_locator.board.lines import format_line
from plume_locator.placing.geometry import seconds

NODE = "plume_locator.nodes.gas_sensor"
WARM_MS = 600_000


def listen(graph, board, node):
    """The `gas` messages, once they flow. Nothing sent before this returns is left in them."""
    from plume_interfaces.msg import Gas

    gas = graph.collect(Gas, "gas")
    graph.wait_for(lambda: "opened" in node.output, "the port to open")
    graph.wait_for(lambda: board.send(format_line(WARM_MS - 2, [1, 1])) or graph.spin(0.05) or gas, "gas")
    board.send(format_line(WARM_MS - 1, [2, 2]))
    graph.wait_for(lambda: gas[-1].raw[0] == 2, "the last trial line")
    gas.clear()
    return gas


def send_and_hear(graph, board, gas, *lines):
    expected = len(gas) + len(lines)
    board.send(*lines)
    graph.wait_for(lambda: len(gas) == expected, "a message for each line")
    return gas[-len(lines) :]


def test_it_waits_for_the_port_and_keeps_its_scale_across_unplugging_in_a_plume(graph, board):
    from diagnostic_msgs.msg import DiagnosticArray

    board.unplug()
    diagnostics = graph.collect(DiagnosticArray, "/diagnostics")
    node = graph.start(NODE, port=board.port)
    graph.wait_for(lambda: f"{board.port} does not exist; plug the board in" in node.output, "the cause")
    board.plug_in()
    gas = listen(graph, board, node)

    board.send(b"\xff\x00junk\r\n", format_line(WARM_MS, [9, 9]).replace(b"9,9", b"9,8"))
    before, full = send_and_hear(
        graph, board, gas, format_line(WARM_MS, [400, 41]), format_line(WARM_MS + 100, [1023, 41])
    )
    assert (list(before.raw), before.warming_up, before.saturated) == ([400, 41], False, [False, False])
    assert before.ppm[0] > 30 * before.ppm[1]
    assert full.saturated == [True, False]
    assert seconds(full.header.stamp) > seconds(before.header.stamp)

    def values():
        return {pair.key: pair.value for array in diagnostics for pair in array.status[0].values}

    graph.wait_for(lambda: values().get("skipped: bad checksum") == "1", "the count of bad lines")
    assert values()["skipped: junk"] == "1"

    board.unplug()
    graph.wait_for(lambda: "lost " in node.output, "the loss to be noticed")
    board.plug_in()
    graph.wait_for(lambda: node.output.count("opened") == 2, "the port to open again")
    (after,) = send_and_hear(graph, board, gas, format_line(100, [400, 41]))
    assert after.warming_up
    assert after.ppm == before.ppm
    assert "Traceback" not in node.output


def test_the_service_stores_clean_air_but_never_during_a_search(graph, board, tmp_path):
    from plume_interfaces.msg import SearchStatus
    from std_srvs.srv import Trigger

    from plume_locator.nodes.convert import LATCHED

    def calibrate():
        return graph.call(Trigger, "calibrate", Trigger.Request())

    file = tmp_path / "calibration.yaml"
    node = graph.start(NODE, port=board.port, calibration_file=str(file))
    assert "no readings are coming" in calibrate().message
    gas = listen(graph, board, node)
    status = graph.publisher(SearchStatus, "status", LATCHED)
    status.publish(SearchStatus(state="running"))
    graph.wait_for(lambda: "a search is under way" in calibrate().message, "a refusal")
    status.publish(SearchStatus(state="finished"))
    graph.wait_for(lambda: "a search" not in calibrate().message, "the search to end")

    lines = (format_line(WARM_MS + 200 * step, [60, 120]) for step in range(10_000))

    def succeeds():
        send_and_hear(graph, board, gas, *(next(lines) for _ in range(60)))
        return calibrate().success

    graph.wait_for(succeeds, "a calibration")
    assert calibrate().message == f"clean air reads 60.0, 120.0 counts; saved to {file}"
    (reading,) = send_and_hear(graph, board, gas, next(lines))
    assert list(reading.ppm) == pytest.approx([mq3.CLEAN_AIR_PPM] * 2, rel=1e-3)
    assert load_calibration(file)[0].clean_air_resistance == pytest.approx(963 / 60, rel=1e-3)


def test_a_broken_calibration_file_ends_the_node_with_one_line(graph, tmp_path):
    file = tmp_path / "calibration.yaml"
    file.write_text("sensors: []")
    node = graph.start(NODE, port=str(tmp_path / "board"), calibration_file=str(file))
    assert node.wait(60) == 2
    assert "is not a calibration file" in node.output
    assert "Traceback" not in node.output
