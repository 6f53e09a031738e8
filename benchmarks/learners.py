"""The online average-reward learners, against FrozenLake-v1's steps."""

import functools
from collections.abc import Iterator

import gymnasium as gym

import agents
import motivlab
from benchmarks import timing
from benchmarks.chamber import population_step_seconds
from benchmarks.timing import Ratio

LEARNERS = ("r-learning", "vigor-actor-critic")


def own_loop_seconds(env_id: str, name: str, steps: int = 20_000, **options: str) -> float:
    """Return the CPU time of one `act` and one `observe`, as a user's loop calls them, without the env's."""
    env = gym.make(env_id, **options)
    agent, lived = agents.make(name, env, seed=0), []
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        action = agent.act(observation)
        after, reward, terminated, truncated, info = env.step(action)
        lived.append(agents.Transition(observation, action, reward, after, terminated, truncated, info))
        agent.observe(lived[-1])
        observation = env.reset()[0] if terminated or truncated else after

    def relive() -> None:
        twin = agents.make(name, env, seed=0)
        for transition in lived:
            twin.act(transition.observation)
            twin.observe(transition)

    return timing.seconds(relive) / steps


def measure() -> Iterator[Ratio]:
    lake = timing.frozen_lake_seconds()
    for name in LEARNERS:
        for schedule in ("RR10", "FR64", "RI30", "PR", "RI40/RI120"):
            step = population_step_seconds(name, schedule, subjects=128, steps=10_000)
            yield Ratio(f"A population of {name} on {schedule}, one core / FrozenLake", lake / step, 20)
        step = population_step_seconds(name, "RI30", subjects=1, steps=1_000_000)
        yield Ratio(f"One {name} on RI30 for a million steps / FrozenLake", lake / step, 20)
        step = own_loop_seconds("FreeOperant-v0", name, schedule="RI30")
        yield Ratio(f"act and observe of {name} on RI30, in FrozenLake steps", step / lake)
    run = functools.partial(
        motivlab.run, "AddictionLinear-v0", "r-learning", subjects=2_000, workers=1, progress=False
    )
    step = timing.seconds(run) / run().subjects["steps"].sum()
    yield Ratio("A population of r-learning on AddictionLinear-v0, one core / FrozenLake", lake / step, 20)
    step = own_loop_seconds("AddictionLinear-v0", "r-learning")
    yield Ratio("act and observe of r-learning on AddictionLinear-v0, in FrozenLake steps", step / lake)
