import numpy as np
import pytest

CORNERS = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 7.0], [10.0, 7.0]])


@pytest.fixture
def blobs():
    """600 points round the four `corners`."""
    return np.repeat(CORNERS, 150, axis=0) + np.random.default_rng(0).normal(0, 0.6, (600, 2))


@pytest.fixture
def corner_error():
    """How far the worst-served corner is from a centre."""
    return lambda centres: np.linalg.norm(CORNERS[:, None] - centres, axis=2).min(axis=1).max()
