"""Speed of image segmentation. `peers` needs opencv-contrib-python-headless, and `service` needs ROS."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as pictures

from seg_nodes import segment_image
from seg_nodes.image.segment import warm_up
from seg_nodes.image.settings import METHODS

SIZES = ((640, 480), (1920, 1080), (3840, 2160))
PEER_CLUSTERS = 4


def photograph(size, mode):
    """Tiled, not enlarged, so that a big image has as much detail per pixel as a small one."""
    tile = np.asarray(Image.fromarray(pictures.stereo_motorcycle()[0]).convert(mode))
    padding = [(0, size[1]), (0, size[0]), (0, 0)][: tile.ndim]
    return np.ascontiguousarray(np.pad(tile, padding, "symmetric")[: size[1], : size[0]])


def milliseconds(job, budget_s=0.6):
    """The median of as many runs as fit in the budget."""
    times = []
    while sum(times) < budget_s:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return f"{1000 * np.median(times):.1f}"


def by_size(job_for):
    for mode in ("L", "RGB"):
        for method in METHODS:
            print(
                mode,
                method,
                *(milliseconds(job_for(photograph(size, mode), method)) for size in SIZES),
                flush=True,
            )


def api():
    warm_up()
    by_size(lambda image, method: partial(segment_image, image, method=method))


def service():
    sys.path.append(str(Path(__file__).parents[1] / "test"))
    from plume_interfaces.srv import SegmentImage
    from ros_graph import Graph
    from std_msgs.msg import Header

    from seg_nodes.nodes.image_messages import to_array, to_message

    def round_trip(image, method):
        encoding = "rgb8" if image.ndim == 3 else "mono8"
        reply = client.call_async(
            SegmentImage.Request(image=to_message(image, encoding, Header()), method=method)
        )
        graph.wait_for(reply.done)
        return to_array(reply.result().labels)

    with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
        began = time.perf_counter()
        graph.start("seg_nodes.nodes.image_segmenter")
        client = graph.probe.create_client(SegmentImage, "segment_image")
        graph.wait_for(client.service_is_ready)
        print(f"offered after {time.perf_counter() - began:.1f} s")
        print("first request", milliseconds(partial(round_trip, photograph(SIZES[0], "L"), "imfpso"), 1e-9))
        by_size(lambda image, method: partial(round_trip, image, method))


def command():
    program = str(Path(sys.executable).with_name("plume-segment"))
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        print("--help", milliseconds(partial(run, [program, "image", "--help"])))
        job = [program, "image", "in.jpg", "-o", "out.png"]
        for size in SIZES[::-2]:
            Image.fromarray(photograph(size, "RGB")).save(Path(folder, "in.jpg"), quality=95)
            print(size, milliseconds(partial(run, job)))
        print("first ever", milliseconds(partial(run, job, env=os.environ | {"NUMBA_CACHE_DIR": folder})))


def peers():
    import cv2
    import skfuzzy
    from scipy import ndimage
    from skimage.filters import threshold_multiotsu
    from skimage.segmentation import felzenszwalb

    def opencv_kmeans(image):
        points = cv2.medianBlur(image, 3).reshape(image.shape[0] * image.shape[1], -1).astype(np.float32)
        stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 100, 0.2)
        cv2.kmeans(points, PEER_CLUSTERS, None, stop, 1, cv2.KMEANS_PP_CENTERS)

    def multi_otsu(image):
        filtered = ndimage.median_filter(image, 3)
        np.digitize(filtered, threshold_multiotsu(filtered, PEER_CLUSTERS))

    def scikit_fuzzy(image):
        skfuzzy.cmeans(
            np.atleast_3d(image).T.reshape(-1, image.shape[0] * image.shape[1]),
            PEER_CLUSTERS,
            2,
            0.1,
            100,
            seed=0,
        )

    warm_up()
    cv2.setNumThreads(1)
    jobs = {method: partial(segment_image, n_clusters=PEER_CLUSTERS, method=method) for method in METHODS}
    jobs |= {job.__name__: job for job in (opencv_kmeans, multi_otsu, scikit_fuzzy)}
    jobs["regions, automatic count"] = segment_image
    jobs["opencv_felzenszwalb"] = cv2.ximgproc.segmentation.createGraphSegmentation(
        0.8, 300, 3000
    ).processImage
    jobs["skimage_felzenszwalb"] = partial(felzenszwalb, scale=300, sigma=0.8, min_size=3000)
    for name, job in jobs.items():
        modes = ("L",) if job is multi_otsu else ("L", "RGB")
        print(name, *(milliseconds(partial(job, photograph(SIZES[0], mode))) for mode in modes), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (api, service, command, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
