from pathlib import Path

import pytest

from seg_nodes import MeshSegmenter
from seg_nodes.mesh.generated import bolt


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def bolts():
    """A segmenter trained on generated bolts."""
    meshes, labels = zip(*(bolt(seed, sides=18) for seed in range(5)), strict=True)
    return MeshSegmenter(hidden_units=300, ants=5, iterations=2, views=0).fit(meshes, labels)


@pytest.fixture(scope="session")
def bolt_model(bolts, tmp_path_factory):
    path = tmp_path_factory.mktemp("mesh") / "models" / "bolts.npz"
    bolts.save(path)
    return path


@pytest.fixture
def fixtures():
    return Path(__file__).with_name("fixtures")
