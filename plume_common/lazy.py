"""Lets a package load its public names on first use."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any


def load_name(package: str, name: str, modules: Mapping[str, str]) -> Any:
    """For a package's `__getattr__`. `modules` says which of its modules holds each name."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f"{package}.{modules[name]}"), name)
    except AttributeError as error:  # Python would replace this with "cannot import name"
        raise ImportError(f"{package}.{name} does not load: {error}") from error
