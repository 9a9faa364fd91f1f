"""From a strategy's name to its class."""

import sys
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint
from inspect import isabstract
from pathlib import Path

from plume_common.errors import InputError
from plume_locator.search.settings import ENTRY_POINT_GROUP, strategy_path
from plume_locator.search.strategies.base import Strategy


def strategy_class(name: str) -> type[Strategy]:
    """This runs the module that is named, so the name must be the user's own, and never a recording's."""
    entry = EntryPoint(name, strategy_path(name), ENTRY_POINT_GROUP)
    package, here = entry.module.partition(".")[0], str(Path.cwd())
    if package not in sys.modules and here not in sys.path and PathFinder.find_spec(package, [here]):
        sys.path.append(here)  # last, so that no file here can stand in for a library
    try:
        found = entry.load()
    except (Exception, SystemExit) as error:
        raise InputError(f"strategy {name} does not load: {_cause(error, entry.module)}") from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise InputError(f"strategy {name} is not a subclass of {Strategy.__module__}.Strategy; make it one")
    if isabstract(found):
        raise InputError(f"strategy {name} lacks a method; give it {min(found.__abstractmethods__)}")
    return found


def _cause(error: BaseException, module: str) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        return f"there is no module {error.name}; put it in {Path.cwd()} or on PYTHONPATH, or install it"
    if isinstance(error, AttributeError) and module in sys.modules:
        return f"{getattr(sys.modules[module], '__file__', module)} has no {error.name}; check the name"
    return f"{type(error).__name__}: {error}; `python -c 'import {module}'` shows where"
