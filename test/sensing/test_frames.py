import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from plume_locator.placing.geometry import IDENTITY, Track, Transform
from plume_locator.placing.transform_tree import TransformTree

vectors = st.tuples(*[st.floats(-5, 5)] * 3)
transforms = st.builds(
    lambda at, turn: Transform(at, tuple(Rotation.from_rotvec(turn).as_quat())), vectors, vectors
)


@given(transforms, transforms, vectors)
def test_transforms_agree_with_scipy(a, b, point):
    expected = point
    for step in (b, a):
        expected = Rotation.from_quat(step.rotation).apply(expected) + step.position
    assert (a @ b).apply(point) == pytest.approx(expected, abs=1e-9)
    assert (a @ a.inverse()).is_near(IDENTITY, 1e-9, 1e-6)


def test_a_track_turns_the_short_way_and_holds_its_ends():
    track = Track(10)
    track.add(0, Transform.planar(0, 0, 3.0))
    track.add(2, Transform.planar(4, 0, -3.0))
    assert track.at(1).is_near(Transform.planar(2, 0, math.pi), 1e-9, 1e-6)
    assert (track.at(-9).position[0], track.at(9).position[0]) == (0, 4)


def test_the_tree_connects_branches_at_the_time_asked():
    tree = TransformTree()
    tree.add("/base", "nose", None, Transform((0.2, 0, 0.5)))
    tree.add("odom", "door", None, Transform.planar(5, 0, 0))
    tree.add("odom", "base", 10, Transform.planar(0, 0, math.pi / 2))
    tree.add("odom", "base", 12, Transform.planar(2, 0, math.pi / 2))
    tree.add("odom", "base", 13, Transform.planar(math.nan, 0, 0))
    assert tree.lookup("door", "nose", 11).position == pytest.approx((-4, 0.2, 0.5))
    assert tree.lookup("door", "/nose").position == pytest.approx((-3, 0.2, 0.5))
    assert tree.lookup("door", "nose", static_only=True) is None
    assert tree.lookup("map", "nose") is None


def test_the_tree_takes_new_data_after_the_clock_goes_back_and_survives_a_loop():
    tree = TransformTree()
    tree.add("odom", "base", 100, Transform.planar(1, 0, 0))
    tree.add("odom", "base", 5, Transform.planar(2, 0, 0))
    assert tree.lookup("odom", "base").position == (2, 0, 0)
    tree.add("base", "odom", None, IDENTITY)
    assert tree.lookup("map", "base") is None
