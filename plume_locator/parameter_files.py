"""Reads ROS parameter files so that each setting is either applied or refused.

ROS refuses `[0, 0, 0, 8, 6, 2.5]` for mixing types, and silently skips a misspelt section, or one headed
`follower` once the robot runs under a namespace.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from plume_common.errors import InputError, cure_for_unknown, naming
from plume_common.settings import Definition, Settings, definitions

_KEY = "ros__parameters"
_NODES = (
    *("gas_sensor", "sampler", "locator", "follower", "simulator", "replay", "watcher"),
    *("image_segmenter", "cloud_segmenter", "mesh_segmenter"),
)
_EVERY_NODE_HAS = ("use_sim_time", "qos_overrides", "start_type_description_service")


def node_parameters(paths: Iterable[str | Path], namespace: str, node: str) -> dict[str, Any]:
    """Later files win, and within a file a node's own section wins over a wildcard."""
    merged: dict[str, Any] = {}
    for path in paths:
        for heading, values in sorted(_read(path), key=lambda section: not section[0].endswith("*")):
            if _reaches(heading, namespace, node):
                merged.update(values)
    return {name: value for name, value in merged.items() if value not in (None, [])}


def checked_parameters(
    paths: Sequence[str | Path],
    namespace: str,
    groups: Mapping[str, Iterable[type[Settings]]],
    team: Sequence[str] = (),
) -> dict[str, dict[str, Any]]:
    """The parameters of each node in `groups`. A wildcard's go to the nodes that have them.

    Sections for the namespaces in `team` are passed over.
    """
    known = {
        node: {item.name: item for group in groups[node] for item in definitions(group)} for node in groups
    }
    for path in paths:
        sections = [
            (heading, values)
            for heading, values in _read(path)
            if _is_for(heading, namespace) or not any(_is_for(heading, other) for other in team)
        ]
        with naming(path):
            _check_sections(sections, namespace, known)
    return {
        node: {
            name: value
            for name, value in node_parameters(paths, namespace, node).items()
            if name in known[node] or str(name).startswith(_EVERY_NODE_HAS)
        }
        for node in groups
    }


def parse_numbers(name: str, text: str) -> list[float]:
    """A launch argument such as `[0, 0, 2.5]`, with or without its brackets and commas."""
    try:
        return [float(word) for word in text.translate(str.maketrans("[](),", "     ")).split()]
    except ValueError:
        raise InputError(f"{name} is {text!r}; give numbers, as in {name}:=[-1,-3,0,7,3,2.5]") from None


def _reaches(heading: str, namespace: str, node: str) -> bool:
    full_name = "/" + "/".join(filter(None, [*namespace.split("/"), node]))
    return heading == f"/{node}" or fnmatchcase(full_name, heading.replace("**/", "*"))


def _is_for(heading: str, namespace: str) -> bool:
    return any(_reaches(heading, namespace, node) for node in _NODES)


def _check_sections(
    sections: list[tuple[str, dict[str, Any]]], namespace: str, known: Mapping[str, Mapping[str, Definition]]
) -> None:
    for_this_robot, for_others = [], []
    for heading, values in sections:
        place, _, pattern = heading.rpartition("/")
        if not any(fnmatchcase(node, pattern) for node in _NODES):
            cure = cure_for_unknown(pattern, _NODES, "keep other packages' in a file of their own")
            raise InputError(f"the section {heading} names none of our nodes; {cure}")
        if not _is_for(heading, namespace):
            for_others.append(heading)
        elif place.strip("/*"):
            for_this_robot.append(heading)
        reached = [known[node] for node in known if _reaches(heading, namespace, node)]
        for name, value in values.items():
            if reached and not str(name).startswith(_EVERY_NODE_HAS):
                _check_value(heading, str(name), value, {key: own[key] for own in reached for key in own})
    if for_others and not for_this_robot:  # one file may serve several robots
        raise InputError(
            f"the section {for_others[0]} is not for the namespace /{namespace.strip('/')}; "
            "head it /**/NODE, or give this robot a section too"
        )


def _check_value(heading: str, name: str, value: Any, known: Mapping[str, Definition]) -> None:
    if name not in known:
        raise InputError(f"{heading} has no parameter {name}; {cure_for_unknown(name, known)}")
    if value in (None, []) and known[name].default not in ((), ""):  # ROS cannot pass these on
        raise InputError(f"{name} is empty; set it to {known[name].allowed}")


class _Loader(yaml.SafeLoader):
    """Of two equal keys, the usual loader drops the first."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping, seen = super().compose_mapping_node(anchor), []
        for key, _ in mapping.value:
            if key.value in seen:
                raise InputError(f"{key.value} is repeated on line {key.start_mark.line + 1}; join the two")
            seen.append(key.value)
        return mapping


def _read(name: str | Path) -> list[tuple[str, dict[str, Any]]]:
    path = Path(name).expanduser()
    try:
        with naming(path):
            return list(_sections(yaml.load(path.read_bytes(), _Loader) or {}, ""))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); correct the config argument") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None


def _sections(tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict):
        stray = name.rpartition("/")[2] or "its text"
        raise InputError(f"{stray} is not under a node's {_KEY}; lay it out as robot.yaml is")
    for key, branch in tree.items():
        if key == _KEY and name and isinstance(branch, dict | None):
            yield name, branch or {}
        else:
            yield from _sections(branch, f"{name}/{str(key).strip('/')}")
