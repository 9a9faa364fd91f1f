import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from conftest import require_ros

require_ros()

from plume_interfaces.srv import SegmentImage  # noqa: E402
from sensor_msgs.msg import CompressedImage, Image  # noqa: E402
from std_msgs.msg import Header, String  # noqa: E402

from plume_common.errors import InputError  # noqa: E402
from seg_nodes.nodes.image_messages import decompress, to_array, to_message  # noqa: E402
from seg_nodes.palette import label_colours  # noqa: E402

NODE = "seg_nodes.nodes.image_segmenter"
TRUTH = np.zeros((40, 50), np.uint8)
TRUTH[:, 20:], TRUTH[26:, 30:] = 1, 2
RGB = np.array([[90, 0, 10], [20, 150, 0], [60, 70, 250]], np.uint8)[TRUTH]


def message(values, encoding, **fields):
    image = to_message(values, encoding, Header(frame_id="camera"))
    for name, value in fields.items():
        setattr(image, name, value)
    return image


def compressed(values, kind="png", text=None):
    PIL.Image.fromarray(values).save(file := io.BytesIO(), kind)
    return CompressedImage(header=Header(frame_id="camera"), format=text or kind, data=file.getvalue())


@pytest.mark.parametrize(
    ("encoding", "dtype", "channels"),
    [
        ("mono8", "u1", 1),
        ("mono16", ">u2", 1),
        ("rgb8", "u1", 3),
        ("rgba16", "<u2", 4),
        ("8UC3", "u1", 3),
        ("16SC1", ">i2", 1),
        ("32FC1", ">f4", 1),
        ("64FC1", "<f8", 1),
    ],
)
def test_padding_and_byte_order_are_honoured(encoding, dtype, channels):
    values = np.arange(12 * channels).reshape(3, 4, channels).astype(dtype)
    padded = np.pad(values.reshape(3, -1).view(np.uint8), ((0, 0), (0, 3)), constant_values=255)
    assert np.array_equal(
        to_array(message(padded, encoding, width=4, is_bigendian=int(">" in dtype))), values
    )


def test_blue_first_encodings_come_out_red_first():
    assert np.array_equal(to_array(message(RGB[..., ::-1], "bgr8")), RGB)
    assert np.array_equal(to_array(message(np.dstack([RGB[..., ::-1], TRUTH]), "bgra8"))[..., :3], RGB)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_comes_out_in_colour(pattern):
    y, x = np.indices(TRUTH.shape)
    channel = np.array(["rgb".index(letter) for letter in pattern])[y % 2 * 2 + x % 2]
    assert np.array_equal(to_array(message(RGB[y, x, channel][:-1], f"bayer_{pattern}8")), RGB[:-1])


@pytest.mark.parametrize(("encoding", "red"), [("yuv422", [90, 81, 240, 81]), ("yuyv", [81, 90, 81, 240])])
def test_yuv_comes_out_in_colour(encoding, red):
    rgb = to_array(message(np.array(red, np.uint8).reshape(1, 2, 2), encoding))
    assert rgb.reshape(-1).tolist() == pytest.approx([255, 0, 0] * 2, abs=1)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"height": 0}, "the image is empty"),
        ({"height": 41}, "has 2000 bytes of data, but 41 rows of 50 take 2050"),
        ({"height": 20}, "has 2000 bytes of data, but 20 rows"),
        ({"step": 49}, "step is 49 bytes, but 50 pixels of mono8 take 50"),
        ({"height": 10**5, "width": 10**5}, "over the limit"),
    ],
)
def test_a_message_that_contradicts_itself_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        to_array(message(TRUTH, "mono8", **fields))


def test_compressed_images_come_out_as_they_went_in():
    for values in (RGB, np.dstack([RGB, TRUTH]), TRUTH.astype(np.uint16) * 900):
        assert np.array_equal(decompress(compressed(values)), values)
    assert (
        np.abs(decompress(compressed(RGB, "jpeg", "bgr8; jpeg compressed bgr8")) - RGB.astype(int)).mean() < 8
    )
    mosaic = np.array([[9, 5], [5, 1]], np.uint8)
    assert decompress(compressed(mosaic, text="bayer_rggb8; png compressed "))[0, 0].tolist() == [9, 5, 1]


@pytest.mark.parametrize(
    ("text", "length", "cause"),
    [
        ("h264", 0, "unknown format"),
        ("png", 70, "truncated"),
        ("16UC1; compressedDepth png", None, "raw depth"),
    ],
)
def test_a_compressed_image_that_cannot_be_read_is_refused(text, length, cause):
    with pytest.raises(InputError, match=cause):
        decompress(CompressedImage(format=text, data=compressed(RGB).data[:length]))


