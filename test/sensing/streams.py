"""Feeds lines to a `GasStream`."""

from hypothesis import strategies as st

from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasStream

counts_lists = st.lists(st.integers(0, 1023), min_size=1, max_size=12)


def new_stream(**settings):
    stream = GasStream(GasSensorSettings(**settings))
    stream.feed(b"\n", 100.0)  # the first line is never trusted
    return stream


def feed(stream, lines, start_s=100.0, period_s=0.1):
    data = [line if isinstance(line, bytes) else line.encode() + b"\r\n" for line in lines]
    return [reading for i, line in enumerate(data) for reading in stream.feed(line, start_s + i * period_s)]


def raws(stream, lines):
    return [reading.raw for reading in feed(stream, lines)]
