"""`run`, `compare` and `sweep`: what the engine adds, and how it grows."""

import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import motivlab
from agents import Agent, Transition
from benchmarks.addiction import LIFE, LINEAR
from benchmarks.timing import Ratio, frozen_lake_seconds, seconds


class Idle(Agent):
    def act(self, observation: Any) -> int:
        return 0

    def observe(self, transition: Transition) -> None:
        pass


def run_seconds(agent: Any, subjects: int, repeats: int = 3, **options: Any) -> float:
    options |= {"subjects": subjects, "workers": 1, "progress": False}
    return seconds(lambda: motivlab.run(LINEAR, agent, **options), repeats)


def _sweep(subjects: int, out: str | None = None) -> None:
    grid = {"agent.mb_weight": np.linspace(0.1, 1, 40), "agent.learning_rate": np.linspace(0.01, 0.5, 25)}
    motivlab.sweep(LINEAR, "dual", grid=grid, subjects=subjects, workers=1, progress=False, out=out)


def _saved_sweep(subjects: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _sweep(subjects, folder)


def measure() -> Iterator[Ratio]:
    lake = frozen_lake_seconds() * LIFE
    yield Ratio("plain loop, idle Python agent / FrozenLake", lake * 200 / run_seconds(Idle, 200), 1)
    many = run_seconds("q-learning", 10_000)
    yield Ratio("compiled q-learning / FrozenLake", lake * 10_000 / many, 50)
    yield Ratio("one q-learning subject / FrozenLake", lake / run_seconds("q-learning", 1))
    yield Ratio("time of 100,000 subjects / 10,000", run_seconds("q-learning", 100_000, 1) / many, 11, True)
    short, long = (run_seconds("q-learning", 10, steps=steps) for steps in (10**5, 10**6))
    yield Ratio("time of a million steps / 100,000", long / short, 11, True)
    recorded = run_seconds("q-learning", 2_000, record=True)
    yield Ratio("recorded q-learning / FrozenLake", lake * 2_000 / recorded)
    usual = run_seconds("dual", 2_000) / 2_000
    compared = seconds(lambda: motivlab.compare(LINEAR, ["dual"], subjects=2_000, workers=1, progress=False))
    yield Ratio("compare, with its score and curve / run", usual * 2_000 / compared)
    for subjects, target in ((10, 0.8), (1, None)):
        ratio = usual * 1_000 * subjects / seconds(lambda count=subjects: _sweep(count), 1)
        yield Ratio(f"sweep of 1,000 cells of {subjects} / one large run", ratio, target)
    yield Ratio(
        "sweep of 1,000 cells of 10, saved / one large run",
        usual * 10_000 / seconds(lambda: _saved_sweep(10), 1),
    )
    yield Ratio("two Dask workers / one", _dask_seconds(1) / _dask_seconds(2), 1.6)


def _dask_seconds(workers: int) -> float:
    from distributed import Client

    grid = {"agent.mb_weight": np.linspace(0.1, 1, 10)}
    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        options = {"grid": grid, "subjects": 480, "executor": client, "progress": False}
        return seconds(lambda: motivlab.sweep(LINEAR, "dual", **options), 2, time.perf_counter)
