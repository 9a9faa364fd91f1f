"""The floor plan in a bag."""

from collections import deque
from typing import Any

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.placing.geometry import IDENTITY, Transform, from_pose
from plume_locator.placing.maps import FramedPlan
from plume_locator.placing.transform_tree import TransformTree
from plume_locator.recording.bags.file import GRID, POSE, TF, Bag

_IN_SEARCH_FRAME = ("floor_plan", "seen_map")  # our own nodes have placed these


def last_plan(
    bag: Bag, namespace: str | None, frame: str, offset: Transform, bounds: Bounds | None, notes: list[str]
) -> FloorPlan | None:
    """The locator's own plan, or else what it would have taken. `offset` corrects for odometry jumps."""
    for topic in bag.chosen(GRID) or _candidates(bag, namespace):
        try:
            grid = FramedPlan.from_message(_last(bag, topic))
            ours = topic.rpartition("/")[2] in _IN_SEARCH_FRAME and grid.frame == frame
            if plan := grid.placed(IDENTITY if ours else offset @ _link(bag, frame, grid.frame), bounds):
                notes += [] if ours else [f"took the floor plan on {topic}"]
                return plan
        except InputError as error:
            notes.append(f"left out the floor plan on {topic}: {error}")
    return None


def last_frame_offset(bag: Bag, namespace: str) -> Transform:
    topic = f"{namespace}/frame_offset"
    return from_pose(_last(bag, topic).pose) if bag.kinds.get(topic) == POSE else IDENTITY


def _candidates(bag: Bag, namespace: str | None) -> list[str]:
    if namespace is None:  # no sampler ran
        return bag.topics(GRID, fits=lambda topic: topic.rpartition("/")[2] == "map")
    of_team = [f"{namespace.rpartition('/')[0]}/floor_plan"] * (f"{namespace}/teammates" in bag.kinds)
    names = f"{namespace}/floor_plan", *of_team, f"{namespace}/map", "/map", f"{namespace}/seen_map"
    return [topic for topic in dict.fromkeys(names) if bag.kinds.get(topic) == GRID]


def _last(bag: Bag, topic: str) -> Any:
    if last := deque(bag.messages(topic), maxlen=1):
        return last[0].body
    raise InputError(f"{topic} has no readable message")


def _link(bag: Bag, frame: str, map_frame: str) -> Transform:
    """As it was at the end."""
    if map_frame in ("", frame.lstrip("/")):
        return IDENTITY
    tree = TransformTree()
    for message in bag.messages(*bag.topics(TF)):
        tree.add_message(message.body, static=message.topic.endswith("static"))
    if link := tree.lookup(frame, map_frame):
        return link
    raise InputError(f"the bag has no TF from {map_frame} to {frame}; record /tf and /tf_static too")
