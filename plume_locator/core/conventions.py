"""How places and winds are stated. It loads no NumPy, so that settings and `--help` stay quick."""

from plume_common.errors import InputError

Point = tuple[float, float, float]
Bounds = tuple[Point, Point]

MAX_ROBOTS = 16
CHANNELS_PER_ROBOT = 1000  # sensor 1 of robot 2 is channel 2001

WIND_CONVENTIONS = ("downwind", "upwind", "compass_from", "compass_to")
BOUNDS_FORM = "[x_min, y_min, z_min, x_max, y_max, z_max] in metres"


def corners(name: str, values: tuple[float, ...]) -> Bounds | None:
    """The box that the setting `name` describes, or None if it is empty."""
    if not values:
        return None
    if len(values) != 6 or not all(low < high for low, high in zip(values[:3], values[3:], strict=True)):
        raise InputError(f"{name} is {list(values)}; set it to {BOUNDS_FORM}, each max above its min")
    return (values[0], values[1], values[2]), (values[3], values[4], values[5])
