"""The serial port: finding it, opening it, and saying why not."""

import errno
import os
import termios
from contextlib import suppress
from pathlib import Path

import serial
from serial.tools import list_ports

from plume_common.errors import InputError

_ARDUINO_VENDORS = (0x2341, 0x2A03)
# The CH340 of most clones. Not the same maker's CH9102, which lidars use, nor FTDI, which the Kobuki does.
_CLONE_VENDOR, _CLONE_PRODUCTS = 0x1A86, (0x7522, 0x7523)
_READ_TIMEOUT_S = 0.2


class SerialLink:
    """An open port. It raises `InputError` for whatever the user can put right."""

    def __init__(self, port: str, baud_rate: int) -> None:
        self.port = _find_arduino() if port in ("auto", "") else str(Path(port).expanduser())
        try:
            self._serial = serial.Serial(self.port, baud_rate, timeout=_READ_TIMEOUT_S, exclusive=True)
        except (OSError, termios.error, ValueError) as error:
            raise InputError(_explain(self.port, error)) from None

    def __enter__(self) -> "SerialLink":
        return self

    def __exit__(self, *_: object) -> None:
        self._serial.close()  # a port left open makes the board come back under another name

    def read(self) -> bytes:
        """Whatever has arrived, waiting a moment for the first byte."""
        try:
            data = self._serial.read(1)
            return data + self._serial.read(self._serial.in_waiting)
        except (OSError, termios.error):
            raise InputError(
                f"lost {self.port}; plug the board in again, and close any serial monitor"
            ) from None


def _find_arduino() -> str:
    """Opening a port changes its baud rate, so one that another program has open is left alone."""
    likely = [
        port.device
        for port in list_ports.comports()
        if port.vid in _ARDUINO_VENDORS or (port.vid == _CLONE_VENDOR and port.pid in _CLONE_PRODUCTS)
    ]
    if not likely:
        raise InputError(f"no Arduino found; plug it in, or set port{_ports_present()}")
    taken = _open_elsewhere()
    found = [device for device in likely if os.path.realpath(device) not in taken]
    if not found:
        raise InputError(_explain(likely[0], OSError(errno.EBUSY, "")))
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} could each be the sensor board; set port to the right one")
    return found[0]


def _open_elsewhere() -> set[str]:
    """The files that other processes have open, as far as this user may see."""
    names = set()
    for process in Path("/proc").iterdir():
        if process.name.isdigit() and int(process.name) != os.getpid():
            with suppress(OSError):
                for descriptor in (process / "fd").iterdir():
                    with suppress(OSError):
                        names.add(str(descriptor.readlink()))
    return names


def _explain(port: str, error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number == errno.ENOENT:
        return f"{port} does not exist; plug the board in, or correct port{_ports_present()}"
    if number == errno.EACCES:
        return f"no permission to open {port}; run `sudo usermod -aG dialout $USER` and log in again"
    if number in (errno.EBUSY, errno.EAGAIN):
        return f"{port} is in use; close the serial monitor or the gas_sensor that has it"
    return f"{port} does not work as a serial port ({error}); correct port and baud_rate"


def _ports_present() -> str:
    names = sorted(map(str, Path("/dev/serial/by-id").glob("*")))
    return f" (present: {', '.join(names)})" if names else ""
