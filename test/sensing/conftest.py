import os
import pty
import tty

import pytest


class Board:
    """A sensor board on a pty, behind a link that can be unplugged as a /dev/serial/by-id name is."""

    def __init__(self, link):
        self.link = link
        self.port = str(link)
        self._ends = ()

    def plug_in(self):
        self._ends = pty.openpty()
        tty.setraw(self._ends[1])
        self.link.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        self.link.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    @property
    def wire(self):
        return self._ends[0]

    def send(self, *lines):
        os.write(self.wire, b"".join(lines))


@pytest.fixture
def board(tmp_path):
    board = Board(tmp_path / "board")
    board.plug_in()
    yield board
    board.unplug()
