"""Steadiness, accuracy and speed on videos of photographs. `--data` holds bsds500/; `node` needs ROS."""

import argparse
import io
import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from image_scoring import bsds_scores
from PIL import Image

from seg_nodes import ImageStream, segment_image

HEIGHT, WIDTH = 480, 640
FRAMES = 20
NOISE_LEVELS = 2
PAN_PIXELS = 7
VISITOR_SIDE = 90


def photographs(folder, tuning=False):
    """Each enlarged to leave room for a pan, with people's region maps. Tuning saw every other one."""
    size = (WIDTH + PAN_PIXELS * FRAMES, HEIGHT + FRAMES * 2)
    for path in sorted((folder / "bsds500" / "images").glob("*.jpg"))[not tuning :: 2]:
        maps = (folder / "bsds500" / "labels").glob(f"{path.stem}_*")
        truths = [np.asarray(Image.open(name).resize(size, Image.NEAREST)) for name in maps]
        yield np.asarray(Image.open(path).resize(size, Image.BICUBIC)), truths


def window(scene, number=0):
    return scene[2 * number :, PAN_PIXELS * number :][:HEIGHT, :WIDTH]


def visitor_place(number):
    return np.s_[200 : 200 + VISITOR_SIDE, 25 * number : 25 * number + VISITOR_SIDE]


def video(scene, kind):
    """`still`, `pan`, or `visitor`: a magenta square that crosses a still scene."""
    noise = NOISE_LEVELS * np.random.default_rng(0).standard_normal((2 * HEIGHT, WIDTH, 3), np.float32)
    for number in range(FRAMES):
        frame = window(scene, number * (kind == "pan")).copy()
        if kind == "visitor" and number:
            frame[visitor_place(number)] = (230, 30, 200)
        # Another slice of one field is as good as new noise, and far cheaper.
        yield np.clip(frame + noise[23 * number :][:HEIGHT] + 0.5, 0, 255).astype(np.uint8)


def kept_shares(maps, kind):
    """For each frame, the share of the scene's points that have the label that they had in the last."""
    for number, (before, after) in enumerate(itertools.pairwise(maps)):
        if kind == "pan":
            before, after = before[2:, PAN_PIXELS:], after[:-2, :-PAN_PIXELS]
        counted = np.ones(after.shape, bool)
        if kind == "visitor":
            counted[visitor_place(number)] = counted[visitor_place(number + 1)] = False
        yield np.mean((before == after)[counted])


def visitor_overlap(labels, number):
    truth = np.zeros(labels.shape, bool)
    truth[visitor_place(number)] = True
    found = labels == np.bincount(labels[truth]).argmax()
    return (found & truth).sum() / (found | truth).sum()


def quality(scenes):
    for kind in ("still", "visitor", "pan"):
        kept, scores, overlaps, seconds = [], [], [], []
        for scene, truths in scenes:
            frames, stream = list(video(scene, kind)), ImageStream()
            maps = [stream.segment(frames[0])]
            began = time.process_time()
            maps += map(stream.segment, frames[1:])
            seconds.append((time.process_time() - began) / (FRAMES - 1))
            kept += kept_shares(maps, kind)
            both = maps[-1], segment_image(frames[-1]).labels
            if kind == "visitor":
                overlaps.append([visitor_overlap(labels, FRAMES - 1) for labels in both])
            else:
                last = [window(truth, (FRAMES - 1) * (kind == "pan")) for truth in truths]
                scores.append([bsds_scores(labels, last) for labels in both])
        print(
            f"{kind}: kept {np.mean(kept):.1%}, worst {min(kept):.1%}; {1000 * np.mean(seconds):.0f} ms each"
        )
        print("  last frame, streamed and alone:", *np.mean(scores or overlaps, axis=0).round(3), flush=True)


def node(scenes):
    """Frames a second of the node's own processor time, with one frame in flight and the overlay on."""
    sys.path.append(str(Path(__file__).parents[1] / "test"))
    from ros_graph import Graph
    from sensor_msgs import msg
    from std_msgs.msg import Header

    from seg_nodes.nodes.image_messages import to_array, to_message

    def raw(frame):
        return to_message(frame, "rgb8", Header())

    def jpeg(frame):
        Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=80)
        return msg.CompressedImage(format="jpeg", data=file.getvalue())

    def used_s(process):
        ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / 100

    for pack, message_type in ((raw, msg.Image), (jpeg, msg.CompressedImage)):
        with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
            process = graph.start("seg_nodes.nodes.image_segmenter", stream=True, stream_reliable=True)
            results = graph.collect(msg.Image, "image_segmenter/labels")
            overlays = graph.collect(msg.Image, "image_segmenter/overlay")
            camera = graph.publisher(message_type, "image")
            graph.spin(1)
            for kind in ("still", "pan"):
                rates, wall_rates, kept = [], [], []
                for scene, _ in scenes[:5]:
                    frames, maps = list(map(pack, video(scene, kind))), []
                    began_s, wall_s = used_s(process), time.perf_counter()
                    for frame in frames:
                        camera.publish(frame)
                        graph.wait_for(lambda: results and overlays)  # noqa: B023
                        maps.append(to_array(results.pop())[..., 0])
                        overlays.clear()
                    rates.append(FRAMES / (used_s(process) - began_s))
                    wall_rates.append(FRAMES / (time.perf_counter() - wall_s))
                    kept += kept_shares(maps, kind)
                print(
                    pack.__name__,
                    kind,
                    np.round(rates),
                    "by the clock",
                    np.round(wall_rates),
                    f"worst {min(kept):.1%}",
                )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, node)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("data"))
    arguments = parser.parse_args()
    parts[arguments.part](list(photographs(arguments.data)))
