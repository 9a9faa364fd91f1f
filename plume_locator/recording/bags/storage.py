"""Opens the files of ROS 2 and ROS 1 bags, and decodes a topic with the definition that fits it."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from plume_common.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Reader = rosbag1.Reader | rosbag2.Reader

#: Bags from before ROS 2 Iron do not describe their own types. Ours are a link to plume_interfaces/msg.
_DEFINITIONS = Path(__file__).with_name("definitions")
_UNPACKERS: dict[str, Any] = {".zstd": zstd, ".zst": zstd, ".gz": gzip, ".bz2": bz2, ".xz": lzma}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGE_NAME = re.compile(r"(.*\.(?:mcap|db3|bag))(\.zstd)?")


@cache
def known_types() -> Typestore:
    types = get_typestore(Stores.ROS2_HUMBLE)
    for path in _DEFINITIONS.glob("*/*.msg"):
        types.register(get_types_from_msg(path.read_text("utf-8"), f"{path.parent.name}/msg/{path.stem}"))
    return types


def kind_of(link: Connection) -> str:
    """Its type as ROS 2 names it: ROS 1 had gas_sensor for GasSensor, and converters keep that."""
    package, _, name = link.msgtype.rpartition("/")
    name = re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), name)
    return "tf2_msgs/msg/TFMessage" if name == "TfMessage" else f"{package}/{name}"


def open_readers(path: Path, stack: ExitStack) -> Iterator[Reader]:
    """They stay open until `stack` closes."""
    for file in _storage_files(path):
        with as_input_error(is_ros1=".bag" in file.suffixes):
            if file.is_file() and file.suffix.lower() in _UNPACKERS:
                file = _unpacked(file, Path(stack.enter_context(TemporaryDirectory())))
            is_ros1 = file.is_file() and file.suffix.lower() in (".bag", ".active")
            reader: Reader = rosbag1.Reader(file) if is_ros1 else rosbag2.Reader(file)
            stack.enter_context(reader)
        yield reader


def _storage_files(path: Path) -> list[Path]:
    if path.name == "metadata.yaml":
        return [path.parent]
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return [path]
    # Its recorder was killed. Playing a compressed bag leaves an unpacked twin of each file.
    names = (_STORAGE_NAME.fullmatch(file.name) for file in sorted(path.iterdir(), reverse=True))
    if not (files := {name[1]: path / name[0] for name in names if name}):
        raise InputError("is a folder but not a bag; give a bag's folder, or one file")
    return sorted(files.values())


def _unpacked(path: Path, folder: Path) -> Path:
    with _UNPACKERS[path.suffix.lower()].open(path) as packed, (folder / path.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / path.stem


def decoder(link: Connection) -> Callable[[bytes], Any]:
    """Made topic by topic, so that a type which we never read cannot spoil the bag."""
    kind, text = link.msgtype, link.msgdef.data
    if not text.strip():
        kind, types = kind_of(link), known_types()
    else:
        types = get_typestore(Stores.EMPTY)
        if link.msgdef.format == MessageDefinitionFormat.MSG:
            types.register(get_types_from_msg(text, kind))
        else:
            parts = filter(str.strip, re.split(r"={80}\nIDL: .*\n", text))
            types.register(
                {name: fields for part in parts for name, fields in get_types_from_idl(part).items()}
            )
    if isinstance(link.owner, rosbag1.Reader):
        return lambda raw: types.deserialize_ros1(raw, kind)
    # Only metadata.yaml says that each message is compressed, and a lone file comes without it.
    return lambda raw: types.deserialize_cdr(zstd.decompress(raw) if raw[:4] == _ZSTD_MAGIC else raw, kind)


@contextmanager
def as_input_error(*, is_ros1: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rosbags lets the errors of SQLite, zstd and others through
        cause = " ".join(str(error).split()).rstrip(".")
        tool = "`rosbag reindex`" if is_ros1 else "`mcap recover` or `ros2 bag reindex`"
        cure = f"if its recorder was killed, mend it with {tool}"
        if "profile" in cause.lower():
            cure = "if `mcap convert` made it from a ROS 1 bag, give that .bag file"
        raise InputError(f"is not a readable bag ({cause}); {cure}") from None
