"""Brings the Kobuki's bumpers, cliff sensors and wheel-drop switches to the follower."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription

from plume_locator.motion.hazards import EVENT_SIDES, KOBUKI_PACKAGE, Kind, Switch, switches_in_mask
from plume_locator.nodes.convert import optional_type
from plume_locator.nodes.wiring import hear_once

KOBUKI_MESSAGES = f"{KOBUKI_PACKAGE}.msg"
#: Each event's type, and its field that says which switch.
EVENTS: dict[Kind, tuple[str, str]] = {
    "bumper": ("BumperEvent", "bumper"),
    "cliff": ("CliffEvent", "sensor"),
    "wheel_drop": ("WheelDropEvent", "wheel"),
}


class Switches:
    def __init__(
        self, node: Node, required: Collection[str], on_switch: Callable[[Switch, bool], None]
    ) -> None:
        self._node, self._on_switch = node, on_switch
        self._required = [kind for kind in EVENTS if kind in required]
        self._state_type = optional_type(KOBUKI_MESSAGES, "SensorState")
        self._subscriptions: dict[Kind, Subscription] = {}
        self._changed: set[Switch] = set()
        self._awaiting_state = self._was_connected = False
        if self._state_type is None:
            return
        for kind, (name, field) in EVENTS.items():
            self._subscriptions[kind] = node.create_subscription(
                optional_type(KOBUKI_MESSAGES, name),
                f"events/{kind}",
                partial(self._on_event, kind, field),
                100,
            )
        self._catch_up()

    def check(self) -> str:
        """Why the switches that the base should have would not stop it. Call it often."""
        if self._required and self._state_type is None:
            return (
                f"bumpers and cliffs go unheard; install and source {KOBUKI_PACKAGE}, "
                "or set required_switches to none if the base has none"
            )
        unheard = [kind for kind in self._required if not self._subscriptions[kind].get_publisher_count()]
        if not unheard and not self._was_connected and self._required:
            self._catch_up()
        self._was_connected = not unheard
        if not unheard:
            return ""
        return (
            f"nothing publishes {self._subscriptions[unheard[0]].topic_name}; start the robot's driver, "
            f"set {unheard[0]}_topic, or set required_switches to what the base has"
        )

    def _catch_up(self) -> None:
        """Events fire only on change, so they miss what changed while nobody listened."""
        if not self._awaiting_state:
            self._awaiting_state = True
            self._changed.clear()
            hear_once(self._node, self._state_type, "sensors/core", self._on_state)

    def _on_event(self, kind: Kind, field: str, event: Any) -> None:
        if getattr(event, field) < len(EVENT_SIDES[kind]):
            switch = kind, EVENT_SIDES[kind][getattr(event, field)]
            self._changed.add(switch)
            self._on_switch(switch, bool(event.state))

    def _on_state(self, state: Any) -> None:
        self._awaiting_state = False
        for kind, sides in EVENT_SIDES.items():
            active = switches_in_mask(kind, getattr(state, kind))
            for switch in {(kind, side) for side in sides} - self._changed:
                self._on_switch(switch, switch in active)
