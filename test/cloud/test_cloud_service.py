import array
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from plume_common.errors import InputError
from seg_nodes.palette import label_colours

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
    from sensor_msgs.msg import PointCloud2, PointField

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
    assert (reply.cloud.fields[4].name, reply.cloud.fields[4].datatype) == ("label", PointField.UINT32)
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
    command[1] = example.with_name("segment_objects_client.py")
    assert "1.00 x 1.00 x 1.20" in subprocess.check_output(command, text=True)


def depth_messages(points, encoding):
    from sensor_msgs.msg import CameraInfo
    from std_msgs.msg import Header

    from seg_nodes.nodes.image_messages import to_message

    header, depth_m = Header(frame_id="camera"), points[..., 2]
    header.stamp.sec = 7
    values = depth_m if encoding == "32FC1" else np.nan_to_num(1000 * depth_m).round().astype(np.uint16)
    info = CameraInfo(width=640, height=480, k=[525.0, 0.0, 319.5, 0.0, 525.0, 239.5, 0.0, 0.0, 1.0])
    return to_message(values, encoding, header), info


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
def test_a_depth_image_becomes_its_points_or_is_refused(graph, room, encoding):
    from seg_nodes.nodes.depth_messages import points_from_depth

    points = room[0].copy()
    points[5, 6] = np.nan
    depth, info = depth_messages(points, encoding)
    np.testing.assert_allclose(points_from_depth(depth, info), points, atol=1e-5)
    binned = depth_messages(points[::2, ::2], encoding)[0]
    with pytest.raises(InputError, match="is 320 x 240, but its CameraInfo is for 640 x 480"):
        points_from_depth(binned, info)
    info.binning_x = info.binning_y = 2
    np.testing.assert_allclose(points_from_depth(binned, info), points[::2, ::2], atol=1e-5)
    info.k[0] = 0
    with pytest.raises(InputError, match="no focal length"):
        points_from_depth(depth, info)


def test_the_node_serves_objects_and_streams_them_from_a_depth_camera(graph, room):
    from plume_interfaces.msg import SceneObjects
    from plume_interfaces.srv import SegmentObjects
    from sensor_msgs.msg import CameraInfo, Image, PointCloud2

    def call(**fields):
        return graph.call(SegmentObjects, "segment_objects", SegmentObjects.Request(**fields))

    node = graph.start(NODE, stream=True, max_range_m=3)
    depth, info = depth_messages(room[0], "16UC1")
    assert "no focal length" in call(depth=depth).message
    assert "max_range_m is -1" in call(cloud=message(room[0]), max_range_m=-1.0).message
    assert call(cloud=message(room[0]), max_range_m=9.0).message.startswith("3 objects")
    reply = call(depth=depth, camera_info=info)
    floor = reply.objects.objects[0]
    box, _ = (found for found in reply.objects.objects if found.kind == found.OBJECT)
    assert (floor.name, box.support, box.point_count) == ("floor_0", 0, reply.labels.count(box.label))
    np.testing.assert_allclose(floor.plane.coef, (0, -1, 0, 0.4), atol=0.01)
    centre, turn = box.box_pose.position, box.box_pose.orientation
    up = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply((0, 0, box.box_size.z))
    np.testing.assert_allclose(
        [(centre.x, centre.y, centre.z), up], [(0.6, 0.25, 2), (0, -0.3, 0)], atol=0.03
    )

    found = graph.collect(SceneObjects, "cloud_segmenter/objects")
    clouds = graph.collect(PointCloud2, "cloud_segmenter/object_labels")
    overlays = graph.collect(Image, "cloud_segmenter/overlay")
    camera, camera_info = graph.publisher(Image, "depth"), graph.publisher(CameraInfo, "camera_info")

    def send(frame):
        camera.publish(frame)
        graph.spin(0.1)

    graph.wait_for(lambda: "no CameraInfo has come" in node.output or send(depth), "a warning")
    graph.wait_for(
        lambda: (found and clouds and overlays) or camera_info.publish(info) or send(depth), "objects"
    )
    assert found[0] == reply.objects and found[0].header == depth.header
    assert clouds[0].data == reply.cloud.data
    picture = np.reshape(overlays[0].data, (480, 640, 3))
    assert picture[470, 320].argmax() == label_colours(np.array(0)).argmax()
    nothing = depth_messages(np.full_like(room[0], np.nan), "32FC1")[0]
    graph.wait_for(lambda: not found[-1].objects or send(nothing), "an empty frame")
