"""The one path by which `run`, `compare` and `sweep` turn conditions into a result."""

import contextlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from motivcore import checks
from motivlab.analysis.columns import Tables
from motivlab.analysis.results import Result, assemble
from motivlab.experiments.draws import consecutive, subject_numbers
from motivlab.experiments.engine import declarations, memory
from motivlab.experiments.engine.condition import Cell, description
from motivlab.experiments.engine.jobs import Job, bundled, divided, simulate, split
from motivlab.experiments.storage import provenance
from motivlab.parallel import workers as pools
from motivlab.parallel.progress import Progress


def run_conditions(
    cells: Sequence[Cell],
    subjects: int | Collection[int],
    *,
    workers: int | None = None,
    out: str | Path | None = None,
    executor: Any = None,
    progress: bool = True,
    amend: Callable[[Result], None] = lambda result: None,
) -> Result:
    """Run the same subjects in every cell.

    `amend` adds to the result before it is saved. It also gets the result of all that `out` then holds.
    """
    numbers = subject_numbers(subjects)
    subjects, stretches = len(numbers), consecutive(numbers)
    workers = pools.count(workers, subjects * len(cells))
    if out is not None and stretches != [range(subjects)]:
        raise checks.InputError("A folder holds subjects from 0 on. Give subjects as a count, or give no out")
    memory.require_room([cell.condition for cell in cells], subjects, workers, streaming=out is not None)
    for cell in cells:
        cell.condition.check_draws(numbers)
    labels = [cell.labels for cell in cells]
    settings = provenance.settings(cells) | {"subjects": subjects, "task": description(cells)}
    parts: dict[tuple[int, int], Tables] = {}
    with contextlib.ExitStack() as stack:
        folder = None
        if out is not None:
            from motivlab.experiments.storage.folder import Folder  # Parquet is slow to import

            folder = stack.enter_context(Folder(Path(out), cells, settings))
        at_once = workers if executor is None else max(workers, 8)
        share = at_once / len(cells)
        todo: list[tuple[int, Job]] = []
        for index, cell in enumerate(cells):
            found, missing = folder.recall(index, subjects) if folder else ({}, stretches)
            parts |= {(index, start): tables for start, tables in found.items()}
            todo += [(index, job) for gap in missing for job in split(cell.condition, gap, share)]
        bundles = bundled([job for _, job in todo], at_once)
        finished = _finish([job for _, job in bundles], workers, executor, progress)
        for number, tables in stack.enter_context(contextlib.closing(finished)):
            places = bundles[number][0]
            for place, own in zip(places, divided(tables, len(places))):
                index, job = todo[place]
                declarations.check_columns(job.condition.named_columns, [*labels[index], *own["subjects"]])
                parts[index, job.subjects.start] = folder.keep(index, job.subjects, own) if folder else own
        result = assemble(
            labels, [(index, parts.pop((index, start))) for index, start in sorted(parts)], settings
        )
        result.remarks += _remarks(cells, result)
        if folder:
            folder.finish(result, amend)
        else:
            amend(result)
    return result


def _remarks(cells: Sequence[Cell], result: Result) -> Iterator[str]:
    is_timed = "duration" in result.subjects
    if (first := cells[0].condition).beneath_wrappers:
        yield f"{first.beneath_wrappers} are the env's own, beneath {', '.join(first.wrappers)}."
    clocks = result.subjects["duration" if is_timed else "steps"] + result.subjects.get("time_away", 0)
    ends = clocks.to_numpy().reshape(len(cells), -1)
    missed = Counter[float]()
    for cell, own in zip(cells, ends):
        for at in {change.at for change in cell.condition.protocol}:
            missed[at] += int((own <= at).sum())
    for at, count in sorted((+missed).items()):
        yield f"{count:,} runs ended before the change at {'second' if is_timed else 'step'} {at:,g}."


def _finish(jobs: Sequence[Job], workers: int, executor: Any, shown: bool) -> pools.Finished:
    bar, done = Progress("Simulating", sum(job.size for job in jobs), shown=shown), 0

    def watch(running: float) -> None:
        bar.update(done + running)

    def batches() -> Iterator[tuple[list[int], pools.Finished]]:
        if executor is not None:
            from motivlab.experiments.cluster import on_executor

            yield list(range(len(jobs))), on_executor(jobs, executor, watch)
            return
        for compiled, share_out in ((True, pools.in_threads), (False, pools.in_processes)):
            numbers = [number for number, job in enumerate(jobs) if job.condition.is_compiled == compiled]
            if numbers:
                yield numbers, share_out(simulate, [jobs[number] for number in numbers], workers, watch)

    with contextlib.closing(bar):
        for numbers, finished in batches():
            with contextlib.closing(finished):
                for index, tables in finished:
                    done += jobs[numbers[index]].size
                    yield numbers[index], tables
