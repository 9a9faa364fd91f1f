"""Reads ROS parameter files for the launch files, more forgivingly than ROS does.

ROS refuses `[0, 0, 0, 8, 6, 2.5]` for mixing types, and silently skips a section headed `follower` once the
robot runs under a namespace.
"""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from plume_common.errors import InputError

_KEY = "ros__parameters"


def node_parameters(paths: Iterable[str | Path], namespace: str, node: str) -> dict[str, Any]:
    """Later files win, and within a file a node's own section wins over a wildcard."""
    full_name = "/" + "/".join(filter(None, [*namespace.split("/"), node]))
    merged: dict[str, Any] = {}
    for path in paths:
        sections = sorted(_read(Path(path).expanduser()), key=lambda section: not section[0].endswith("*"))
        for name, values in sections:
            if name.strip("/") == node or fnmatchcase(full_name, "/" + name.strip("/").replace("**/", "*")):
                merged.update(values)
    return {name: value for name, value in merged.items() if value not in (None, [])}


def parse_numbers(name: str, text: str) -> list[float]:
    """A launch argument such as `[0, 0, 2.5]`, with or without its brackets and commas."""
    try:
        return [float(word) for word in text.translate(str.maketrans("[](),", "     ")).split()]
    except ValueError:
        raise InputError(f"{name} is {text!r}; give numbers, as in {name}:=[-1,-3,0,7,3,2.5]") from None


def _read(path: Path) -> list[tuple[str, dict[str, Any]]]:
    try:
        return list(_sections(yaml.safe_load(path.read_bytes()) or {}, ""))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); correct the config argument") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    except TypeError as error:
        raise InputError(
            f"{path}: {error} is not under a node's {_KEY}; lay it out as robot.yaml is"
        ) from None


def _sections(tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict):
        raise TypeError(name.rpartition("/")[2] or "its text")
    for key, branch in tree.items():
        if key == _KEY and name and isinstance(branch, dict | None):
            yield name, branch or {}
        else:
            yield from _sections(branch, f"{name}/{str(key).strip('/')}")
