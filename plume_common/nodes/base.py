"""The base of every node: settings as ROS parameters, and a clean start and end."""

import signal
import sys
import threading
from collections.abc import Callable, Collection
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from plume_common.cli import EXIT_BAD_INPUT
from plume_common.errors import InputError, cure_for_unknown
from plume_common.settings import SettingsT, definitions

_SIGNAL_POLL_S = 0.1


def _report_unless_interrupted(kind: type[BaseException], *details: Any) -> None:
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, *details)


# Set on import: launch may interrupt a node that is still loading Numba, and that traceback would bury the
# one line in which a sibling says why the launch is ending.
sys.excepthook = _report_unless_interrupted


class ManagedNode(Node):
    """A node for `run_node`."""

    #: Parameters meant for sibling nodes that a `/**` section hands to this one too.
    sibling_parameters: Collection[str] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        #: Set this to end the process.
        self.finished = threading.Event()

    def declare_settings(self, group: type[SettingsT]) -> SettingsT:
        """Declare one read-only parameter per setting and return their checked values."""
        values = {}
        for definition in definitions(group):
            descriptor = ParameterDescriptor(
                description=definition.help,
                additional_constraints=definition.allowed,
                read_only=True,
                dynamic_typing=True,  # so that `1` is accepted where the default is `1.0`
            )
            default = list(definition.default) if definition.is_list else definition.default
            value = self.declare_parameter(definition.name, default, descriptor).value
            # YAML's `[]` has no type, and arrives as an unset value.
            values[definition.name] = () if value is None and definition.is_list else value
        return group(**values)

    def check_parameter_names(self) -> None:
        """Refuse a misspelt parameter, which ROS would ignore in silence."""
        known = list(self.get_parameters_by_prefix(""))
        for name in self._parameter_overrides:
            if name in known or name in self.sibling_parameters or name.startswith("qos_overrides."):
                continue
            raise InputError(f"{self.get_name()} has no parameter {name}; {cure_for_unknown(name, known)}")

    def close(self) -> None:
        """Called once before exit, while publishing still works."""


def run_node(create: Callable[[], ManagedNode]) -> None:
    """Spin one node until it finishes or gets Ctrl-C. An `InputError` ends it with one line."""
    # rclpy's own handler would end the context before `close` could publish, say, a last zero velocity.
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: interrupted.set())
    node = None
    try:
        _init_ros()
        node = create()
        node.check_parameter_names()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not (interrupted.is_set() or node.finished.is_set()):
            executor.spin_once(timeout_sec=_SIGNAL_POLL_S)
    except InputError as error:
        (node.get_logger() if node else get_logger(sys.argv[0].rpartition("/")[2])).error(str(error))
        sys.exit(EXIT_BAD_INPUT)
    finally:
        if node is not None:
            node.close()
            node.destroy_node()
        rclpy.try_shutdown()


def _init_ros() -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS could not read the arguments or the parameter file: {error}") from None
