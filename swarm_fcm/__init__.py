"""Fuzzy c-means, its seedings and validity indices, and swarm optimisers.

Names load on first use: only `FuzzyCMeans` imports scikit-learn.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "cmeans": ("Fit", "PointSet", "fuzzy_cmeans"),
    "estimator": ("FuzzyCMeans",),
    "indices": ("Validity", "validity"),
    "optimisers.minimise": ("OPTIMISERS", "Optimum", "minimise"),
    "seeding": (
        "SEEDINGS",
        "best_fit",
        "density_centres",
        "kmeans_plus_plus",
        "optimised_centres",
        "random_centres",
        "seed_centres",
    ),
    "selection": ("Trial", "choose_count", "sweep"),
    "warming": ("warm_up",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
