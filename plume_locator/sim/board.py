"""The simulated Arduino: it samples the plume and writes the firmware's lines to a pseudo-terminal."""

import contextlib
import os
import tty
from pathlib import Path

from plume_common.errors import InputError
from plume_locator.board.lines import format_line
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import MoxSensors

_WARM_SINCE_MS = 3_600_000  # the board has been on long enough for its heaters


class Board:
    def __init__(self, scenario: Scenario, port: Path) -> None:
        if port.exists() and not (port.is_symlink() and str(port.readlink()).startswith("/dev/pts/")):
            raise InputError(f"port {port} already exists; give the simulator a new path to make its link at")
        self.plume = Plume(scenario)
        self._sensors = MoxSensors(scenario)
        self._heights_m = scenario.sensor_heights_m or ()
        self._period_s = 1 / scenario.rate_hz
        self._port = port
        self._ends: tuple[int, int] | None = None
        self._on_for_s = self._due_s = 0.0
        self.plug_in()

    def plug_in(self) -> None:
        self.unplug()
        self._ends = ours, theirs = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        try:
            self._port.symlink_to(os.ttyname(theirs))
        except OSError as error:
            raise InputError(
                f"cannot make port {self._port} ({error.strerror}); choose another path"
            ) from None

    def unplug(self) -> None:
        self._port.unlink(missing_ok=True)
        for end in self._ends or ():
            os.close(end)
        self._ends = None

    def advance(self, dt_s: float, place_m: tuple[float, float]) -> bool:
        """Returns whether a reading was due."""
        self._on_for_s += dt_s
        self.plume.advance(dt_s)
        self._sensors.expose(self.plume.ppm_at([(*place_m, height_m) for height_m in self._heights_m]), dt_s)
        if self._on_for_s < self._due_s - 1e-6:
            return False
        self._due_s = max(self._due_s, self._on_for_s - self._period_s / 2) + self._period_s
        if self._ends is not None:
            board_ms = (_WARM_SINCE_MS + round(1000 * self._on_for_s)) % 2**32
            with contextlib.suppress(BlockingIOError):  # nobody is reading
                os.write(self._ends[0], format_line(board_ms, self._sensors.counts()))
        return True
