"""The learnt estimator's U-Net. It is written once, for NumPy to run and for a framework to train."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from plume_locator.estimation.gas_map import CHANNELS

WIDTHS = (32, 48, 64, 96)
CELL_WIDTH = 48  # of the layer that reads each cell by itself
HEIGHTS, HEIGHT_STEP_M = 11, 0.2  # of the answer's layers
LEAK = 0.1  # of negative values, so that no unit can die
Weights = Mapping[str, NDArray[np.float32]]
_thread_pools = cache(ThreadpoolController)


def layer_shapes() -> dict[str, tuple[int, int, int]]:
    """For each layer: its kernel's side, and the channels in and out. A side of 2 halves the picture."""
    shapes = {
        "pick": (1, CHANNELS, WIDTHS[0]),
        "cella": (1, CHANNELS, CELL_WIDTH),
        "cellb": (1, CELL_WIDTH, WIDTHS[0]),
        "in": (3, WIDTHS[0], WIDTHS[0]),
        "last": (3, WIDTHS[0], WIDTHS[0]),
        "out": (1, WIDTHS[0], HEIGHTS),
    }
    shapes |= {"whole": (1, WIDTHS[-1], WIDTHS[-1]), "elsewhere": (1, WIDTHS[-1], 1)}
    for depth in range(1, len(WIDTHS)):
        outer, inner = WIDTHS[depth - 1 : depth + 1]
        shapes |= {f"down{depth}": (2, outer, inner), f"up{depth}": (1, inner, outer)}
        shapes |= {f"before{depth}{part}": (3, outer, outer) for part in "ab"}
        shapes |= {f"{way}{depth}{part}": (3, inner, inner) for way in ("enter", "leave") for part in "ab"}
    return shapes


def forward(
    pictures: Any, layer: Callable[[str, Any], Any], relu: Callable, doubled: Callable
) -> tuple[Any, Any]:
    """Logits for [picture, x, y, height], and for each picture that of "the source is not in it"."""

    def block(name: str, x: Any) -> Any:
        return x + layer(name + "b", relu(layer(name + "a", relu(x))))

    x, skipped = layer("in", layer("pick", pictures) + layer("cellb", relu(layer("cella", pictures)))), []
    for depth in range(1, len(WIDTHS)):
        x = block(f"before{depth}", x)
        skipped.append(x)
        x = block(f"enter{depth}", layer(f"down{depth}", relu(x)))
    x = x + layer("whole", relu(x).mean((1, 2))[:, None, None])
    for depth in range(len(WIDTHS) - 1, 0, -1):
        x = block(f"leave{depth}", x)
        if depth == len(WIDTHS) - 1:
            elsewhere = layer("elsewhere", relu(x).mean((1, 2))[:, None, None]).reshape(-1)
        x = skipped.pop() + doubled(layer(f"up{depth}", relu(x)))
    return layer("out", relu(x + layer("last", relu(x)))), elsewhere


def run(weights: Weights, pictures: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """`forward`, in NumPy. A layer's weights are [x, y and channel in, channel out], with the bias last."""

    def layer(name: str, x: NDArray) -> NDArray:
        count, side, _, channels = x.shape
        kernel = round(((len(weights[name]) - 1) / channels) ** 0.5)
        if kernel == 3:
            x, inner = np.zeros((count, side + 2, side + 2, channels), np.float32), x
            x[:, 1:-1, 1:-1] = inner
        if kernel > 1:
            hop, (by_picture, by_x, by_y, by_channel) = 4 - kernel, x.strides
            shape = count, side // hop, side // hop, kernel, kernel, channels
            x = as_strided(x, shape, (by_picture, hop * by_x, hop * by_y, by_x, by_y, by_channel))
        out = x.reshape(-1, kernel**2 * channels) @ weights[name][:-1]
        out += weights[name][-1]
        return out.reshape(*x.shape[:3], -1)

    # On a busy machine, threads that wait for each other make these small products many times slower.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return forward(
            pictures, layer, lambda x: np.maximum(x, LEAK * x), lambda x: x.repeat(2, 1).repeat(2, 2)
        )


def read_weights(file: Any) -> Weights:
    with np.load(file, allow_pickle=False) as stored:
        return {name: stored[name].astype(np.float32) for name in layer_shapes()}


@cache
def shipped_weights() -> Weights:
    with (files(__package__) / "weights.npz").open("rb") as file:
        return read_weights(file)
