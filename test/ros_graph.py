"""Starts real nodes as processes, and talks to them from a probe node."""

import itertools
import signal
import subprocess
import sys
import time

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor

PATIENCE_S = 90
_graph_numbers = itertools.count()


class NodeProcess(subprocess.Popen):
    def __init__(self, command, log_path):
        self.log_path = log_path
        with log_path.open("w") as log:
            super().__init__(command, stdout=log, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self.log_path.read_text(errors="replace")


class Graph:
    """Everything runs under a namespace of its own, so relative topic names meet only this test's nodes."""

    def __init__(self, folder):
        self.folder = folder
        self.namespace = f"/test{next(_graph_numbers)}"
        self.processes = []
        self._clients = {}
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self.probe = rclpy.create_node("probe", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.probe)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            print(f"--- {process.log_path.name}\n{process.output}")
        self.probe.destroy_node()
        self.context.try_shutdown()

    def start(self, module, *ros_arguments, **parameters):
        """Run `main` of a node module, such as "plume_locator.nodes.sampler"."""
        stem = self.folder / f"{len(self.processes)}_{module.rpartition('.')[2]}"
        command = [sys.executable, "-c", f"from {module} import main; main()"]
        command += ["--ros-args", "-r", f"__ns:={self.namespace}", *ros_arguments]
        if parameters:
            stem.with_suffix(".yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            command += ["--params-file", str(stem.with_suffix(".yaml"))]
        self.processes.append(NodeProcess(command, stem.with_suffix(".log")))
        return self.processes[-1]

    def collect(self, message_type, topic, qos=100):
        """A list that fills with the topic's messages while the graph spins."""
        messages = []
        self.probe.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic, qos=100, subscribers=1):
        """A publisher, once that many subscribers have found it."""
        publisher = self.probe.create_publisher(message_type, topic, qos)
        self.wait_for(lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber to {topic}")
        return publisher

    def client(self, service_type, name):
        """Make it before killing a node: to a new client, a dead node's service looks ready for a while."""
        if name not in self._clients:
            self._clients[name] = self.probe.create_client(service_type, name)
        return self._clients[name]

    def call(self, service_type, name, request):
        client = self.client(service_type, name)
        self.wait_for(client.service_is_ready, f"the service {name}")
        reply = client.call_async(request)
        self.wait_for(reply.done, f"a reply from {name}")
        return reply.result()

    def wait_for(self, condition, what="a condition", timeout_s=PATIENCE_S):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            self.executor.spin_once(timeout_sec=0.02)

    def spin(self, duration_s):
        end = time.monotonic() + duration_s
        self.wait_for(lambda: time.monotonic() >= end, timeout_s=duration_s + PATIENCE_S)
