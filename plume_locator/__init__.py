"""Find a gas source in 3D. `Search` needs no ROS."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plume_locator.search.search import Search

__all__ = ["Search"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the lighter nodes do not load Numba.
    if name == "Search":
        from plume_locator.search.search import Search

        return Search
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
