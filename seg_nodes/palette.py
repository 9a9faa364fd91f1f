"""One colour per label, the same in every picture and coloured file."""

import colorsys

import numpy as np

_INVALID_RGB = (64, 64, 64)
_GOLDEN_TURN = 0.618034  # consecutive hues land as far apart as they can
_SHADES = ((0.75, 0.90), (0.45, 1.00), (0.90, 0.65))  # saturation and value
_HUES_PER_SHADE = 5
_COLOUR_COUNT = 255


def _colour(label: int) -> list[int]:
    hue = (0.58 + label * _GOLDEN_TURN) % 1
    shade = _SHADES[label // _HUES_PER_SHADE % len(_SHADES)]
    return [round(255 * part) for part in colorsys.hsv_to_rgb(hue, *shade)]


_TABLE = np.array([*map(_colour, range(_COLOUR_COUNT)), _INVALID_RGB], np.uint8)


def label_colours(labels: np.ndarray) -> np.ndarray:
    """Integer labels of any shape as uint8 RGB, on one more axis. Negative labels are dark grey."""
    return _TABLE.take(np.where(labels < 0, _COLOUR_COUNT, labels % _COLOUR_COUNT), axis=0)
