import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.site import Site
from plume_locator.search.arena import Arena
from plume_locator.search.looks import expose, hypotheses, staleness_after
from plume_locator.search.ways import Ways

BOUNDS = ((0, 0, 0), (8, 6, 2.5))
RADIUS_M = 0.18


def site_with(*boxes_m):
    cells = np.zeros((120, 160), np.int8)
    for left, right, low, high in np.rint(np.divide(boxes_m, 0.05)).astype(int):
        cells[low:high, left:right] = 100
    return Site(BOUNDS, FloorPlan.checked(cells, 0.05, (0, 0)))


def gaps_m(places_m, *boxes_m):
    """Round the body, to the boxes and the bounds."""
    gaps = [np.minimum(places_m, (8, 6) - places_m).min(axis=-1)]
    for left, right, low, high in boxes_m:
        gaps.append(np.linalg.norm(places_m - places_m.clip((left, low), (right, high)), axis=-1))
    return np.min(gaps, axis=0) - RADIUS_M


WALL = (3.9, 4.1, 0, 4.5)


@pytest.mark.parametrize(("robot_x_m", "target_x_m"), [(2, 3.92), (6, 4.08), (2, 0), (6, 8)])
def test_a_ground_robot_is_sent_close_to_a_wall_and_a_flyer_is_not(robot_x_m, target_x_m):
    def gap_m(heights_m):
        ways = Ways(Arena(site_with(WALL), heights_m), np.array([robot_x_m, 2, 0.0]), RADIUS_M)
        return gaps_m(ways.first_leg(np.array([target_x_m, 2, 0.0]), 3.0), WALL)

    assert 0.045 <= gap_m((0.3, 0.9)) <= 0.065 and gap_m(None) >= 0.085


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 2**32 - 1))
def test_a_straight_drive_from_waypoint_to_waypoint_touches_nothing(seed):
    rng = np.random.default_rng(seed)
    corners_m = rng.uniform((2, 0), (7, 5), (4, 2)).round(1)
    boxes_m = [(x, x + 0.6, y, y + 0.9) for x, y in corners_m]
    arena, robot_m = Arena(site_with(*boxes_m), (0.3,)), np.array([1, 3, 0.0])
    for target_m in rng.uniform(*BOUNDS, (8, 3)):
        end_m = Ways(arena, robot_m, RADIUS_M).first_leg(target_m, 3.0)
        assert gaps_m(end_m, *boxes_m) >= 0.035
        assert gaps_m(np.linspace(robot_m[:2], end_m, 60), *boxes_m).min() > 0
        robot_m = np.append(end_m, 0)


def test_a_look_is_worth_more_from_nearer_less_each_time_and_nothing_through_a_wall():
    floor = site_with(WALL).floor
    source_m = np.array([[3.85, 2, 0.5]])
    known = hypotheses(source_m, ((3.67, 2) - floor.low_m[None]) / floor.cell_m, floor, 1.0, flying=False)

    def worth(x_m, after_s=0.0):
        place_m = np.append((x_m, 2) - floor.low_m, 0)
        staleness = staleness_after(known, place_m[None], np.array([after_s]))
        return expose(known, np.ones(1, np.float32), staleness, *place_m, 1.0)

    assert worth(3.67) > 1.15 * worth(3.57) > worth(3.0) > 0
    assert worth(3.67, after_s=10) < worth(3.67) / 4
    assert worth(4.35) == 0
