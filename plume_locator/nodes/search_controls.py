"""The services and the action that start, pause and end a search."""

from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PointStamped
from plume_interfaces.action import LocateSource
from plume_interfaces.msg import SearchStatus
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from plume_common.errors import InputError
from plume_locator.mission.supervisor import Supervisor
from plume_locator.nodes.wiring import serve_trigger


class SearchControls:
    def __init__(self, node: Node, supervisor: Supervisor, on_change: Callable[[], None]) -> None:
        self._node = node
        self._supervisor = supervisor
        self._on_change = on_change
        self._goal: ServerGoalHandle | None = None
        self._last_status: Future | None = None
        for order in (supervisor.start, supervisor.pause, supervisor.resume, supervisor.stop):
            serve_trigger(node, order.__name__, partial(self._obey, order))
        self._server = ActionServer(
            node,
            LocateSource,
            "locate_source",
            self._await_result,
            goal_callback=self._consider_goal,
            cancel_callback=self._cancel,
        )

    def tell(self, status: SearchStatus) -> None:
        """Pass a new status on to the action's client."""
        if self._last_status is None or self._last_status.done():
            return
        if status.state == SearchStatus.FINISHED:
            self._last_status.set_result(status)
        elif self._goal is not None:
            self._goal.publish_feedback(LocateSource.Feedback(search=status))

    def _obey(self, order: Callable[[], None]) -> str:
        order()
        self._on_change()
        progress = self._supervisor.progress
        return ": ".join(filter(None, (progress.state, progress.detail)))

    def _consider_goal(self, _: LocateSource.Goal) -> GoalResponse:
        try:
            if self._last_status is not None:
                raise InputError("another client's goal is running; cancel that first, or call stop")
            if not self._supervisor.active:
                self._supervisor.start()
        except InputError as error:
            self._node.get_logger().error(f"refused a goal: {error}")
            return GoalResponse.REJECT
        self._last_status = Future(executor=self._node.executor)
        self._on_change()
        return GoalResponse.ACCEPT

    def _cancel(self, _: ServerGoalHandle) -> CancelResponse:
        try:
            self._supervisor.stop("cancelled")
        except InputError:  # it is ending anyway
            return CancelResponse.REJECT
        self._on_change()
        return CancelResponse.ACCEPT

    async def _await_result(self, goal: ServerGoalHandle) -> LocateSource.Result:
        assert self._last_status is not None
        self._goal = goal
        status = await self._last_status
        self._goal = self._last_status = None
        if goal.is_cancel_requested:
            goal.canceled()
        elif status.detail:  # names what cut the search short
            goal.abort()
        else:
            goal.succeed()
        return LocateSource.Result(
            status=status.status,
            position=PointStamped(header=status.header, point=status.position),
            radius95_m=status.radius95_m,
            log_path=status.log_path,
        )
