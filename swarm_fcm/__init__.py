"""Fuzzy c-means, its seedings and validity indices, and swarm optimisers.

Names load on first use: only `FuzzyCMeans` imports scikit-learn.
"""

from typing import Any

from plume_common.lazy import load_name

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
    return load_name(__name__, name, _MODULES)


def __dir__() -> list[str]:
    return __all__
