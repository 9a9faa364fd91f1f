"""Holds a finished search against the truth."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from plume_locator.bench.rows import Row, one_line
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.world import World

SUCCESS_M, FAR_OFF_M = 0.5, 1.0
RAMMING_M_S, SOURCE_TOUCH_M = 0.12, 0.35
#: With these, even clean air cannot be shown to be clean.
NEVER_CLEAR = {"build_up", "saturated", "zero"}
DECIMALS = 4


def with_answer(row: Row, estimates: Sequence[Estimate], leaks_m: Sequence[Point]) -> Row:
    """`estimates` has one for each planning step, and ends with the answer."""
    answer, troubles = estimates[-1], set(row.troubles.split("+"))
    if not all(map(math.isfinite, answer.position)):
        raise ValueError(f"the estimate's position is {answer.position}")
    errors_m = [min((math.dist(e.position, at_m) for at_m in leaks_m), default=math.inf) for e in estimates]
    held = [bool(error_m <= each.radius95) for error_m, each in zip(errors_m, estimates, strict=True)]
    found, error_m = answer.status == "found", errors_m[-1]
    reported_m = [source.position for source in answer.sources] if found else []
    matched = _matched(reported_m, leaks_m)
    # With slipping wheels, the radius may rightly be the larger.
    allowed_m = max(FAR_OFF_M, answer.radius95) if "wheel_slip" in troubles else FAR_OFF_M
    return replace(
        row,
        status=one_line(str(answer.status)),
        success=found and error_m <= SUCCESS_M,
        error_m=round(error_m, DECIMALS) if leaks_m else None,
        radius95_m=round(float(answer.radius95), DECIMALS),
        inside_radius=held[-1],
        inside_radius_share=round(sum(held) / len(held), DECIMALS),
        gas_seen=bool(answer.gas_seen),
        false_found=found and bool(not leaks_m or error_m > allowed_m),
        false_no_gas=answer.status == "no_gas" and bool(leaks_m or troubles & NEVER_CLEAR),
        leaks_found=matched,
        phantoms=len(reported_m) - matched,
        notes=one_line("; ".join(answer.notes)),
    )


def with_contacts(row: Row, world: World, scenario: Scenario) -> Row:
    contacts = [each for robot in world.robots for each in getattr(robot, "contacts", [])]  # not a flyer's
    solid_m = scenario.leaks_m * scenario.settings.solid_source
    fast_hits = sum(
        speed_m_s > RAMMING_M_S and any(math.dist(pose[:2], at_m[:2]) < SOURCE_TOUCH_M for at_m in solid_m)
        for pose, speed_m_s in contacts
    )
    return replace(
        row, contacts=len(contacts), robot_contacts=world.robot_contacts, fast_source_hits=int(fast_hits)
    )


def _matched(reported_m: Sequence[Point], leaks_m: Sequence[Point]) -> int:
    """How many leaks can each be given a reported source of their own."""
    near = np.array([[math.dist(a_m, b_m) <= FAR_OFF_M for a_m in reported_m] for b_m in leaks_m])
    return int(near[linear_sum_assignment(near, maximize=True)].sum()) if near.size else 0
