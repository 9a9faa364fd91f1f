"""Small files kept between runs."""

import os
from pathlib import Path


def expand_path(text: str) -> Path:
    """`~/.ros` stands for ROS_HOME where that is set."""
    ros_home = os.environ.get("ROS_HOME")
    if ros_home and text.startswith("~/.ros/"):
        text = f"{ros_home}/{text.removeprefix('~/.ros/')}"
    return Path(text).expanduser()


def write_whole(path: Path, text: str) -> None:
    """A crash or a full disk leaves the old file, never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
