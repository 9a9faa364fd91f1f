"""The simulated Arduino: it writes the firmware's lines to a pseudo-terminal."""

import contextlib
import os
import tty
from pathlib import Path

from plume_common.errors import InputError
from plume_locator.board.lines import format_line

_WARM_SINCE_MS = 3_600_000  # the board has been on long enough for its heaters


class Board:
    def __init__(self, port: Path) -> None:
        if port.exists() and not (port.is_symlink() and str(port.readlink()).startswith("/dev/pts/")):
            raise InputError(f"port {port} already exists; give the simulator a new path to make its link at")
        self._port = port
        self._ends: tuple[int, int] | None = None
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

    def send(self, on_for_s: float, counts: list[int]) -> None:
        if self._ends is not None:
            board_ms = (_WARM_SINCE_MS + round(1000 * on_for_s)) % 2**32
            with contextlib.suppress(BlockingIOError):  # nobody is reading
                os.write(self._ends[0], format_line(board_ms, counts))
