"""The services and the actions that start, pause and end a search."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from geometry_msgs.msg import PointStamped
from plume_interfaces.action import LocateSource, SearchArea
from plume_interfaces.msg import SearchStatus
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from plume_common.errors import InputError
from plume_locator.mission.supervisor import Supervisor
from plume_locator.nodes.search_messages import leaks_message
from plume_locator.nodes.wiring import serve_trigger
from plume_locator.recording.messages import checked_area
from plume_locator.search.goal import Goal


class SearchControls:
    def __init__(self, node: Node, supervisor: Supervisor, on_change: Callable[[], None]) -> None:
        self._node = node
        self._supervisor = supervisor
        self._on_change = on_change
        self._goal: ServerGoalHandle | None = None
        self._action: Any = LocateSource  # of that goal
        self._ending: Future | None = None
        for order in (supervisor.start, supervisor.pause, supervisor.resume, supervisor.stop):
            serve_trigger(node, order.__name__, partial(self._obey, order))
        serve = partial(ActionServer, node, execute_callback=self._await_result, cancel_callback=self._cancel)
        self._servers = [
            serve(
                LocateSource,
                "locate_source",
                goal_callback=self._consider,
                handle_accepted_callback=self._follow,
            ),
            serve(SearchArea, "search_area", handle_accepted_callback=self._consider_area),
        ]

    def tell(self, status: SearchStatus) -> None:
        """Pass a new status on to the action's client."""
        if self._ending is None or self._ending.done():
            return
        if status.state == SearchStatus.FINISHED:
            self._ending.set_result(
                (status, leaks_message(status.header, self._supervisor.progress.findings))
            )
        elif self._goal is not None:
            self._goal.publish_feedback(self._action.Feedback(search=status))

    def _obey(self, order: Callable[[], None]) -> str:
        order()
        self._on_change()
        progress = self._supervisor.progress
        return ": ".join(filter(None, (progress.state, progress.detail)))

    def _begin(self, action: Any, request: Any) -> str:
        """Returns why not. A goal without an area may follow the search that is under way."""
        try:
            if self._ending is not None:
                raise InputError("another client's goal is running; cancel that first, or call stop")
            if action is SearchArea:
                budget_s = request.time_budget_s or None
                self._supervisor.start(Goal(checked_area(request), budget_s, request.find_all))
            elif not self._supervisor.active:
                self._supervisor.start()
        except InputError as error:
            self._node.get_logger().error(f"refused a goal: {error}")
            return str(error)
        self._action, self._ending = action, Future(executor=self._node.executor)
        self._on_change()
        return ""

    def _consider(self, request: LocateSource.Goal) -> GoalResponse:
        return GoalResponse.REJECT if self._begin(LocateSource, request) else GoalResponse.ACCEPT

    def _consider_area(self, goal: ServerGoalHandle) -> None:
        """A rejection could not say why, so such a goal is accepted and then aborted."""
        if reason := self._begin(SearchArea, goal.request):
            goal.execute(partial(_refuse, reason))
        else:
            self._follow(goal)

    def _follow(self, goal: ServerGoalHandle) -> None:
        self._goal = goal
        goal.execute()

    def _cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        if goal is not self._goal:
            return CancelResponse.REJECT
        try:
            self._supervisor.stop("cancelled")
        except InputError:  # it is ending anyway
            return CancelResponse.REJECT
        self._on_change()
        return CancelResponse.ACCEPT

    async def _await_result(self, goal: ServerGoalHandle) -> Any:
        assert self._ending is not None
        status, leaks = await self._ending
        self._goal = self._ending = None
        if goal.is_cancel_requested:
            goal.canceled()
        elif status.detail:  # names what cut the search short
            goal.abort()
        else:
            goal.succeed()
        return self._action.Result(
            status=status.status,
            position=PointStamped(header=status.header, point=status.position),
            radius95_m=status.radius95_m,
            log_path=status.log_path,
            **{"detail": status.detail, "leaks": leaks} if self._action is SearchArea else {},
        )


def _refuse(reason: str, goal: ServerGoalHandle) -> SearchArea.Result:
    goal.abort()
    return SearchArea.Result(
        status="refused", detail=reason, radius95_m=inf, leaks=leaks_message(Header(), None)
    )
