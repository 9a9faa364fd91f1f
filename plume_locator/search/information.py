"""How much a straight leg is expected to teach about the source, per second that it takes."""

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.lag import TYPICAL_RECOVERY_S
from plume_locator.estimation.posterior import PlumePosterior
from plume_locator.estimation.signal import FLOOR_SIGMAS
from plume_locator.search.arena import Arena
from plume_locator.search.choice import Choice
from plume_locator.search.settings import SearchSettings
from swarm_fcm.compiled import compiled

NESTS, CUCKOO_ITERATIONS, CUCKOO_STEP_M = 16, 5, 0.5
SHORTEST_LEG_M, LONGEST_LEG_M = 0.6, 6.0  # at room scale
HYPOTHESES = 128
POINTS_PER_LEG = 8
MAX_SENSORS_WEIGHED = 3
LOOK_S = 2.5  # travel time that is worth one reading with unit variance in its logarithm
FIRST_WHIFF_S = 0.3  # until gas is smelt, only the chance of a whiff counts, not its size
# Errors persist in a place, so this much evidence this near it halves the worth of another look.
STALE_WEIGHT, NEAR_M = 10.0, 0.3
STOPPING_S = 1.0
TURN_RAD_S = 1.2
NUISANCE_SHARE = 0.3  # worth of learning the plume's shape, which pays off only later


def leg_ends(arena: Arena, targets_m: NDArray, robot_m: NDArray) -> NDArray[np.float64]:
    """The ends of legs towards the targets that are neither too short to teach nor too long to revise."""
    scale = arena.site.scale
    offsets_m = arena.reachable(targets_m, robot_m) - robot_m
    lengths_m = np.linalg.norm(offsets_m, axis=-1, keepdims=True) + 1e-9
    stretch = (
        lengths_m.clip(SHORTEST_LEG_M * scale, LONGEST_LEG_M * scale).clip(max=arena.teammates.longest_leg_m)
        / lengths_m
    )
    return arena.reachable(robot_m + offsets_m * stretch, robot_m)


