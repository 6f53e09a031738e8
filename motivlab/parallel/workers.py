"""Sharing work among threads, processes or a user's executor, and stopping it cleanly.

Each function here takes `work(item, pulse)` and yields `(index, result)` as items finish. `work` should call
`pulse(done)` often: that is where it gets stopped. Close the generator to stop early.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

from motivcore import checks

Work = Callable[[Any, Callable[[float], None]], Any]
Finished = Generator[tuple[int, Any], None, None]
Watch = Callable[[float], None]  # hears the sum of what unfinished items have reported

MAX_WORKERS = 4_096
_PATIENCE = 1.0  # seconds that work gets in this process before it is worth starting others
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Stopped(BaseException):
    """Ends a piece of work from outside. It is no Exception, so that the work's own handlers let it pass."""


def count(workers: int | None) -> int:
    if workers is None:
        from joblib import cpu_count  # unlike os.cpu_count, it respects containers and cluster allocations

        return int(cpu_count())
    return checks.integer("workers", workers, 1, MAX_WORKERS)


def _ignore(done: float) -> None:
    pass


def in_threads(work: Work, items: Sequence[Any], workers: int, watch: Watch = _ignore) -> Finished:
    """For compiled work, which releases the interpreter's lock."""
    if workers == 1 or len(items) == 1:
        yield from ((index, work(item, watch)) for index, item in enumerate(items))
        return
    stop, reported = threading.Event(), dict[int, float]()

    def pulse(done: float) -> None:
        reported[threading.get_ident()] = done
        if stop.is_set():
            raise _Stopped

    def work_and_clear(item: Any, _: Any) -> Any:
        result = work(item, pulse)
        pulse(0)
        return result

    with ThreadPoolExecutor(workers) as pool:
        try:
            yield from in_executor(
                work_and_clear, items, pool, 4 * workers, lambda _: watch(sum(reported.copy().values()))
            )
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def in_processes(work: Work, items: Sequence[Any], workers: int, watch: Watch = _ignore) -> Finished:
    """For plain Python. Work starts here, and moves to processes if it turns out to be long."""
    deadline, first = time.monotonic() + _PATIENCE, 0

    def pulse(done: float) -> None:
        watch(done)
        if workers > 1 and first < len(items) - 1 and time.monotonic() > deadline:
            raise _Stopped

    try:
        for first, item in enumerate(items):
            pulse(0)
            yield first, work(item, pulse)
        return
    except _Stopped:
        pass
    # Unlike the standard library's pool, loky sends classes from notebooks and needs no __main__ guard.
    from joblib.externals.loky import ProcessPoolExecutor

    workers = min(workers, len(items) - first)
    pool = ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        for index, result in in_executor(work, items[first:], pool, 2 * workers, watch):
            yield first + index, result
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and don't outlive it."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def in_executor(
    work: Work, items: Sequence[Any], executor: Executor, ahead: int, watch: Watch = _ignore
) -> Finished:
    """Keep at most `ahead` items submitted, so that results can't pile up."""
    waiting, running = iter(enumerate(items)), dict[Future[Any], int]()
    try:
        while True:
            for index, item in islice(waiting, ahead - len(running)):
                running[executor.submit(work, item, _ignore)] = index
            if not running:
                return
            finished, _ = wait(running, 0.1, FIRST_COMPLETED)
            # Good results go first, so that a failure beside them loses nothing.
            for future in sorted(finished, key=lambda each: each.cancelled() or each.exception() is not None):
                yield running.pop(future), future.result()
            watch(0)
    finally:
        for future in running:
            future.cancel()
