"""Spreads a compiled loop over the cores. Plain threads, unlike Numba's own, are safe under any caller."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from numba import config


def thread_count() -> int:
    """The cores this process may use, capped by NUMBA_NUM_THREADS and OMP_NUM_THREADS."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    cores = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return max(1, min(cores, int(cap))) if cap.isdigit() else cores


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="swarm_fcm")


os.register_at_fork(after_in_child=_pool.cache_clear)  # A forked child has none of its parent's threads.


def run_parts(job: Callable[[int], None], parts: int) -> None:
    """Call `job(0)` to `job(parts - 1)`. Each thread takes the next part, so a busy core holds nothing up."""
    waiting = iter(range(parts))

    def work() -> None:
        for part in waiting:
            job(part)

    helpers = [_pool().submit(work) for _ in range(min(parts, thread_count()) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
