"""Spreads the runs over this computer's cores, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from joblib import Parallel, cpu_count, delayed, parallel_config

from plume_common.errors import InputError
from plume_locator.bench.rows import Row
from plume_locator.bench.settings import BenchSettings
from plume_locator.bench.study import Run
from plume_locator.bench.trial import perform

CONNECTING_S = 10


def performed(runs: Iterable[Run], count: int, settings: BenchSettings) -> Iterator[Row]:
    """In the order in which they end."""
    jobs = min(settings.jobs or cpu_count(), count)
    with _on_cluster(settings.scheduler) if settings.scheduler else _on_cores(jobs):
        yield from Parallel(return_as="generator_unordered", batch_size=1)(map(delayed(perform), runs))


def _on_cores(jobs: int) -> parallel_config:
    return parallel_config(
        "loky", n_jobs=jobs, inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
    )


def _end_with(parent: int) -> None:
    """A worker would outlive a benchmark that was killed, and go on with its queue."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask; pip install 'plume_locator[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECTING_S)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECTING_S)
        except TimeoutError:
            raise InputError(
                f"the scheduler has no workers; start some with: dask worker {address}"
            ) from None
        with parallel_config("dask", n_jobs=-1):
            yield
