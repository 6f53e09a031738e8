"""`run`, `compare` and `sweep`: what the engine adds, and how it grows."""

import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import motivlab
from agents import Agent, Transition
from benchmarks.addiction import LINEAR, RUN_STEPS
from benchmarks.timing import Ratio, frozen_lake_seconds, seconds

DRAWN = {"mb_weight": motivlab.Draw("uniform", 0.1, 1), "learning_rate": motivlab.Draw("uniform", 0.01, 0.5)}


class Idle(Agent):
    def act(self, observation: Any) -> int:
        return 0

    def observe(self, transition: Transition) -> None:
        pass


def run_seconds(agent: Any, subjects: int, repeats: int = 3, **options: Any) -> float:
    options |= {"subjects": subjects, "workers": 1, "progress": False}
    return seconds(lambda: motivlab.run(LINEAR, agent, **options), repeats)


def _sweep(subjects: int, out: str | None = None, seed: int = 0) -> None:
    grid = {"agent.mb_weight": np.linspace(0.1, 1, 40), "agent.learning_rate": np.linspace(0.01, 0.5, 25)}
    motivlab.sweep(
        LINEAR, "dual", grid=grid, subjects=subjects, workers=1, progress=False, out=out, seed=seed
    )


def _saved_sweep(subjects: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _sweep(subjects, folder)


def measure() -> Iterator[Ratio]:
    lake = frozen_lake_seconds() * RUN_STEPS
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
    # Every cell runs the same subjects, some of which cost more than others, so each sweep has ten in all.
    large = run_seconds("dual", 10_000, 1, agent_kwargs=DRAWN)
    yield Ratio("sweep of 1,000 cells of 10 / one large run", large / seconds(lambda: _sweep(10), 1), 0.8)
    yield Ratio("the same, saved / one large run", large / seconds(lambda: _saved_sweep(10), 1), 0.8)
    singles = seconds(lambda: [_sweep(1, seed=seed) for seed in range(10)], 1)
    yield Ratio("ten sweeps of 1,000 cells of 1 / one large run", large / singles, 0.8)
    discount, epsilon = (
        run_seconds("q-learning", 2_000, agent_kwargs={name: motivlab.Draw("uniform", 0.1, 0.99)})
        for name in ("discount", "epsilon")
    )
    yield Ratio("time with a drawn discount / a drawn epsilon", discount / epsilon, 1.5, True)
    yield Ratio("two Dask workers / one", _dask_seconds(1) / _dask_seconds(2), 1.6)


def _dask_seconds(workers: int) -> float:
    from distributed import Client

    grid = {"agent.mb_weight": np.linspace(0.1, 1, 10)}
    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        options = {"grid": grid, "subjects": 480, "executor": client, "progress": False}
        return seconds(lambda: motivlab.sweep(LINEAR, "dual", **options), 2, time.perf_counter)
