"""The rest of one simulated robot: its Arduino, its anemometer, and the map that it is given."""

from pathlib import Path

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.stream import Wind
from plume_locator.nodes.convert import LATCHED, occupancy_grid, wind_message
from plume_locator.nodes.simulated_kobuki import BASE_FRAME, FRAME
from plume_locator.nodes.wiring import under
from plume_locator.placing.geometry import IDENTITY, Transform
from plume_locator.sim.board import Board
from plume_locator.sim.graph_settings import SimulatorSettings


class SimulatedBoard:
    def __init__(self, node: Node, name: str, settings: SimulatorSettings) -> None:
        self.board = Board(Path(settings.port_of(name)).expanduser())
        if settings.anemometer:
            self._anemometer = node.create_publisher(Vector3Stamped, under(name, "anemometer_vector"), 10)
        node.create_service(SetBool, under(name, "plug_serial"), self._on_plug)

    def publish_wind(self, t_s: float, wind_m_s: list[float], yaw_rad: float, speed_m_s: float) -> None:
        """As the moving robot feels it."""
        ahead_m_s, left_m_s, _ = Transform.planar(0, 0, -yaw_rad).rotate((*wind_m_s, 0))
        self._anemometer.publish(wind_message(BASE_FRAME, Wind(t_s, (ahead_m_s - speed_m_s, left_m_s))))

    def _on_plug(self, request: SetBool.Request, reply: SetBool.Response) -> SetBool.Response:
        (self.board.plug_in if request.data else self.board.unplug)()
        reply.success = True
        return reply


class GivenMap:
    def __init__(self, node: Node, name: str, plan: FloorPlan | None) -> None:
        self._plan = plan
        if plan:
            self._publisher = node.create_publisher(OccupancyGrid, under(name, "map"), LATCHED)
        self.publish(IDENTITY)

    def publish(self, odometry_from_site: Transform) -> None:
        """In the odometry's frame, so that no TF is needed."""
        if self._plan:
            self._publisher.publish(occupancy_grid(Header(frame_id=FRAME), self._plan, odometry_from_site))
