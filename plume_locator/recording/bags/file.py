"""Opens a rosbag2 recording, finds its topics by type and reads their messages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from tqdm import tqdm

from plume_common.errors import InputError
from plume_locator.placing.geometry import seconds

SAMPLES = "plume_interfaces/msg/Samples"
GAS = "plume_interfaces/msg/Gas"
STATUS = "plume_interfaces/msg/SearchStatus"
GAS_SENSOR = "olfaction_msgs/msg/GasSensor"
ANEMOMETER = "olfaction_msgs/msg/Anemometer"
ODOMETRY = "nav_msgs/msg/Odometry"
POSE = "geometry_msgs/msg/PoseStamped"
POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"
VECTOR = "geometry_msgs/msg/Vector3Stamped"
TF = "tf2_msgs/msg/TFMessage"

#: Bags from before ROS 2 Iron do not describe their own types. Ours are a link to plume_interfaces/msg.
_DEFINITIONS = Path(__file__).with_name("definitions")


class Message(NamedTuple):
    topic: str
    kind: str
    t_s: float  # its stamp, or when it was recorded if it has none
    body: Any


def known_types() -> Typestore:
    types = get_typestore(Stores.ROS2_HUMBLE)
    for path in _DEFINITIONS.glob("*/*.msg"):
        types.register(get_types_from_msg(path.read_text("utf-8"), f"{path.parent.name}/msg/{path.stem}"))
    return types


@contextmanager
def open_bag(path: Path, chosen_topics: Sequence[str]) -> Iterator["Bag"]:
    paths = [path.parent if path.name == "metadata.yaml" else path]
    if path.is_dir() and not (path / "metadata.yaml").exists():  # its recorder was killed
        paths = sorted([*path.glob("*.mcap"), *path.glob("*.db3")])
        if not paths:
            raise InputError("is a folder but not a bag; give a bag's folder, or one file")
    with _as_input_error():
        reader = AnyReader(paths, default_typestore=known_types())
        reader.open()
    try:
        yield Bag(reader, chosen_topics)
    finally:
        reader.close()


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rosbags lets the errors of SQLite, zstd and others through
        cause = " ".join(str(error).split()).rstrip(".")
        cure = "if its recorder was killed, mend it with `mcap recover` or `ros2 bag reindex`"
        raise InputError(f"is not a readable bag ({cause}); {cure}") from None


class Bag:
    def __init__(self, reader: AnyReader, chosen_topics: Sequence[str]) -> None:
        self._reader = reader
        self.kinds = {link.topic: link.msgtype for link in reader.connections if link.msgcount}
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
        links = [link for link in self._reader.connections if link.topic in topics]
        if not links:
            return
        seen = set()
        total = sum(link.msgcount for link in links)
        rows = self._reader.messages(links)
        with _as_input_error():
            for link, recorded_ns, raw in tqdm(rows, "reading the bag", total, leave=False, delay=2):
                body = self._reader.deserialize(raw, link.msgtype)
                stamp_s = seconds(body.header.stamp) if hasattr(body, "header") else 0.0
                fingerprint = hash((link.topic, bytes(raw)))
                if stamp_s and fingerprint in seen:
                    self.repeats += 1
                    continue
                seen.add(fingerprint)
                yield Message(link.topic, link.msgtype, stamp_s or recorded_ns * 1e-9, body)

    def _spelt_as_recorded(self, topic: str) -> str:
        for recorded in self.kinds:
            if recorded.lstrip("/") == topic.lstrip("/"):
                return recorded
        raise InputError(f"has no topic {topic}; set --topics to some of {self.listing()}")
