"""What the three segmentation nodes share: a service that always answers, and an optional stream."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode
from plume_common.settings import Settings
from seg_nodes.nodes.settings import StreamSettings

_WARNING_PERIOD_S = 5.0


class SegmenterNode(ManagedNode, ABC):
    """The node `<subject>_segmenter`, which serves `segment_<subject>`.

    The request has a field `<subject>`, and the reply has `success` and `message`.
    """

    subject: str
    service_type: Any
    labels_type: Any  # of the stream's output

    def __init__(self, settings_type: type[Settings], warm_up: Callable[[], None]) -> None:
        """`warm_up` runs every compiled kernel once, so that the first request is as quick as the rest."""
        super().__init__(f"{self.subject}_segmenter")
        self._stream = self.declare_settings(StreamSettings)
        self._settings: Any = self.declare_settings(settings_type)
        self.check_settings()
        self.check_parameter_names()  # before the slow part, and before any client can see the service
        self.get_logger().info("warming up; the first start after an install compiles, and takes longer")
        warm_up()
        service = self.create_service(self.service_type, f"segment_{self.subject}", self._answer)
        if self._stream.stream:
            reliable = self._stream.stream_reliable
            reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            self._publisher = self.create_publisher(self.labels_type, "~/labels", 1)
            self._subscribe(QoSProfile(depth=1, reliability=reliability))
        self.get_logger().info(f"serving {self.resolve_service_name(service.srv_name)}")

    def check_settings(self) -> None:
        """Raise `InputError` if the node could not serve with these."""

    @abstractmethod
    def segment(self, request: Any, response: Any) -> str:
        """Fill the reply and return a one-line summary, or raise `InputError`."""

    @abstractmethod
    def _segment_frame(self, frame: Any, response: Any) -> str:
        """Publish the result for one message of the stream, or raise `InputError`."""

    def _subscribe(self, newest_only: QoSProfile) -> None:
        input_type = type(getattr(self.service_type.Request(), self.subject))
        self.create_subscription(input_type, self.subject, self._on_frame, newest_only)

    def _on_frame(self, frame: Any) -> None:
        self._answer(frame, self.service_type.Response(), self._segment_frame)

    def _answer(self, request: Any, response: Any, segment: Callable[[Any, Any], str] | None = None) -> Any:
        started = time.perf_counter()
        try:
            summary = (segment or self.segment)(request, response)
        except InputError as error:
            self.get_logger().warning(f"refused: {error}", throttle_duration_sec=_WARNING_PERIOD_S)
            return type(response)(success=False, message=str(error))
        except Exception as error:  # a fault of ours must not leave this client, or the next, waiting
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=_WARNING_PERIOD_S)
            return type(response)(success=False, message=f"internal error: {error!r}")
        response.success = True
        response.message = f"{summary} in {1000 * (time.perf_counter() - started):.0f} ms"
        return response
