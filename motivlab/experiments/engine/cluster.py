"""Running jobs on Dask, or on any `concurrent.futures.Executor`."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from typing import Any

from motivcore.checks import InputError
from motivlab.experiments.engine.columns import Tables
from motivlab.experiments.engine.jobs import Job, simulate
from motivlab.experiments.storage import provenance
from motivlab.parallel.workers import Finished, Watch, in_executor

CONNECT_SECONDS = 10
_AHEAD, _AHEAD_WHEN_RECORDING = 2_048, 32


def on_executor(jobs: Sequence[Job], executor: Any, watch: Watch) -> Finished:
    if not jobs:
        return
    ahead = _AHEAD_WHEN_RECORDING if jobs[0].condition.record else _AHEAD
    with _opened(executor) as pool:
        try:
            yield from in_executor(
                _simulate_same_code, [(job, provenance.own_source()) for job in jobs], pool, ahead, watch
            )
        except CancelledError as error:
            raise ConnectionError(
                "The scheduler dropped the work or stopped answering. With out=, the same call resumes it."
            ) from error


def _simulate_same_code(task: tuple[Job, str], pulse: Callable[[float], None]) -> Tables:
    job, source = task
    if source != provenance.own_source():
        raise InputError(
            "A worker runs another version of motivlab than this process; install the same one on both"
        )
    return simulate(job, pulse)


@contextlib.contextmanager
def _opened(executor: Any) -> Iterator[Executor]:
    if isinstance(executor, str):
        with _connect(executor) as client, _opened(client) as pool:
            yield pool
    elif hasattr(executor, "get_executor"):  # a Dask client
        if not executor.nthreads():
            print("Waiting for a worker to join the scheduler", file=sys.stderr)
        yield executor.get_executor(pure=False)
    elif isinstance(executor, Executor):
        yield executor
    else:
        raise InputError(
            f"executor must be a Dask client, a scheduler's address or an Executor; got {executor!r}"
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from error
