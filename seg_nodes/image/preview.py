"""A picture of an image beside its segmentation."""

import numpy as np

from seg_nodes.image.pixels import as_pixels
from seg_nodes.palette import label_colours

_LONGEST_SIDE = 1024
_GUTTER = 8
_BORDER_RGB = (255, 255, 0)


def draw_preview(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """uint8 RGB: the image with the borders drawn in, and the labels. Of a volume, the middle slice."""
    step = -(-max(labels.shape[-2:]) // _LONGEST_SIDE)
    view = (len(labels) // 2,) * (labels.ndim - 2) + (slice(None, None, step),) * 2
    levels, labels = np.moveaxis(as_pixels(image).levels, 0, -1)[view], labels[view]
    low, high = np.quantile(levels[labels >= 0] if labels.max() >= 0 else levels, (0.001, 0.999))
    picture = np.zeros((*labels.shape, 3), np.uint8)
    picture[:] = np.clip((levels - low) * (255 / (high - low or 1)), 0, 255)
    picture[labels < 0] = 0
    picture[1:][labels[1:] != labels[:-1]] = _BORDER_RGB
    picture[:, 1:][labels[:, 1:] != labels[:, :-1]] = _BORDER_RGB
    gutter = np.full((len(labels), _GUTTER, 3), 255, np.uint8)
    return np.hstack([picture, gutter, label_colours(labels)])
