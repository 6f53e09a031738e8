"""The drug box, and the homeostatic agents in it."""

import tracemalloc
from collections.abc import Iterator

import gymnasium as gym

import motivlab
from benchmarks.timing import (
    Ratio,
    cart_pole_seconds,
    frozen_lake_seconds,
    seconds,
    step_seconds,
    vector_step_seconds,
)
from gym_addiction import Day

BOX, SUBJECTS = "SelfAdministration-v0", 16
ESCALATION = [Day()] * 7 + [Day(hours=6)] * 14


def run(agent: str, days: list[Day]) -> int:
    """Return the steps lived."""
    result = motivlab.run(BOX, agent, env_kwargs={"days": days}, subjects=SUBJECTS, workers=1, progress=False)
    return int(result.subjects["steps"].sum())


def peak_bytes(days: int) -> int:
    tracemalloc.start()
    run("homeostatic", [Day(hours=6)] * days)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure() -> Iterator[Ratio]:
    yield Ratio("step / FrozenLake", frozen_lake_seconds() / step_seconds(gym.make(BOX)), 2)
    yield Ratio("vector of 1,024 / CartPole", cart_pole_seconds() / vector_step_seconds(BOX), 2)
    for agent, target in (("homeostatic", 5), ("homeostatic-dual", None)):
        taken = seconds(lambda: run(agent, ESCALATION)) / run(agent, ESCALATION)  # noqa: B023
        yield Ratio(f"{agent}, one core / FrozenLake", frozen_lake_seconds() / taken, target)
    yield Ratio("peak memory of 100 days / of 10", peak_bytes(100) / peak_bytes(10), 1.2, True)
    taken = seconds(lambda: motivlab.scorecard(["homeostatic"], workers=1, progress=False), repeats=1)
    yield Ratio("scorecard of homeostatic, CPU seconds", taken)
