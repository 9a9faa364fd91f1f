"""Lets simulated time run as fast as the other nodes can follow."""

import math
from dataclasses import dataclass

#: A node that makes no progress for this long is taken to be gone.
PATIENCE_S = 10.0


@dataclass
class _Peer:
    lead_s: float  # how far simulated time may be ahead of it
    reached_s: float = -math.inf
    progressed_at_s: float = -math.inf  # wall time


class Pacer:
    """During a search, time waits for every peer and for each plan. Otherwise it runs at real time."""

    def __init__(self, step_s: float, leads_s: dict[str, float]) -> None:
        self.searching = self.planning = False
        self._step_s = step_s
        self._peers = {name: _Peer(lead_s) for name, lead_s in leads_s.items()}
        self._real_time_due_s = -math.inf

    def reached(self, name: str, t_s: float, wall_s: float) -> None:
        peer = self._peers[name]
        if t_s > peer.reached_s:
            peer.reached_s, peer.progressed_at_s = t_s, wall_s

    def may_step(self, t_s: float, wall_s: float) -> bool:
        behind = [peer for peer in self._peers.values() if t_s - peer.reached_s > peer.lead_s + 1e-6]
        awaited = list(self._peers.values()) if self.planning else behind
        if self.searching and not awaited:
            self._real_time_due_s = wall_s + self._step_s
            return True
        if self.searching and any(wall_s - peer.progressed_at_s < PATIENCE_S for peer in awaited):
            return False
        if wall_s < self._real_time_due_s:
            return False
        self._real_time_due_s = max(self._real_time_due_s, wall_s - self._step_s / 2) + self._step_s
        return True