class LegValue:
    """Treats the logarithms of the readings along a leg and the source position as jointly Gaussian."""

    def __init__(
        self,
        posterior: PlumePosterior,
        arena: Arena,
        robot_m: NDArray,
        heading: NDArray,
        settings: SearchSettings,
        rng: np.random.Generator,
    ) -> None:
        self._posterior, self._arena, self._robot_m = posterior, arena, robot_m
        heights_m = {round(signal.position_m[-1, 2], 2) for signal in posterior.signals if len(signal.floor)}
        sensor_offsets_m = np.outer(
            [0.0] if arena.flying else np.subtract(sorted(heights_m), robot_m[2]), (0, 0, 1)
        )
        self._heading = heading / (np.linalg.norm(heading) + 1e-9)
        chosen = np.linspace(0, len(sensor_offsets_m) - 1, min(len(sensor_offsets_m), MAX_SENSORS_WEIGHED))
        self._offsets_m = sensor_offsets_m[chosen.round().astype(int)]
        self._look_s = LOOK_S if posterior.evidence.gas_suspected else FIRST_WHIFF_S
        self._speed_m_s = settings.speed_m_s
        order, shares = rng.permutation(len(posterior.sources_m)), arena.teammates.share(posterior.sources_m)
        # Each moves down the order as far as it is another robot's.
        self._rows = order[np.argsort(np.arange(len(order)) / shares[order])[:HYPOTHESES]]
        sources_m = posterior.sources_m[self._rows]
        self._position_basis = np.linalg.qr(sources_m - sources_m.mean(axis=0))[0].astype(np.float32)
        self._near_m = NEAR_M * posterior.scale
        claimed_m, claimed_s = arena.teammates.claimed()
        known_m = np.vstack([posterior.evidence.position_m, *(claimed_m + self._offsets_m[:, None])])
        self._cells = np.ascontiguousarray(known_m.T / self._near_m)
        self._weights = np.r_[posterior.evidence.weight, np.tile(claimed_s, len(self._offsets_m))]
        signals = [signal for signal in posterior.evidence.signals if len(signal.floor)]
        self._quiet_floor = FLOOR_SIGMAS * np.median([signal.noise for signal in signals])
        self._lagging_floor = max(np.median([signal.floor[-1] for signal in signals]) - self._quiet_floor, 0)

    def choice(self, regions_m: NDArray, rng: np.random.Generator) -> Choice:
        """Among places to head for."""
        arena, robot_m, step_m = self._arena, self._robot_m, CUCKOO_STEP_M * self._posterior.scale

        def cost(targets_m: NDArray) -> NDArray:
            ends_m = leg_ends(arena, targets_m, robot_m)
            lines_m = np.linspace(robot_m, ends_m, 2 * POINTS_PER_LEG)
            allowed = arena.allows(ends_m) & arena.teammates.allow(lines_m, robot_m).all(axis=0)
            return np.where(allowed, -self.nats_per_s(ends_m), 1.0)

        # Nests sit on the regions and around them, since a leg must cross a region to test it.
        scatter_m = step_m * rng.standard_normal((NESTS, 3)) * (np.arange(NESTS) // len(regions_m))[:, None]
        nests_m = arena.reachable(np.resize(regions_m, (NESTS, 3)) + scatter_m * [1, 1, 0.3], robot_m)
        low_m, high_m = arena.reachable([arena.low_m, arena.high_m], robot_m)
        return Choice(cost, low_m, high_m, nests_m, step_m, CUCKOO_ITERATIONS)

    def nats_per_s(self, ends_m: NDArray) -> NDArray[np.float64]:
        legs_m = ends_m - self._robot_m
        lengths_m = np.linalg.norm(legs_m, axis=1) + 1e-9
        travel_s = lengths_m / self._speed_m_s
        turn_s = np.arccos((legs_m @ self._heading / lengths_m).clip(-1, 1)) / TURN_RAD_S
        spread = self._reading_spread(legs_m, travel_s)
        covariance = spread @ spread.transpose(0, 2, 1) + np.eye(spread.shape[1])
        by_position = spread @ self._position_basis
        everything = np.linalg.slogdet(covariance)[1] / 2
        nuisance = np.linalg.slogdet(covariance - by_position @ by_position.transpose(0, 2, 1))[1] / 2
        return (everything - (1 - NUISANCE_SHARE) * nuisance) / (travel_s + turn_s + STOPPING_S)

    def _reading_spread(self, legs_m: NDArray, travel_s: NDArray) -> NDArray[np.float64]:
        """(legs, readings, hypotheses): deviations from the mean reading, in units of the noise."""
        shares = (np.arange(POINTS_PER_LEG) + 0.5) / POINTS_PER_LEG
        points_m = self._robot_m + legs_m[:, None, None] * shares[:, None, None] + self._offsets_m
        # A sensor that is still recovering cannot see weak gas.
        floors = self._quiet_floor + self._lagging_floor * np.exp(
            -np.outer(travel_s, shares) / TYPICAL_RECOVERY_S
        )
        logs = self._posterior.log_readings(
            points_m.reshape(-1, 3), np.repeat(floors, len(self._offsets_m)), self._rows
        )
        deviations = (logs - logs.mean(axis=0)).T.reshape(len(legs_m), -1, len(self._rows))
        known = _weight_near(points_m.reshape(-1, 3) / self._near_m, self._cells, self._weights)
        looks = (
            travel_s[:, None]
            / (POINTS_PER_LEG * self._look_s)
            / (1 + known.reshape(len(legs_m), -1) / STALE_WEIGHT)
        )
        return deviations * np.sqrt(looks / len(self._rows))[:, :, None]


@compiled
def _weight_near(points: NDArray, cells: NDArray, weights: NDArray) -> NDArray:
    """How much evidence lies within about a unit of each point."""
    totals = np.zeros(len(points))
    for p in range(len(points)):
        x, y, z, total = points[p, 0], points[p, 1], points[p, 2], 0.0
        for i in range(len(weights)):
            squared = (cells[0, i] - x) ** 2 + (cells[1, i] - y) ** 2 + (cells[2, i] - z) ** 2
            total += weights[i] * max(1 - squared / 2, 0.0)
        totals[p] = total
    return totals
