"""Where the source may be, as a network that was trained on simulated searches sees it in the gas map.

It looks at the whole site first, and then ever closer at the likeliest part.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit, logsumexp, softmax

from plume_locator.estimation import network
from plume_locator.estimation.gas_map import SIDE, GasMap, Window, cell_sizes_m, marked, turned, turned_grid
from plume_locator.estimation.network import HEIGHT_STEP_M, Weights

SAMPLES = 1024
LOOK_WEIGHTS = (1.1, 0.35)  # on the odds that the wider pictures, and a closer one, give the closer one


def sample_leak(
    gas_map: GasMap, weights: Weights, views: int, known_m: NDArray
) -> tuple[NDArray[np.float64], float]:
    """Equally likely places of a leak other than the known ones, in random order; and the chance of one.

    More `views` of each picture, up to 4, steady the answer.
    """
    site = gas_map.site
    focus_m, none = site.bounds.mean(axis=0), 0.0
    looks: list[tuple[Window, NDArray]] = []
    for cell_m in cell_sizes_m(site):
        window = Window.round(focus_m, cell_m)
        chances, inside = _look(marked(gas_map.picture(window), window, known_m), weights, views)
        if looks:
            covered = [_share_within(wider, window) for wider, _ in looks]
            before = sum(np.sum(share * wider) for share, (_, wider) in zip(covered, looks, strict=True))
            # The wider picture sees all the evidence, and this one its detail.
            inside = expit(logit(np.clip([before, inside], 1e-5, 1 - 1e-5)) @ LOOK_WEIGHTS)
            rest = (1 - inside) / max(1 - before, 1e-9)
            looks = [
                (w, wider * (1 - share) * rest) for share, (w, wider) in zip(covered, looks, strict=True)
            ]
            looks.append((window, inside * chances))
            none *= rest
        elif len(known_m):
            inside = max(inside, 1e-5)
            looks, none = [(window, inside * chances)], 1 - inside
        else:
            looks.append((window, inside * chances + (1 - inside) / chances.size))
        densest = np.argmax(gaussian_filter(chances.sum(axis=2), 2.0, mode="constant"))
        focus_m = window.centres_m[np.divmod(densest, SIDE)]
    return _draw(looks, site.bounds[0, 2]), 1 - min(float(none), 1.0)


def _look(picture: NDArray, weights: Weights, views: int) -> tuple[NDArray[np.float64], float]:
    """The chance of each [x, y, height] if the source is in the picture, and the chance that it is."""
    symmetries = (0, 7, 1, 6)[:views]
    logits, elsewhere = network.run(weights, np.stack([turned(picture, symmetry) for symmetry in symmetries]))
    inside = expit(np.mean(logsumexp(logits, axis=(1, 2, 3)) - elsewhere))
    logits = np.mean([turned_grid(*view, back=True) for view in zip(logits, symmetries, strict=True)], axis=0)
    return softmax(logits.astype(float)), float(inside)


def _share_within(wider: Window, window: Window) -> NDArray[np.float64]:
    """Of each cell of the wider window."""
    edges_m = wider.low_m + wider.cell_m * np.arange(SIDE + 1)[:, None]
    shares = np.diff(edges_m.clip(window.low_m, window.low_m + SIDE * window.cell_m), axis=0) / wider.cell_m
    return np.outer(*shares.T).clip(max=1)[..., None]


def _draw(looks: list[tuple[Window, NDArray]], floor_m: float) -> NDArray[np.float64]:
    rng = np.random.default_rng(0)  # so that the readings alone decide the result
    chances = np.stack([chances for _, chances in looks])
    running = np.cumsum(chances)
    picks = np.searchsorted(running, running[-1] * (rng.permutation(SAMPLES) + 0.5) / SAMPLES)
    look, *cells = np.unravel_index(picks, chances.shape)
    corners_m = np.array([(*window.low_m, floor_m) for window, _ in looks])
    sizes_m = np.array([(window.cell_m, window.cell_m, HEIGHT_STEP_M) for window, _ in looks])
    return corners_m[look] + sizes_m[look] * (np.column_stack(cells) + rng.random((SAMPLES, 3)))
