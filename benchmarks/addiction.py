"""The addiction worlds and the dual agent, through each interface.

To compare with another implementation of the dual agent, set DUAL_PEER to a Python file whose
`measure(subjects, mb_weight, budget)` returns its steps a CPU second, first in a tuple.
"""

import os
import runpy
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym

import motivlab
from agents import DualAgent, Transition
from benchmarks.timing import (
    Ratio,
    cart_pole_seconds,
    frozen_lake_seconds,
    seconds,
    step_seconds,
    vector_step_seconds,
)

LINEAR, LIFE = "gym_addiction:AddictionLinear-v0", 1_050


def population_seconds(
    budget: int, subjects: int, workers: int = 1, clock: Any = time.process_time, **options: Any
) -> float:
    """Return the time of one subject's step in `motivlab.run`."""
    options |= {"agent_kwargs": {"planning_budget": budget}, "workers": workers, "progress": False}
    taken = seconds(lambda: motivlab.run(LINEAR, "dual", subjects=subjects, **options), clock=clock)
    return taken / subjects / options.get("steps", LIFE)


def own_loop_seconds(lives: int = 20) -> float:
    env = gym.make(LINEAR)

    def live() -> None:
        for seed in range(lives):
            agent, (state, _) = DualAgent(env, seed=seed), env.reset(seed=seed)
            for _ in range(LIFE):
                action = agent.act(state)
                after, reward, terminated, truncated, info = env.step(action)
                agent.observe(Transition(state, action, float(reward), after, terminated, truncated, info))
                state = after

    return seconds(live) / lives / LIFE


def measure() -> Iterator[Ratio]:
    for world in ("Linear", "YMaze"):
        name = f"gym_addiction:Addiction{world}-v0"
        yield Ratio(f"{world} step / FrozenLake", frozen_lake_seconds() / step_seconds(gym.make(name)), 2)
        yield Ratio(f"{world} vector of 1,024 / CartPole", cart_pole_seconds() / vector_step_seconds(name), 2)
    usual = population_seconds(50, 900)
    yield Ratio("dual, budget 50, one core / FrozenLake", frozen_lake_seconds() / usual)
    one, two = (population_seconds(50, 1_800, cores, time.perf_counter) for cores in (1, 2))
    yield Ratio("dual, two cores / one", one / two, 1.8)
    ring = population_seconds(50, 64, env_kwargs={"n_aftereffect": 500})
    yield Ratio("dual, time of a step with a ring of 500 / of 15", ring / usual)
    yield Ratio(
        "dual, time of a step in one life of a million / among 900",
        population_seconds(50, 1, steps=10**6) / usual,
    )
    if "DUAL_PEER" in os.environ:
        peer = runpy.run_path(os.environ["DUAL_PEER"])["measure"]

        def peer_seconds(budget: int, subjects: int) -> float:
            return 1 / max(peer(subjects, 0.6, budget)[0] for _ in range(3))

        for budget, subjects, target in ((5, 2_000, None), (50, 900, 2), (500, 96, 2), (5_000, 16, None)):
            ratio = peer_seconds(budget, subjects // 2) / population_seconds(budget, subjects)
            yield Ratio(f"dual, budget {budget:,}, one core / peer", ratio, target)
        yield Ratio("dual by act and observe / peer", peer_seconds(50, 300) / own_loop_seconds(), 0.25)
