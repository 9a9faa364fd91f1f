"""A grid as a Nav2 map, which map_server publishes as the locator would."""

import io
from typing import Any

import numpy as np
import yaml
from PIL import Image

from plume_locator.recording.grid import Grid


def map_files(name: str, grid: Grid, full: float, label: dict[str, Any]) -> dict[str, bytes]:
    """In raw mode a pixel is the cell's value: 0 to 100, or 255 for unknown."""
    image = io.BytesIO()
    Image.fromarray(grid.percent_of(full)[::-1].astype(np.uint8)).save(image, "PPM")
    header = {
        "image": f"{name}.pgm",
        "mode": "raw",
        "resolution": grid.resolution_m,
        "origin": [*grid.origin_m, 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
        "value_at_100": full,
        **label,
    }
    text = yaml.safe_dump(header, sort_keys=False, default_flow_style=None)
    return {f"{name}.yaml": text.encode(), f"{name}.pgm": image.getvalue()}
