import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def shapes():
    """The generated clouds of benchmarks/cloud_shapes.py."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/cloud_shapes.py")))
