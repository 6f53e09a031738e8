"""Sharing work among threads, processes or a user's executor, and stopping it cleanly.

Each function here takes `work(item, pulse)` and yields `(index, result)` as items finish. `work` should call
`pulse(done)` often: that is where it gets stopped. Close the generator to stop early.
"""

import contextlib
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import psutil

from motivcore import checks

Work = Callable[[Any, Callable[[float], None]], Any]
Finished = Generator[tuple[int, Any], None, None]
Watch = Callable[[float], None]  # hears the sum of what unfinished items have reported
Numbered = Iterator[tuple[int, Any]]
Running = dict[Future[Any], int]

MAX_WORKERS = 4_096
_PATIENCE = 1.0  # seconds that work gets in this process before it is worth starting others
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Stopped(BaseException):
    """Ends a piece of work from outside. It is no Exception, so that the work's own handlers let it pass."""


def count(workers: int | None, items: int = MAX_WORKERS) -> int:
    """Return how many workers to use. By default each core is one, if there are `items` to share out."""
    if workers is not None:
        return checks.integer("workers", workers, 1, MAX_WORKERS)
    if items == 1:
        return 1
    from joblib import cpu_count  # unlike os.cpu_count, it respects containers and cluster allocations

    return int(cpu_count())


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
    """For plain Python. Work that other processes can't be sent, or can't import, is done in this one."""
    from joblib.externals.loky import BrokenProcessPool

    left = dict(enumerate(items))
    try:
        with contextlib.closing(_here_and_then_in_a_pool(work, items, workers, watch)) as finished:
            for index, result in finished:
                del left[index]
                yield index, result
    except (BrokenProcessPool, pickle.PicklingError) as error:
        if type(error) not in (BrokenProcessPool, pickle.PicklingError):
            raise  # a worker died, as this process would
        print("Other processes can't load your code or its arguments, so one core is used.", file=sys.stderr)
        yield from ((index, work(item, watch)) for index, item in left.items())


def _here_and_then_in_a_pool(work: Work, items: Sequence[Any], workers: int, watch: Watch) -> Finished:
    """Processes take a second to start, so short work is done without them.

    Longer work gets them while this process finishes the item that it has begun.
    """
    waiting, running = iter(enumerate(items)), Running()
    deadline, pool = time.monotonic() + _PATIENCE, None

    def pulse(done: float) -> None:
        nonlocal pool
        watch(done)
        others = min(workers, len(items) - index) - 1
        if pool is None and others and time.monotonic() > deadline:
            pool = stack.enter_context(_process_pool(min(workers, len(items) - index - 1)))
            with _ignoring_ctrl_c():  # the first item starts the processes, which inherit this
                _submit(work, islice(waiting, others), pool, running)

    with contextlib.ExitStack() as stack:
        for index, item in waiting:
            pulse(0)
            yield index, work(item, pulse)
            if pool:
                yield from _results(work, waiting, running, pool, 2 * workers, watch)


@contextlib.contextmanager
def _process_pool(workers: int) -> Iterator[Executor]:
    """Unlike the standard library's pool, loky's sends classes from notebooks and needs no __main__ guard.

    It is not kept for the next call, since its workers would miss later edits to the user's modules.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A worker that hears Ctrl-C while it is still starting would print a traceback."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT):
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _serve(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and don't outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent_id,), daemon=True).start()


def _end_with(process_id: int) -> None:
    # os.getppid() can't tell: on Windows it goes on naming a parent that has died.
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(process_id)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def in_executor(
    work: Work, items: Iterable[Any], executor: Executor, ahead: int, watch: Watch = _ignore
) -> Finished:
    """Keep at most `ahead` items submitted, so that results can't pile up."""
    return _results(work, enumerate(items), {}, executor, ahead, watch)


def _submit(work: Work, items: Numbered, executor: Executor, running: Running) -> None:
    for index, item in items:
        running[executor.submit(work, item, _ignore)] = index


def _results(
    work: Work, waiting: Numbered, running: Running, executor: Executor, ahead: int, watch: Watch
) -> Finished:
    try:
        while True:
            _submit(work, islice(waiting, ahead - len(running)), executor, running)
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
