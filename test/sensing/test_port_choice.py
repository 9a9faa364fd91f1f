import os
import subprocess
import termios
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from plume_common.errors import InputError
from plume_locator.board.serial_link import SerialLink

CH340, CH9102 = 0x7523, 0x55D4


@pytest.mark.parametrize(("product", "message"), [(CH9102, "no Arduino found"), (CH340, "is in use")])
def test_auto_leaves_a_lidars_port_as_it_is(board, monkeypatch, product, message):
    far_end, lidar = os.openpty()
    present = [SimpleNamespace(device=os.ttyname(lidar), vid=0x1A86, pid=product)]
    monkeypatch.setattr(list_ports, "comports", lambda: present)
    before = termios.tcgetattr(lidar)
    held = [lidar] if product == CH340 else []  # a clone's chip, so only its running driver tells them apart
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=held):
        with pytest.raises(InputError, match=message):
            SerialLink("auto", 9600)
        present.append(SimpleNamespace(device=board.port, vid=0x1A86, pid=CH340))
        with SerialLink("auto", 9600) as link:
            assert link.port == board.port
    assert termios.tcgetattr(lidar) == before
    os.close(far_end)
    os.close(lidar)
