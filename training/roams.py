"""Searches by a simple robot with no planner or follower, at a tenth of the cost or less.

It keeps coming back to its strongest readings, or to where the network now and then says the source may be.
Every false peak draws it, so the network learns when a peak is the source, and how surely. Replays cannot
teach that, since their leak is seldom anywhere else.

A round is a roam in a world that may have several leaks, and mostly goes on after the first.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial.distance import cdist

from plume_locator.core.site import Site
from plume_locator.core.walking import path_to, walk
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.gas_map import GasMap
from plume_locator.estimation.leaks import learnt_posterior
from plume_locator.estimation.learnt import sample_leak
from plume_locator.estimation.network import Weights
from plume_locator.estimation.posterior import Posterior
from plume_locator.search.lines import open_share
from plume_locator.sim.scenario import Scenario, log_uniform
from training.episodes import Episode, in_full, with_things
from training.rides import STEP_S, THING_GAP_M, Ride, draw_things, gaps_to
from training.worlds import with_any_further_leaks

DURATION_S, EXPLORING_S = (120.0, 450.0), (10.0, 130.0)
EXPLORING_SHARE, ROUND_WALLS_SHARE = 0.08, 0.15  # of the later legs
SPREADS_M = (0.35, 0.6, 0.6, 1.0, 1.8)  # of a leg's end round a strong reading
LONGEST_GUIDED_S, GUIDED_EVERY_S, GUIDED_SPREAD_M, SURE_M = 560.0, 16.0, 0.3, 0.5
MOVING_ON_S, LEFT_BEHIND_M, CLEARED_CHANCE = (100.0, 450.0), (1.2, 3.0), 0.05
STOPPING_M, STOP_SCATTER_M, PASSING_M = (0.19, 0.24, 0.24, 0.29), 0.015, 0.23  # from a wall
SHORTEST_LEG_M, TURN_RAD_S = 0.5, 1.5
RISE_STEPS, SMELT_SHARE, SMELT_STEPS = 4, 0.15, 6  # gas rises by this share of the lowest reading, this often


def roam(
    scenario: Scenario, guide: Weights | None, rng: np.random.Generator, is_round: bool = False
) -> Episode:
    scenario = with_any_further_leaks(scenario, rng) if is_round else scenario
    knows_walls = scenario.settings.give_map or scenario.settings.scan_hz > 0
    site = Site(scenario.bounds, scenario.scene.plan if scenario.scene and knows_walls else None)
    low_m, high_m = site.bounds
    has_things = site.plan is not None and scenario.settings.scan_hz > 0
    things_m = draw_things(scenario, rng.uniform(low_m, high_m, 3), rng) if has_things else np.zeros((0, 3))
    robot, ride = _Robot(scenario, things_m, rng), Ride(scenario, rng)
    stretch = math.sqrt(site.scale)
    duration_s = LONGEST_GUIDED_S if guide else stretch * rng.uniform(*DURATION_S)
    exploring_s, looseness = rng.uniform(*EXPLORING_S), stretch * rng.uniform(0.6, 1.2)
    level_per_s, favoured = log_uniform(rng, 0.02, 1.0), log_uniform(rng, 4, 30)
    moving_on_s, left_m = (rng.uniform(*MOVING_ON_S) if is_round else math.inf), None
    if is_round and not guide:
        moving_on_s, duration_s = 0.5 * duration_s + 40, duration_s + 150
    left_behind_m = rng.uniform(*LEFT_BEHIND_M)
    step_t_s, regions_m = [], []
    strong_m, smelt = np.array([scenario.start_m] * 4), False
    likely_m, guided_s = None, 0.0
    while (t_s := STEP_S * len(ride.path_m)) < duration_s:
        if likely_m is not None:
            tries_m = rng.choice(likely_m, 3) + rng.normal(0, GUIDED_SPREAD_M, (3, 3)) * (1, 1, 0.4)
        elif not smelt or rng.random() < (0.6 if t_s < exploring_s else EXPLORING_SHARE):
            tries_m = rng.uniform(low_m, high_m, (5, 3))
        else:
            offsets_m = rng.normal(0, looseness * rng.choice(SPREADS_M), (3, 3)) * (1, 1, 0.4)
            is_blocked = rng.random() > ROUND_WALLS_SHARE
            tries_m = strong_m[0] + (robot.in_sight(strong_m[0], offsets_m) if is_blocked else offsets_m)
        ride.follow(robot.path_to_newest(tries_m, ride.path_m[::4]))
        t_s, (strength, smelt) = STEP_S * len(ride.path_m), _strength(ride.values, level_per_s)
        if t_s > moving_on_s and not guide:
            if left_m is None:
                left_m, exploring_s = ride.path_m[np.argmax(strength)], t_s + rng.uniform(*EXPLORING_S)
            strength[np.linalg.norm(ride.path_m - left_m, axis=1) < left_behind_m] = -np.inf
        # By rank, so that one wild reading does not hold it for good.
        ranks = np.minimum(rng.exponential(favoured, 4).astype(int), len(strength) - 1)
        strong_m = ride.path_m[np.argsort(-strength)[ranks]]
        if guide and (smelt or site.plan) and t_s > guided_s + GUIDED_EVERY_S * (1 + t_s / 200):
            guided_s, posterior = t_s, _posterior(ride, site, things_m, guide, is_round)
            sought = _sought(posterior, t_s > moving_on_s) if posterior else []
            likely_m = np.vstack([_likely_m(leak) for leak in sought or [posterior]]) if posterior else None
            if posterior and not sought:
                duration_s = min(duration_s, t_s + GUIDED_EVERY_S * 2)
        if smelt or site.plan:  # otherwise the fitted plume answers
            step_t_s.append(t_s)
            regions_m.append(strong_m if likely_m is None else rng.choice(likely_m, 4))
    plan = site.coarse_plan
    return Episode(
        site=scenario.settings.site,
        bounds=site.bounds,
        source_m=np.array(scenario.source_m),
        readings=ride.readings(),
        step_t_s=np.array(step_t_s),
        plans=[plan and replace(plan)] * len(step_t_s),
        regions_m=np.array(regions_m),
        things=ride.when_seen(things_m),
        kind="round" if is_round else "roam",
        further_m=np.array(scenario.leaks_m)[1:] if is_round else None,
    )


def _posterior(ride: Ride, site: Site, things_m: NDArray, guide: Weights, is_round: bool) -> Posterior | None:
    signals = sensor_signals(in_full(ride.readings()))
    if any(signal.kind != "moving" or not len(signal.excess) for signal in signals):
        return None
    if site.coarse_plan and len(things_m):
        site = Site(site.bounds, with_things(site.coarse_plan, ride.when_seen(things_m), math.inf))
    if is_round:
        return learnt_posterior(signals, site, guide, views=1)
    return Posterior(signals, site, sample_leak(GasMap(signals, site), guide, 1, np.zeros((0, 3)))[0])


def _sought(posterior: Posterior, is_impatient: bool) -> list[Posterior]:
    """The leaks that are still worth looking for."""
    unsure = [leak for leak in (posterior, *posterior.others) if leak.spread_m > SURE_M]
    another = posterior.another
    if another and another.chance > CLEARED_CHANCE and (is_impatient or not unsure):
        return [*unsure, another, another]
    return unsure


def _likely_m(posterior: Posterior) -> NDArray[np.float64]:
    """Places from the likelier half of the posterior, mostly."""
    sources_m = posterior.sources_m[:200]
    crowding = (cdist(sources_m, sources_m) < 1).sum(axis=1)
    return np.vstack([sources_m[:40], sources_m[np.argsort(-crowding)[:100]]])


def _strength(values: NDArray, level_per_s: float) -> tuple[NDArray[np.float64], bool]:
    """Of each step, by its rise and its level; and whether there seems to be gas at all."""
    last_read = np.maximum.accumulate(np.arange(len(values)) * ~np.isnan(values[:, 0]))
    levels = np.nan_to_num(values[last_read])
    later = levels[np.minimum(np.arange(len(levels)) + RISE_STEPS, len(levels) - 1)]
    lowest = np.sort(levels, axis=0)[len(levels) // 20] + 0.1
    rises = (later - levels) / lowest
    strength = rises / (RISE_STEPS * STEP_S) + level_per_s * later / lowest
    return strength.max(axis=1), bool(
        np.sum(rises > SMELT_SHARE) >= SMELT_STEPS or np.any(later > 3 * lowest)
    )


class _Robot:
    def __init__(self, scenario: Scenario, things_m: NDArray, rng: np.random.Generator) -> None:
        site = Site(scenario.bounds, scenario.scene.plan if scenario.scene else None)
        self._floor = floor = site.floor
        self._at_m, self._heading_rad = np.array(scenario.start_m), scenario.start_yaw_rad
        self._speed_m_s = 0.28 if rng.random() < 0.75 else log_uniform(rng, 0.15, 0.7)
        self._heights_m = site.bounds[:, 2] + (0.15, -0.15) if scenario.sensor_heights_m is None else (0, 0)
        self._rng, stopping_m = rng, rng.choice(STOPPING_M)
        places_m = floor.place_m(np.arange(floor.unknown.size))
        depth_m = np.minimum(places_m - site.bounds[0, :2], site.bounds[1, :2] - places_m).min(axis=1)
        gaps_m = gaps_to(places_m, things_m).min(axis=1, initial=np.inf) + max(STOPPING_M) - THING_GAP_M
        clearance_m = np.minimum(floor.clearance_m, np.minimum(depth_m, gaps_m).reshape(floor.unknown.shape))
        is_barred = clearance_m < min(PASSING_M, stopping_m)
        self._costs = np.where(is_barred, np.inf, 1 + 20 * (0.4 - clearance_m).clip(min=0))
        self._open, self._air = clearance_m >= stopping_m, floor.clearance_m > 0.06
        nearest = distance_transform_edt(~self._open, return_distances=False, return_indices=True)
        self._nearest_stop = (nearest[0] * clearance_m.shape[1] + nearest[1]).ravel()

    def in_sight(self, from_m: NDArray, offsets_m: NDArray) -> NDArray[np.float64]:
        """Each offset, cut short before a wall."""
        start, moves = (from_m[:2] - self._floor.low_m) / self._floor.cell_m, offsets_m / self._floor.cell_m
        return offsets_m * [[open_share(self._air, *start, *start + move[:2])] for move in moves]

    def path_to_newest(self, tries_m: NDArray, visited_m: NDArray) -> NDArray[np.float64]:
        """To the one of `tries_m` that lies furthest from where it has been, for the length of the way."""
        floor, at_m = self._floor, self._at_m
        stops = self._nearest_stop[floor.nearest(tries_m)]
        tries_m = np.column_stack([floor.place_m(stops), tries_m[:, 2].clip(*self._heights_m)])
        lengths_m = np.linalg.norm(tries_m - at_m, axis=1)
        newness_m = np.linalg.norm(tries_m[:, None] - visited_m, axis=2).min(axis=1, initial=3.0)
        best = np.argmax((newness_m + 0.05) / (lengths_m + 3) * (lengths_m > SHORTEST_LEG_M))
        ends = (np.array([at_m, tries_m[best]])[:, :2] - floor.low_m) / floor.cell_m
        way_m = np.array([at_m, tries_m[best]])
        if open_share(self._open, *ends.ravel()) < 1:
            cells = path_to(int(stops[best]), walk(self._costs, int(floor.nearest(at_m)))[1])
            # With no way there, it stays.
            corners_m = floor.place_m([*cells[4:-2:4], cells[-1]]) if len(cells) > 1 else at_m[None, :2]
            heights_m = np.linspace(at_m[2], tries_m[best, 2], len(corners_m) + 1)[1:]
            way_m = np.vstack([at_m, np.column_stack([corners_m, heights_m])])
        way_m[1:, :2] += self._rng.normal(0, STOP_SCATTER_M, 2)
        return self._driven(way_m)

    def _driven(self, way_m: NDArray) -> NDArray[np.float64]:
        legs_m = np.diff(way_m, axis=0)
        first_rad, last_rad = (math.atan2(leg_m[1], leg_m[0]) for leg_m in legs_m[[0, -1]])
        turn_s = max(abs(math.remainder(first_rad - self._heading_rad, math.tau)) - 0.3, 0) / TURN_RAD_S
        times_s = turn_s + np.r_[0, np.cumsum(np.linalg.norm(legs_m, axis=1))] / self._speed_m_s
        due_s = np.arange(STEP_S, times_s[-1] + 1.5 * STEP_S, STEP_S)
        self._at_m, self._heading_rad = way_m[-1], last_rad
        return np.column_stack([np.interp(due_s, times_s, axis_m) for axis_m in way_m.T])
