import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from plume_locator.bench import intervals
from plume_locator.bench.page import HEIGHT, WIDTH, page_text
from plume_locator.bench.rows import Row
from plume_locator.bench.scoring import with_answer, with_contacts
from plume_locator.bench.tables import tables
from plume_locator.core.estimate import Estimate
from plume_locator.core.source import Source

BLANK = Row("a", "room", "mild", 0, leaks=2, anemometer=False)
LEAKS_M = [(0, 0, 0), (5, 0, 0)]


def answer(status, *xs_m):
    sources = tuple(Source((x_m, 0, 0), 0.6) for x_m in xs_m)
    return replace(Estimate.round((xs_m[0], 0, 0), 0.6, status), described=sources)


@pytest.mark.parametrize(
    ("estimate", "success", "false_found", "leaks_found", "phantoms"),
    [
        (answer("found", 5.4, 0.9), True, False, 2, 0),
        (answer("found", 0.6), False, False, 1, 0),
        (answer("found", 0.1, 0.3), True, False, 1, 1),
        (answer("found", 1.1, 5), False, True, 1, 1),
        (answer("uncertain", 0.1, 3), False, False, 0, 0),
    ],
)
def test_each_leak_needs_a_source_of_its_own(estimate, success, false_found, leaks_found, phantoms):
    row = with_answer(BLANK, [estimate], LEAKS_M)
    assert (row.success, row.false_found) == (success, false_found)
    assert (row.leaks_found, row.phantoms) == (leaks_found, phantoms)


def test_verdicts_and_the_radius_are_held_against_the_truth():
    in_clean_air = with_answer(BLANK, [answer("found", 0)], [])
    assert (in_clean_air.false_found, in_clean_air.phantoms, in_clean_air.error_m) == (True, 1, None)
    clear = [answer("no_gas", 3)]
    assert with_answer(BLANK, clear, LEAKS_M).false_no_gas and not with_answer(BLANK, clear, []).false_no_gas
    assert with_answer(replace(BLANK, troubles="mild+zero"), clear, []).false_no_gas
    row = with_answer(BLANK, [answer("searching", x_m) for x_m in (3, 2, 1, 0.5)], LEAKS_M)
    assert (row.inside_radius, row.inside_radius_share) == (True, 0.25)


def test_only_a_fast_contact_with_a_leak_is_a_hit():
    bumps = [((5.2, 0, 0), 0.3), ((5.2, 0, 0), 0.05), ((3, 0, 0), 0.3)]
    world = SimpleNamespace(robots=[SimpleNamespace(contacts=[bump]) for bump in bumps], robot_contacts=2)
    scenario = SimpleNamespace(leaks_m=LEAKS_M, settings=SimpleNamespace(solid_source=True))
    row = with_contacts(BLANK, world, scenario)
    assert (row.contacts, row.fast_source_hits, row.robot_contacts) == (3, 1, 2)


@pytest.mark.parametrize(("seeds", "runs_per_seed", "chance"), [(30, 1, 0.6), (10, 1, 0.95), (20, 8, 0.6)])
def test_intervals_hold_the_truth_also_where_runs_share_their_seeds_luck(seeds, runs_per_seed, chance):
    rng, seed_of_run, held = np.random.default_rng(0), np.arange(seeds).repeat(runs_per_seed), []
    for luck, other_luck in rng.random((400, 2, seeds))[:, :, seed_of_run]:
        hits = luck < chance
        share = intervals.share(hits, seed_of_run)
        gain = intervals.share_difference(hits * 1 - (hits & (other_luck < 0.7)), seed_of_run)
        held.append((share.low <= chance <= share.high, gain.low <= 0.3 * chance <= gain.high))
    assert np.all(np.mean(held, axis=0) >= 0.92)


def test_the_medians_interval_is_that_of_the_order_statistics():
    assert intervals.median(range(100), range(100)) == pytest.approx((49.5, 39.7, 59.3), abs=1.5)
    assert intervals.median([1, 2, 3, *[math.inf] * 4], range(7)) == (math.inf, 2, math.inf)
    assert math.isnan(intervals.median([1, 2, 3], range(3)).low)


def test_pairing_shows_a_gain_that_the_spread_between_seeds_hides_and_failures_count():
    sound = replace(BLANK, leaks=1, status="found", success=True, error_m=0.1)
    sound = replace(sound, cpu_step_median_ms=1, cpu_step_longest_ms=1, cpu_s=1)
    rows = [
        replace(sound, strategy=name, seed=seed, time_s=30.0 * seed + lead_s)
        for seed in range(20)
        for name, lead_s in (("a", 0), ("b", 5))
    ]
    rows[-1] = replace(BLANK, strategy="b", seed=19, leaks=1, failure="hung")
    results, against, *_, failures = tables(rows)
    assert results.lines[1][2:4] == ["20", "1"] and results.lines[1][4].startswith("95.0 (")
    assert against.lines[0][-1] == "+5 (+5 to +5) *" and "*" not in against.lines[0][2]
    assert failures.lines == [("b", "hung", "1")]
    assert f'{WIDTH:.1f},{0.05 * HEIGHT:.1f}" fill="none"' in page_text(rows, [], {"time_budget_s": 600})
