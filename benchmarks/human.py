"""The human tasks, and the models that are fitted to them."""

from collections.abc import Iterator
from functools import partial

import gymnasium as gym

import motivlab
from benchmarks.addiction import in_turns
from benchmarks.timing import Ratio, seconds, step_seconds, vector_step_seconds

MODELS = {"TwoStep": "hybrid", "ReversalBandit": "q-learning", "IowaGambling": "prospect"}


def measure() -> Iterator[Ratio]:
    lake, pole = partial(step_seconds, gym.make("FrozenLake-v1")), partial(vector_step_seconds, "CartPole-v1")
    for task, model in MODELS.items():
        name = f"gym_addiction:{task}-v0"
        yield Ratio(f"{task} step / FrozenLake", in_turns(lake, partial(step_seconds, gym.make(name))), 2)
        yield Ratio(
            f"{task} vector of 1,024 / CartPole", in_turns(pole, partial(vector_step_seconds, name)), 2
        )
        run = partial(motivlab.run, name, model, subjects=10_000, workers=1, progress=False)
        steps = run().subjects["steps"].sum()
        yield Ratio(f"{model} in {task}, one core / FrozenLake", lake() * steps / seconds(run))
