"""A node's diagnostics: each problem is logged once, when it appears, and published while it lasts."""

import time
from collections.abc import Callable
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from plume_locator.nodes.wiring import header_now, wall_timer

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_PERIOD_S = 1.0


class Health:
    """Runs on wall time, so that it still speaks when simulated time stands still."""

    def __init__(self, node: Node, refresh: Callable[[], None] = lambda: None) -> None:
        """`refresh` is called before each publication, to bring problems and values up to date."""
        self.values: dict[str, object] = {}
        self._node = node
        self._refresh = refresh
        self._problems: dict[str, tuple[bytes, str]] = {}
        self._silences: dict[str, str] = {}  # what to say of each watched topic
        self._due_s: dict[str, float] = {}
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        wall_timer(node, _PERIOD_S, self._publish)
        self._clock_due_s = time.monotonic() + 10

    def report(self, key: str, text: str | None, level: bytes = WARN) -> None:
        """Set the problem called `key`, or clear it with None."""
        if text is None:
            self._problems.pop(key, None)
            return
        if key not in self._problems:
            # rclpy allows one severity per line of code.
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)
        self._problems[key] = (level, text)

    def report_each(self, key: str, text: str | None, level: bytes = WARN) -> None:
        """As `report`, but a new text is logged too."""
        if self._problems.get(key) != (level, text):
            self.report(key, None)
            self.report(key, text, level)

    def save(self, path: Path, write: Callable[[Path], None], subject: str) -> None:
        """A disk fault is a problem, and no reason to end the node."""
        problem = None
        try:
            write(path)
        except OSError as error:
            problem = f"cannot write {path} ({error.strerror}); a restart would forget {subject}"
        self.report(str(path), problem)

    def watch(self, topic: str, cure: str, patience_s: float = 5.0) -> Callable[[], None]:
        """Report the topic whenever it is silent. Call the result for each message."""
        topic = self._node.resolve_topic_name(topic)
        self._silences[topic] = f"nothing on {topic} for {patience_s:g} s; {cure}"

        def hear() -> None:
            self._due_s[topic] = time.monotonic() + patience_s

        hear()
        return hear

    def _check_silences(self) -> None:
        now_s = time.monotonic()
        for topic, text in self._silences.items():
            self.report(topic, text if now_s > self._due_s[topic] else None, ERROR)
        no_clock = now_s > self._clock_due_s and self._node.get_clock().now().nanoseconds == 0
        text = "use_sim_time is true but /clock is silent; start the simulator or bag, or set it to false"
        self.report("/clock", text if no_clock else None, ERROR)

    def _publish(self) -> None:
        self._refresh()
        self._check_silences()
        worst_first = sorted(self._problems.values(), reverse=True)
        status = DiagnosticStatus(
            level=worst_first[0][0] if worst_first else OK,
            name=self._node.get_fully_qualified_name(),
            message=" | ".join(text for _, text in worst_first) or "ok",
            hardware_id=self._node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )
        self._publisher.publish(DiagnosticArray(header=header_now(self._node), status=[status]))
