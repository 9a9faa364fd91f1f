import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from seg_nodes.mesh.generated import bolt, stool

NODE = "seg_nodes.nodes.mesh_segmenter"
CLIENT = Path(__file__).parents[2] / "examples" / "segment_mesh_client.py"
(VERTICES, FACES), _ = bolt(50, sides=18)


def message(faces=FACES, vertices=VERTICES):
    return runpy.run_path(CLIENT)["mesh_message"](vertices, faces)


def test_the_service_refuses_bad_requests_and_goes_on_serving(graph, bolts, bolt_model, tmp_path):
    from plume_interfaces.srv import SegmentMesh

    def call(model, faces=FACES):
        return graph.call(SegmentMesh, "segment_mesh", SegmentMesh.Request(model=model, mesh=message(faces)))

    folder = tmp_path / "models"
    graph.start(NODE, model_folder=str(folder))
    assert "train one into" in call("example_bolt").message

    folder.mkdir()
    shutil.copy(bolt_model, folder / "example_bolt.npz")
    shutil.copy(bolt_model, tmp_path / "outside.npz")
    (folder / "broken.npz").write_bytes(bolt_model.read_bytes()[:500])
    for model, faces, cause in [
        ("", FACES, "no model is named; choose one of: broken, example_bolt"),
        ("../outside", FACES, "there is no model '../outside'"),
        (str(tmp_path / "outside.npz"), FACES, "there is no model"),
        ("broken", FACES, "is damaged"),
        ("example_bolt", FACES + 1000, "face 0 uses vertex"),
        ("example_bolt", FACES[:0], "no faces"),
    ]:
        reply = call(model, faces)
        assert not reply.success and cause in reply.message

    reply, expected = call("example_bolt"), bolts.segment((VERTICES, FACES))
    assert reply.success and "warning" not in reply.message
    np.testing.assert_array_equal(np.array(reply.part_names)[reply.labels], expected.labels)
    np.testing.assert_allclose(reply.confidences, expected.confidences, atol=1e-3)

    request = SegmentMesh.Request(model="example_bolt", mesh=message(*stool(0, sides=6)[0][::-1]))
    reply = graph.call(SegmentMesh, "segment_mesh", request)
    assert reply.success and reply.message.startswith("warning: the shape is unlike")
    assert max(reply.confidences) < 0.1

    command = [sys.executable, CLIENT, "--ros-args", "-r", f"__ns:={graph.namespace}"]
    assert "thread: " in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_stream_uses_the_default_model(graph, bolts, bolt_model):
    from shape_msgs.msg import Mesh
    from std_msgs.msg import Int32MultiArray

    options = {"model_folder": str(bolt_model.parent), "default_model": "bolts"}
    graph.start(NODE, stream=True, stream_reliable=True, **options)
    received = graph.collect(Int32MultiArray, "mesh_segmenter/labels")
    publisher = graph.publisher(Mesh, "mesh")
    for _ in range(20):  # the first frames can leave before both ends have found each other
        publisher.publish(message())
        graph.spin(0.5)
        if received:
            break
    graph.wait_for(lambda: received, "labels")
    np.testing.assert_array_equal(received[0].data, bolts.segment((VERTICES, FACES)).part_indices)


def test_a_missing_default_model_stops_the_node_with_one_line(graph, bolt_model):
    node = graph.start(NODE, model_folder=str(bolt_model.parent), default_model="nuts")
    assert node.wait(90) == 2
    assert "there is no model 'nuts'" in node.output and "Traceback" not in node.output


def test_the_default_model_folder_is_under_ros_home(graph, bolt_model, tmp_path):
    from plume_interfaces.srv import SegmentMesh

    (tmp_path / "ros_home/mesh_models").mkdir(parents=True)
    shutil.copy(bolt_model, tmp_path / "ros_home/mesh_models/bolt.npz")
    graph.start(NODE)
    assert graph.call(SegmentMesh, "segment_mesh", SegmentMesh.Request(model="bolt", mesh=message())).success
