"""Running jobs on Dask, or on any `concurrent.futures.Executor`."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from dataclasses import dataclass
from typing import Any

import cloudpickle

from agents import registry
from motivcore.checks import InputError
from motivlab.analysis.columns import Tables
from motivlab.experiments.engine.jobs import Job, simulate
from motivlab.experiments.storage.source import own_source
from motivlab.parallel.workers import Finished, Watch, in_executor

CONNECT_SECONDS = 10
_AHEAD, _AHEAD_WHEN_RECORDING = 2_048, 32


def on_executor(jobs: Sequence[Job], executor: Any, watch: Watch) -> Finished:
    if not jobs:
        return
    ahead = _AHEAD_WHEN_RECORDING if jobs[0].condition.record else _AHEAD
    parcels = (_Parcel(job, own_source(), list(registry.AGENT_FOLDERS)) for job in jobs)
    with _opened(executor) as pool:
        try:
            yield from in_executor(_simulate_parcel, parcels, pool, ahead, watch)
        except CancelledError as error:
            raise ConnectionError(
                "The scheduler dropped the work or stopped answering. With out=, the same call resumes it."
            ) from error


@dataclass
class _Parcel:
    """A job that any executor can send. The standard pickle can't send a class from a file or a notebook."""

    job: Job | bytes
    source: str
    agent_folders: list[str]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"job": self.job if isinstance(self.job, bytes) else cloudpickle.dumps(self.job)}


def _simulate_parcel(parcel: _Parcel, pulse: Callable[[float], None]) -> Tables:
    if parcel.source != own_source():
        raise InputError(
            "A worker runs another version of motivlab than this process; install the same one on both"
        )
    sys.path += [folder for folder in parcel.agent_folders if folder not in sys.path]
    return simulate(cloudpickle.loads(parcel.job) if isinstance(parcel.job, bytes) else parcel.job, pulse)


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
