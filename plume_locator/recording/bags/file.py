"""Finds a recording's topics by type and reads their messages."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from plume_common.errors import InputError
from plume_locator.placing.geometry import seconds
from plume_locator.recording.bags.storage import Reader, as_input_error, decoder, kind_of, open_readers

SAMPLES = "plume_interfaces/msg/Samples"
STATUS = "plume_interfaces/msg/SearchStatus"
AREA = "plume_interfaces/msg/Area"
ANEMOMETER = "olfaction_msgs/msg/Anemometer"
ODOMETRY = "nav_msgs/msg/Odometry"
GRID = "nav_msgs/msg/OccupancyGrid"
POSE = "geometry_msgs/msg/PoseStamped"
POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"
VECTOR = "geometry_msgs/msg/Vector3Stamped"
TF = "tf2_msgs/msg/TFMessage"


class Message(NamedTuple):
    topic: str
    kind: str
    t_s: float  # its stamp, or when it was recorded if it has none
    body: Any
    recorded_s: float


@contextmanager
def open_bag(paths: Sequence[Path], chosen_topics: Sequence[str]) -> Iterator["Bag"]:
    with ExitStack() as stack:
        yield Bag([reader for path in paths for reader in open_readers(path, stack)], chosen_topics)


class Bag:
    def __init__(self, readers: list[Reader], chosen_topics: Sequence[str]) -> None:
        self._readers = readers
        self._decoders: dict[tuple[int, str], Callable[[bytes], Any]] = {}
        links = (link for reader in readers for link in reader.connections if link.msgcount)
        self.kinds = {link.topic: kind_of(link) for link in links}
        #: Messages passed over because the bag holds them more than once.
        self.repeats = 0
        self._chosen = [self._spelt_as_recorded(topic) for topic in chosen_topics]

    def listing(self) -> str:
        return ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.kinds.items())) or "no messages"

    def chosen(self, *kinds: str) -> list[str]:
        return [topic for topic in self._chosen if self.kinds[topic] in kinds]

    def topics(self, *kinds: str, fits: Callable[[str], bool] = lambda _: True) -> list[str]:
        """Those of these types that the user chose, or else all whose name fits."""
        found = [topic for topic, kind in self.kinds.items() if kind in kinds and fits(topic)]
        return self.chosen(*kinds) or sorted(found, key=lambda topic: (len(topic), topic))

    def topic(self, *kinds: str, fits: Callable[[str], bool] = lambda _: True) -> str | None:
        found = self.topics(*kinds, fits=fits)
        if len(found) > 1:
            raise InputError(f"the topics {', '.join(found)} carry the same thing; choose one with --topics")
        return found[0] if found else None

    def messages(self, *topics: str | None) -> Iterator[Message]:
        """In the order recorded. A message that comes again, as from a looping player, is given once."""
        links = {
            reader: wanted
            for reader in self._readers
            if (wanted := [link for link in reader.connections if link.topic in topics and link.msgcount])
        }
        seen = set()
        total = sum(link.msgcount for wanted in links.values() for link in wanted)
        with as_input_error():
            rows = heapq.merge(*(r.messages(wanted) for r, wanted in links.items()), key=lambda row: row[1])
            for link, recorded_ns, raw in tqdm(rows, "reading the bag", total, leave=False, delay=2):
                if (key := (id(link.owner), link.topic)) not in self._decoders:
                    self._decoders[key] = decoder(link)
                body, recorded_s = self._decoders[key](raw), recorded_ns * 1e-9
                stamp_s = seconds(body.header.stamp) if hasattr(body, "header") else 0.0
                fingerprint = hash((link.topic, bytes(raw)))
                if stamp_s and fingerprint in seen:
                    self.repeats += 1
                    continue
                seen.add(fingerprint)
                yield Message(link.topic, self.kinds[link.topic], stamp_s or recorded_s, body, recorded_s)

    def _spelt_as_recorded(self, topic: str) -> str:
        for recorded in self.kinds:
            if recorded.lstrip("/") == topic.lstrip("/"):
                return recorded
        raise InputError(f"has no topic {topic}; set --topics to some of {self.listing()}")
