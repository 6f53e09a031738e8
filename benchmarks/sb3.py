"""What it costs to put Stable-Baselines3 behind `act` and `observe`."""

import copy
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.logger import Logger

import gym_vigor
import motivlab
from agents.sb3.algorithms import find
from agents.sb3.presets import preset
from benchmarks.timing import Ratio

LINEAR, CHAMBER = "AddictionLinear-v0", "FreeOperant-v0"
RUNS = [
    ("dqn", LINEAR, 1_050),
    ("ppo", LINEAR, 1_050),
    ("a2c", LINEAR, 1_050),
    ("dqn", CHAMBER, 3_000),
    ("ppo", CHAMBER, 2_048),
    ("sac", CHAMBER, 1_200),
    ("td3", CHAMBER, 2_600),
]


def plain_learn(name: str, env_id: str, steps: int) -> None:
    env = gym.make(env_id)
    if env_id == CHAMBER:
        env = (gym_vigor.DiscreteActions if name == "dqn" else gym_vigor.BoxActions)(env)
    settings = copy.deepcopy(preset(name, env.action_space, in_chamber=env_id == CHAMBER, given=()))
    settings.pop("reward_scale", None)
    model = find(name)("MlpPolicy", env, seed=0, device="cpu", **settings)
    model.set_logger(Logger(None, []))
    model.learn(steps)


def elapsed(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    work()
    return clock() - began


def overhead(name: str, env_id: str, steps: int) -> float:
    def ours() -> None:
        motivlab.run(env_id, name, subjects=1, steps=steps, workers=1, progress=False)

    # In turns, so that a busy spell slows both. The median leaves out the warm-up.
    return statistics.median(
        elapsed(ours) / elapsed(lambda: plain_learn(name, env_id, steps)) for _ in range(5)
    )


def measure() -> Iterator[Ratio]:
    torch.set_num_threads(1)  # plain `learn` at its best: more threads only add CPU time
    for name, env_id, steps in RUNS:
        what = f"CPU time of `{name}` through `run` / its own `learn`, {env_id}"
        yield Ratio(what, overhead(name, env_id, steps), 1.15, at_most=True)

    def wall_time(workers: int) -> float:
        options: dict[str, Any] = {"subjects": 40, "workers": workers, "progress": False}
        return elapsed(lambda: motivlab.run(LINEAR, "a2c", **options), time.perf_counter)

    yield Ratio("40 runs of `a2c`: speed with two workers / one", wall_time(1) / wall_time(2))
