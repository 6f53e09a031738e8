"""The chamber's envs, solver and agents, against FrozenLake-v1 and the native vector CartPole."""

import functools
from collections.abc import Iterator

import gymnasium as gym

import motivlab
from benchmarks import timing
from benchmarks.timing import Ratio
from gym_vigor import Chamber
from gym_vigor.exact import solution

IDS = ("FreeOperant-v0", "FreeOperantBox-v0", "FreeOperantDiscrete-v0")


def solve_seconds(schedule: str, **options: float) -> float:
    chamber = Chamber(schedule, **options)

    def afresh() -> None:
        solution._solved.cache_clear()
        solution.solve(chamber)

    return timing.seconds(afresh)


def population_step_seconds(agent: str, schedule: str, subjects: int = 256, steps: int = 4_000) -> float:
    options = {"subjects": subjects, "steps": steps, "workers": 1, "progress": False}
    run = functools.partial(motivlab.run, IDS[0], agent, env_kwargs={"schedule": schedule}, **options)
    return timing.seconds(run) / (subjects * steps)


def measure() -> Iterator[Ratio]:
    lake, pole = timing.frozen_lake_seconds(), timing.cart_pole_seconds()
    for env_id in IDS:
        for schedule in ("RR10", "RI40/RI120"):
            step = timing.step_seconds(gym.make(env_id, schedule=schedule))
            yield Ratio(f"{env_id} on {schedule}, steps a second / FrozenLake's", lake / step, 2)
            step = timing.vector_step_seconds(env_id, schedule=schedule)
            yield Ratio(f"{env_id} on {schedule}, 1,024 envs / vector CartPole", pole / step, 2)
    for agent in ("vigor", "optimal"):
        for schedule in ("RR10", "FR1000", "RI30", "RI40/RI120"):
            step = population_step_seconds(agent, schedule)
            yield Ratio(f"A population of {agent} on {schedule}, one core / FrozenLake", lake / step, 20)
    for schedule in ("RR10", "FR64", "FR1000", "RI30", "RI240", "RI40/RI120"):
        most = 100_000 if "/" in schedule else 10_000
        yield Ratio(f"Solving {schedule}, in FrozenLake steps", solve_seconds(schedule) / lake, most, True)
    # With food enough to be worth the work, every count of the ratio matters.
    small, large = (solve_seconds(f"FR{ratio}", food_utility=10 * ratio) for ratio in (100, 1000))
    yield Ratio("Solving FR1000 / FR100, food worth 10 a press", large / small, 10, True)
