import array
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from plume_common.errors import InputError

NODE = "seg_nodes.nodes.cloud_segmenter"


def message(points, kind="<f4", row_padding=0):
    """z, y, x in that order, with padding before and after."""
    from sensor_msgs.msg import PointCloud2, PointField

    height, width = points.shape[:2]
    size = np.dtype(kind).itemsize
    offsets = [3 + 2 * size, 3 + size, 3]
    records = np.zeros(
        (height, width), {"names": [*"xyz"], "formats": 3 * [kind], "offsets": offsets, "itemsize": 32}
    )
    records["x"], records["y"], records["z"] = np.moveaxis(points, -1, 0)
    rows = np.pad(records.view(np.uint8), ((0, 0), (0, row_padding)))
    datatype = PointField.FLOAT32 if size == 4 else PointField.FLOAT64
    cloud = PointCloud2(
        height=height,
        width=width,
        fields=[
            PointField(name=n, offset=o, datatype=datatype, count=1)
            for n, o in zip("xyz", offsets, strict=True)
        ],
        is_bigendian=kind[0] == ">",
        point_step=32,
        row_step=rows.shape[1],
        data=array.array("B", rows.tobytes()),
        is_dense=True,
    )
    cloud.header.frame_id = "camera"
    return cloud


@pytest.fixture
def decode(graph):
    from seg_nodes.nodes.cloud_messages import points_from_message

    return points_from_message


@pytest.mark.parametrize("kind", ["<f4", ">f4", "<f8", ">f8"])
def test_offsets_padding_and_byte_order_are_honoured(decode, kind):
    points = np.arange(18.0).reshape(2, 3, 3)
    np.testing.assert_array_equal(decode(message(points, kind, row_padding=5)), points)
    cloud = message(points, kind)
    cloud.row_step = 0
    np.testing.assert_array_equal(decode(cloud), points)


def test_a_malformed_message_is_refused_with_its_cause(decode):
    for spoil, cause in [
        (lambda cloud: cloud.data.pop(), "data holds 191 of 192 bytes"),
        (lambda cloud: cloud.fields.pop(), "no field z"),
        (lambda cloud: setattr(cloud, "row_step", 8), "row_step is 8"),
        (lambda cloud: setattr(cloud, "width", 2**31), "over the limit"),
        (lambda cloud: setattr(cloud.fields[0], "offset", 30), "field x ends beyond point_step"),
        (lambda cloud: setattr(cloud.fields[1], "datatype", 99), "field y has the unknown datatype 99"),
    ]:
        cloud = message(np.zeros((2, 3, 3)))
        spoil(cloud)
        with pytest.raises(InputError, match=cause):
            decode(cloud)


def test_the_node_refuses_then_serves_and_streams(graph, decode, shapes, tmp_path):
    from plume_interfaces.srv import SegmentCloud
    from sensor_msgs.msg import PointCloud2

    def call(**fields):
        return graph.call(SegmentCloud, "segment_cloud", SegmentCloud.Request(**fields))

    graph.start(NODE, stream=True)
    points = shapes.box(2400)[0].reshape(40, 60, 3)
    points[1, 2] = np.nan
    cloud = message(points, ">f8", row_padding=7)
    for request, cause in [({}, "the cloud is empty"), ({"cloud": cloud, "method": "x"}, "method is 'x'")]:
        reply = call(**request)
        assert not reply.success
        assert cause in reply.message

    reply = call(cloud=cloud)
    assert reply.success, reply.message
    assert (reply.n_clusters, reply.labels[62], len(reply.labels)) == (6, -1, 2400)
    assert (reply.cloud.header.frame_id, reply.cloud.is_dense) == ("camera", False)
    np.testing.assert_allclose(decode(reply.cloud), points, atol=1e-6)
    assert np.frombuffer(reply.cloud.data, "<i4")[4::5].tolist() == reply.labels.tolist()
    assert min(reply.partition_coefficient, reply.partition_entropy, reply.xie_beni, reply.iterations) > 0
    assert call(cloud=cloud, method="clusters", n_clusters=3).message.startswith("3 clusters")

    streamed = graph.collect(PointCloud2, "cloud_segmenter/labels")
    publisher = graph.publisher(PointCloud2, "cloud")
    graph.wait_for(lambda: streamed or publisher.publish(cloud), "a labelled cloud")
    assert streamed[0].data == reply.cloud.data

    np.savetxt(tmp_path / "can.xyz", shapes.can(2000)[0])
    example = Path(__file__).parents[2] / "examples/segment_cloud_client.py"
    command = [sys.executable, example, tmp_path / "can.xyz", "--ros-args", "-r", f"__ns:={graph.namespace}"]
    assert subprocess.check_output(command, text=True).startswith("3 patches from 2,000 points")
