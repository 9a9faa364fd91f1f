"""The part of TF that we need, without ROS: a tree of frames and look-ups between them."""

import math
from typing import Any

from plume_locator.placing.geometry import IDENTITY, Track, Transform, from_transform, seconds

_HISTORY = 500  # 10 s at 50 Hz


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, tuple[str, Transform | Track]] = {}  # by child

    def add(self, parent: str, child: str, t_s: float | None, transform: Transform) -> None:
        """`t_s` is None for a static transform. One that is not valid is ignored."""
        if not transform.is_valid:
            return
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if t_s is None:
            self._links[child] = (parent, transform)
            return
        known_parent, track = self._links.get(child, (None, None))
        if known_parent != parent or not isinstance(track, Track):
            track = Track(_HISTORY)
            self._links[child] = (parent, track)
        track.add(t_s, transform)

    def add_message(self, message: Any, *, static: bool) -> None:
        """A TFMessage, whether rclpy's or from a bag."""
        for link in message.transforms:
            t_s = None if static else seconds(link.header.stamp)
            self.add(link.header.frame_id, link.child_frame_id, t_s, from_transform(link.transform))

    def lookup(
        self,
        target: str,
        source: str,
        t_s: float | None = None,
        *,
        static_only: bool = False,
        slack_s: float = math.inf,
    ) -> Transform | None:
        """The transform that takes points from `source` to `target`, or None if they are not connected.

        A moving link is interpolated at `t_s`, or taken at the nearest time known; by default, the latest.
        One that is known only further than `slack_s` from `t_s` does not count.
        """
        when_s = math.inf if t_s is None else t_s
        from_target = self._ancestors(target.lstrip("/"), when_s, static_only, slack_s)
        for frame, from_source in self._ancestors(source.lstrip("/"), when_s, static_only, slack_s).items():
            if frame in from_target:
                return from_target[frame].inverse() @ from_source
        return None

    def _ancestors(self, frame: str, t_s: float, static_only: bool, slack_s: float) -> dict[str, Transform]:
        """Where the frame lies in itself and in each frame above it, nearest first."""
        found = {frame: IDENTITY}
        while frame in self._links:
            parent, link = self._links[frame]
            if parent in found or (static_only and isinstance(link, Track)):
                break
            if isinstance(link, Track) and not link.times_s[0] - slack_s <= t_s <= link.times_s[-1] + slack_s:
                break
            found[parent] = (link.at(t_s) if isinstance(link, Track) else link) @ found[frame]
            frame = parent
        return found
