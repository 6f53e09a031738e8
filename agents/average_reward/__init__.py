"""Online learners that maximise reward per unit of time, from observations, rewards and durations alone."""

from typing import Any

import gymnasium as gym

from agents.base import Agent, Env
from agents.registry import make


def r_learning_agent(env: Env, *, seed: int | None = None, **params: Any) -> Agent:
    """Return the form of R-learning that suits `env`: on a table, or with latencies in the chamber."""
    if isinstance(env.action_space, gym.spaces.Tuple):
        return make("agents.average_reward.r_learning:RLearningAgent", env, seed=seed, **params)
    return make("agents.average_reward.discrete:DiscreteRLearningAgent", env, seed=seed, **params)
