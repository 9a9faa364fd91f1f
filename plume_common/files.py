"""Where files go, and how they get there whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def expand_path(text: str) -> Path:
    """`~/.ros` stands for ROS_HOME where that is set."""
    ros_home = os.environ.get("ROS_HOME")
    if ros_home and text.startswith("~/.ros/"):
        text = f"{ros_home}/{text.removeprefix('~/.ros/')}"
    return Path(text).expanduser()


@contextmanager
def written_whole(path: Path, sync: bool = True) -> Iterator[Path]:
    """A draft to write, which then replaces `path`. A crash or a full disk leaves the old file as it was.

    `sync` waits for the disk, so that this holds after a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        if sync:
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