def test_the_stream_finds_its_camera_in_any_form_and_draws_an_overlay(graph):
    wrong = graph.probe.create_publisher(String, "image", 1)
    node = graph.start(NODE, stream=True)
    results = graph.collect(Image, "image_segmenter/labels")
    overlays = graph.collect(Image, "image_segmenter/overlay")
    graph.wait_for(lambda: "carries std_msgs/msg/String" in node.output, "a warning")
    graph.probe.destroy_publisher(wrong)

    # The darkest area turns brighter than the next, and keeps its number.
    brighter = np.where(TRUTH[..., None] == 0, np.uint8([150, 20, 10]), RGB)
    sources = [
        ("image/compressed", compressed(RGB, text="rgb8; png")),
        ("image", compressed(RGB, text="rgb8; png")),
        ("image", message(brighter, "rgb8")),
    ]
    for second, (topic, frame) in enumerate(sources, 1):
        camera, frame.header.stamp.sec = graph.publisher(type(frame), topic), second
        graph.wait_for(
            lambda camera=camera, frame=frame: (
                camera.publish(frame)
                or all(got and got[-1].header == frame.header for got in (results, overlays))
            )
        )
        assert np.array_equal(to_array(results[-1])[..., 0], TRUTH)
        graph.probe.destroy_publisher(camera)
    assert overlays[0].encoding == "rgb8"
    assert np.array_equal(to_array(overlays[0])[0, 0], RGB[0, 0] // 2 + label_colours(TRUTH)[0, 0] // 2)


def test_the_service_answers_good_and_bad_requests_and_the_example_client(graph, tmp_path):
    node = graph.start(NODE)

    def call(image, **options):
        return graph.call(SegmentImage, "segment_image", SegmentImage.Request(image=image, **options))

    for reply, cause in [
        (call(Image()), "empty"),
        (call(message(np.dstack([RGB, 0 * TRUTH]), "bgra8")), "wholly transparent"),
        (call(message(TRUTH, "jpeg")), "the encoding 'jpeg' is not supported"),
        (call(message(TRUTH, "mono8"), method="magic"), "method is 'magic'"),
        (call(message(TRUTH, "mono8"), n_clusters=10**6), "from 0 to 64"),
    ]:
        assert not reply.success
        assert cause in reply.message

    reply = call(message(RGB[..., ::-1], "bgr8"))
    assert (reply.success, reply.n_clusters, reply.method) == (True, 3, "regions")
    assert reply.labels.header.frame_id == "camera"
    assert np.array_equal(to_array(reply.labels)[..., 0], TRUTH)
    assert list(reply.centers[:3]) == pytest.approx([90, 0, 10], abs=0.01)
    assert (reply.uniformity, reply.partition_coefficient) == pytest.approx((1, 1))

    depth = call(message(TRUTH.astype(np.uint16) * 900, "16UC1"))
    assert np.array_equal(to_array(depth.labels)[..., 0], TRUTH.astype(int) - 1)
    constant = call(message(0 * TRUTH, "mono8"), n_clusters=3, method="frfcm")
    assert (constant.success, constant.method) == (True, "frfcm")
    assert "too few distinct values" in constant.message

    PIL.Image.fromarray(RGB).save(tmp_path / "in.png")
    client = [
        sys.executable,
        Path(__file__).parents[2] / "examples/segment_image_client.py",
        "in.png",
        "out.png",
    ]
    subprocess.run([*client, "--ros-args", "-r", f"__ns:={graph.namespace}"], cwd=tmp_path, check=True)
    assert np.array_equal(PIL.Image.open(tmp_path / "out.png"), label_colours(TRUTH))
    assert node.poll() is None


def test_the_stream_skips_to_the_newest_frame_and_outlives_a_bad_one(graph):
    node = graph.start(NODE, stream=True, stream_reliable=True, n_clusters=2, steady=False)
    results = graph.collect(Image, "image_segmenter/labels")
    camera = graph.publisher(Image, "image")
    graph.wait_for(lambda: camera.publish(message(TRUTH, "mono8")) or results, "a first result")
    assert to_array(results[0]).max() == 1
    graph.wait_for(lambda: camera.publish(Image()) or "the image is empty" in node.output, "a refusal")

    frames = [message(np.random.default_rng(0).integers(256, size=(240, 320), dtype=np.uint8), "mono8")] * 60
    for number, frame in enumerate(frames, 1):
        frame.header.stamp.sec = number
        camera.publish(frame)
    graph.wait_for(lambda: results[-1].header.stamp.sec == len(frames), "the newest frame")
    assert sum(result.header.stamp.sec > 0 for result in results) < len(frames) / 2


def test_a_fault_in_a_segmenter_is_a_reply_and_not_a_crash(graph, tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(
        f"import {NODE} as node\n"
        "node.warm_up = lambda: None\n"
        "node.segment_image = lambda *_, **__: 1 / 0\n"
        "main = node.main\n"
    )
    monkeypatch.chdir(tmp_path)
    graph.start("faulty")
    for _ in range(2):
        reply = graph.call(SegmentImage, "segment_image", SegmentImage.Request(image=message(TRUTH, "mono8")))
        assert not reply.success
        assert "internal error: ZeroDivisionError" in reply.message
