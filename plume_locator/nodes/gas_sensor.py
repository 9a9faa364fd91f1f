"""Reads the sensor board's serial lines and publishes them on `gas`."""

import threading
import time
from collections import deque
from dataclasses import asdict

from plume_interfaces.msg import Gas, SearchStatus

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.board import calibration
from plume_locator.board.serial_link import SerialLink
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasReading, GasStream
from plume_locator.nodes.convert import LATCHED, header_at
from plume_locator.nodes.health import ERROR, Health
from plume_locator.nodes.wiring import now_s, serve_trigger

_RETRY_S = 0.25
_PATIENCE_S = 5.0
_MOST_KEPT = 20_000


class GasSensorNode(ManagedNode):
    sibling_parameters = ("sensor_heights", "speed_m_s")

    def __init__(self) -> None:
        super().__init__("gas_sensor")
        self._settings = self.declare_settings(GasSensorSettings)
        file = self._settings.calibration_file
        self._calibration_path = expand_path(file) if file else None
        stored = calibration.load_calibration(self._calibration_path) if self._calibration_path else ()
        self._stream = GasStream(self._settings, stored)
        self._recent: deque[GasReading] = deque(maxlen=_MOST_KEPT)
        self._port: str | None = None  # while it is open
        self._heard_s = time.monotonic()
        self._layout = ""
        self._search_state = ""

        self._gas = self.create_publisher(Gas, "gas", 100)
        self._health = Health(self, self._refresh_health)
        serve_trigger(self, "calibrate", self._calibrate)
        self.create_subscription(SearchStatus, "status", self._on_status, LATCHED)

        # A thread waits on the port; everything else happens in the executor.
        self._inbox: deque[bytes | SerialLink | InputError] = deque(maxlen=_MOST_KEPT)
        self._wake = self.create_guard_condition(self._drain_inbox)
        self._reader = threading.Thread(target=self._read_port, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self.finished.set()
        self._reader.join()

    def _read_port(self) -> None:
        while not self.finished.is_set():
            try:
                with SerialLink(self._settings.port, self._settings.baud_rate) as link:
                    self._inbox.append(link)
                    self._wake.trigger()
                    while not self.finished.is_set():
                        if data := link.read():
                            self._inbox.append(data)
                            if b"\n" in data or b"\r" in data:
                                self._wake.trigger()
            except InputError as error:
                self._inbox.append(error)
                self.finished.wait(_RETRY_S)

    def _drain_inbox(self) -> None:
        data = b""
        for _ in range(len(self._inbox)):
            item = self._inbox.popleft()
            if isinstance(item, bytes):
                data += item
                continue
            self._publish(data)
            data = b""
            self._recent.clear()
            if isinstance(item, SerialLink):
                self._port, self._heard_s = item.port, time.monotonic()
                self._stream.connect()
                self._health.report("port", None)
                self.get_logger().info(f"opened {item.port}")
            else:
                self._port = None
                self._health.report_each("port", f"{item} (waiting for it)", ERROR)
        self._publish(data)

    def _publish(self, data: bytes) -> None:
        for reading in self._stream.feed(data, now_s(self)):
            message = Gas(
                header=header_at(reading.t_s, ""),
                raw=reading.raw,
                ppm=reading.ppm,
                saturated=list(reading.saturated),
                warming_up=reading.warming_up,
            )
            self._gas.publish(message)
            self._heard_s = time.monotonic()
            if self._recent and not (
                self._recent[-1].t_s <= reading.t_s and len(self._recent[-1].raw) == len(reading.raw)
            ):
                self._recent.clear()
            self._recent.append(reading)
            while reading.t_s - self._recent[0].t_s > calibration.CLEAN_AIR_S:
                self._recent.popleft()

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_s > _PATIENCE_S

    def _on_status(self, message: SearchStatus) -> None:
        self._search_state = message.state

    def _calibrate(self) -> str:
        """Take the last few seconds as clean air."""
        if self._search_state in ("running", "paused") and self.count_publishers("status"):
            raise InputError("a search is under way, and its readings would change scale; stop it first")
        if not self._recent or self._is_silent():
            raise InputError("no readings are coming; see what gas_sensor reports")
        if self._recent[-1].warming_up:
            raise InputError("the sensors are still warming up; try again in a minute")
        shares = [reading.share for reading in self._recent if not reading.warming_up]
        measured = calibration.with_clean_air(self._stream.calibration, shares)
        if path := self._calibration_path:
            calibration.save_calibration(path, measured)
        self._stream.calibration = measured
        kept = f"saved to {path}" if path else "not saved"
        return f"{calibration.describe_clean_air(measured, self._settings.full_scale_counts)}; {kept}"

    def _refresh_health(self) -> None:
        self._drain_inbox()
        stream, report = self._stream, self._health.report
        line_problem = self._port and stream.line_problem()
        report("lines", line_problem and f"{self._port}: {line_problem}", ERROR)
        is_silent = self._port and not line_problem and self._is_silent()
        report("silence", stream.silence_problem(self._port or "") if is_silent else None, ERROR)
        pinned = stream.sensor_problems() if self._port else {}
        report("sensors", ". ".join(f"sensor {sensor} {text}" for sensor, text in pinned.items()) or None)
        warming_up = self._recent and self._recent[-1].warming_up
        report(
            "warm-up", "the sensors are warming up; the search gets no readings yet" if warming_up else None
        )
        if self._recent and self._layout != stream.layout:
            self._layout = stream.layout
            self.get_logger().info(f"reading {self._layout}")
        self._health.values.update(
            {
                "port": self._port or "closed",
                "format": self._layout,
                "calibration": [asdict(sensor) for sensor in stream.calibration] or "none",
                "good lines": stream.good_lines,
                "skipped lines": stream.skipped.total(),
                **{f"skipped: {reason.value}": count for reason, count in stream.skipped.items()},
                "board resets": stream.clock.resets,
            }
        )


def main() -> None:
    run_node(GasSensorNode)
