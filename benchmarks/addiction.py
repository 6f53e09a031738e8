"""The addiction worlds and the dual agent, through each interface.

To compare with another implementation of the dual agent, set DUAL_PEER to a Python file whose
`measure(subjects, mb_weight, budget)` returns its steps a CPU second, first in a tuple.
"""

import os
import runpy
import time
from collections.abc import Callable, Iterator
from functools import partial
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

LINEAR, RUN_STEPS = "gym_addiction:AddictionLinear-v0", 1_050


def population_seconds(
    budget: int,
    subjects: int,
    workers: int = 1,
    clock: Any = time.process_time,
    agent: Any = (),
    **options: Any,
) -> float:
    """Return the time of one subject's step in `motivlab.run`."""
    parameters = {"planning_budget": budget, **dict(agent)}
    options |= {"agent_kwargs": parameters, "workers": workers, "progress": False}
    taken = seconds(lambda: motivlab.run(LINEAR, "dual", subjects=subjects, **options), 2, clock)
    return taken / subjects / options.get("steps", RUN_STEPS)


def own_loop_seconds(runs: int = 20) -> float:
    env = gym.make(LINEAR)

    def live() -> None:
        for seed in range(runs):
            agent, (state, _) = DualAgent(env, seed=seed), env.reset(seed=seed)
            for _ in range(RUN_STEPS):
                action = agent.act(state)
                after, reward, terminated, truncated, info = env.step(action)
                agent.observe(Transition(state, action, float(reward), after, terminated, truncated, info))
                state = after

    return seconds(live) / runs / RUN_STEPS


def in_turns(first: Callable[[], float], second: Callable[[], float]) -> float:
    """Return the ratio of two timings. They take turns, so that other work on the machine slows both."""
    above, below = zip(*((first(), second()) for _ in range(2)))
    return float(min(above) / min(below))


def measure() -> Iterator[Ratio]:
    for world in ("Linear", "YMaze"):
        name = f"gym_addiction:Addiction{world}-v0"
        yield Ratio(f"{world} step / FrozenLake", frozen_lake_seconds() / step_seconds(gym.make(name)), 2)
        yield Ratio(f"{world} vector of 1,024 / CartPole", cart_pole_seconds() / vector_step_seconds(name), 2)
    usual = population_seconds(50, 900)
    yield Ratio("dual, budget 50, one core / FrozenLake", frozen_lake_seconds() / usual)
    one, two = (population_seconds(50, 1_800, cores, time.perf_counter) for cores in (1, 2))
    yield Ratio("dual, two cores / one", one / two, 1.8)
    usual_step = partial(population_seconds, 50, 400)
    ring = partial(population_seconds, 50, 400, env_kwargs={"n_aftereffect": 500})
    yield Ratio("dual, time of a step with a ring of 500 / of 15", in_turns(ring, usual_step), 2, True)
    # What a plan costs depends on what was learned, and pure planners all learn much the same.
    alone, among = (partial(population_seconds, 50, n, agent={"mb_weight": 1}, steps=200_000) for n in (1, 8))
    yield Ratio("dual, time of a step in a lone run / in a population", in_turns(alone, among), 1.2, True)
    harder: dict[str, dict[str, Any]] = {
        "of a pure planner over 10,000": {"agent": {"mb_weight": 1}, "steps": 10_000},
        "with a drug reward of 1,000": {"env_kwargs": {"drug_reward": 1_000}},
        **{f"at temperature {each}": {"agent": {"planning_temperature": each}} for each in (0.3, 0.1, 0.01)},
    }
    for what, options in harder.items():
        ratio = in_turns(partial(population_seconds, 50, 64, **options), usual_step)
        yield Ratio(f"dual, time of a step {what} / usual", ratio)
    if "DUAL_PEER" in os.environ:
        peer = runpy.run_path(os.environ["DUAL_PEER"])["measure"]

        def peer_seconds(budget: int, subjects: int) -> float:
            return 1 / max(peer(subjects, 0.6, budget)[0] for _ in range(2))

        for budget, subjects, target in ((5, 900, None), (50, 500, 1.5), (500, 96, 2), (5_000, 12, None)):
            ratio = in_turns(
                *(partial(each, budget, subjects) for each in (peer_seconds, population_seconds))
            )
            yield Ratio(f"dual, budget {budget:,}, one core / peer", ratio, target)
        ratio = in_turns(partial(peer_seconds, 50, 300), own_loop_seconds)
        yield Ratio("dual by act and observe / peer", ratio, 0.25)
