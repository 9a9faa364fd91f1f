"""Pictures of an image with its segmentation."""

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
    labels = labels[view]
    picture = _stretched(image[view], labels)
    _draw_borders(picture, labels)
    gutter = np.full((len(labels), _GUTTER, 3), 255, np.uint8)
    return np.hstack([picture, gutter, label_colours(labels)])


def draw_overlay(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """uint8 RGB: a frame, tinted with its labels' colours and with their borders."""
    is_plain = image.dtype == np.uint8 and image.shape[2:] in ((3,), (4,))
    picture = (image[..., :3] if is_plain else _stretched(image, labels)) // 2 + label_colours(labels) // 2
    _draw_borders(picture, labels)
    return picture


def _stretched(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """uint8 RGB at full contrast, and black where invalid."""
    picture = np.zeros((*labels.shape, 3), np.uint8)
    if labels.max() >= 0:
        levels = np.moveaxis(as_pixels(image, ignore_alpha=True).levels, 0, -1)
        low, high = np.quantile(levels[labels >= 0], (0.001, 0.999))
        picture[:] = np.clip((levels - low) * (255 / (high - low or 1)), 0, 255)
        picture[labels < 0] = 0
    return picture


def _draw_borders(picture: np.ndarray, labels: np.ndarray) -> None:
    picture[1:][labels[1:] != labels[:-1]] = _BORDER_RGB
    picture[:, 1:][labels[:, 1:] != labels[:, :-1]] = _BORDER_RGB
