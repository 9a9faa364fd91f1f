"""Find a gas source in 3D. `Search` needs no ROS."""

from typing import TYPE_CHECKING, Any

from plume_common.lazy import load_name

if TYPE_CHECKING:
    from plume_locator.search.search import Search

__all__ = ["Search"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the lighter nodes do not load Numba.
    return load_name(__name__, name, {"Search": "search.search"})
