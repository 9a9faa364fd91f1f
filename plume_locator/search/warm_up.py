"""Compiles the search's kernels, or loads them from the cache, before anything waits on them."""

import math

from plume_locator.search.search import Search


def warm_up() -> None:
    for has_plan in (False, True):
        search = Search(((0, 0, 0), (4, 4, 2)), sensor_heights=None)
        if has_plan:
            search.observe_map([[0, 0, 0, 0, 100]] * 4, 1.0, (0, 0))
        for second in range(40):
            x_m = second / 10
            search.observe(second, (x_m, 1, 1), 1 + 100 * math.exp(-20 * (x_m - 3) ** 2))
        search.next_waypoint((3.5, 1, 1))
