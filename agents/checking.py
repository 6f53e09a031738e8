"""Trying a custom agent, and telling its author what is wrong."""

import contextlib
import copy
import pickle
import random
import sys
import warnings
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import gym_addiction  # noqa: F401  (registers the ids)
import gym_vigor  # noqa: F401
from agents import registry
from agents.base import Agent, Env, GivesProbabilities, Transition
from agents.isolation import own_global_randomness
from motivcore import answers, checks


class _Trial(NamedTuple):
    actions: list[str]
    problems: list[str]
    drew: bool  # from a generator among its attributes


def check_agent(
    agent: str | registry.Maker, env: str | Env = "AddictionLinear-v0", *, steps: int = 300, **params: Any
) -> None:
    """Give an agent three short runs, and raise an `InputError` that lists whatever is wrong with it.

    `agent` is whatever `make` takes, and `params` are its parameters. Its own exceptions pass through.
    """
    steps = checks.integer("steps", steps, 1)
    maker = registry.resolve(agent)
    first, again, other = (_try(maker, env, steps, seed, params) for seed in (1, 1, 2))
    problems = [*first.problems, *other.problems]
    if first.actions != again.actions:
        problems.append(
            "The same seed gave two different runs. Pass seed on to super().__init__, draw only from "
            "self.rng (not from action_space.sample()), and keep what is learned on self, not on the class."
        )
    elif first.drew and first.actions == other.actions and not problems:
        problems.append(
            "It ignores its seed: it draws random numbers, yet two seeds gave the same run, so all subjects "
            "would be alike. Pass seed on to super().__init__, and draw from self.rng."
        )
    if problems:
        name = getattr(maker, "__name__", repr(maker))
        raise checks.InputError("\n- ".join([f"{name} is not sound:", *dict.fromkeys(problems)]))


def _try(maker: registry.Maker, given: str | Env, steps: int, seed: int, params: dict[str, Any]) -> _Trial:
    env = gym.make(given) if isinstance(given, str) else copy.deepcopy(given)
    with own_global_randomness(0), contextlib.closing(env):
        before = _global_states()
        with contextlib.closing(registry.make_seeded(maker, env, seed, params)) as agent:
            agent.begin(steps)
            generators = _generators(agent)
            actions, problems = _run(agent, env, steps)
            drew = _generators(agent) != generators
        problems += [
            f"It uses or reseeds the global random state of {name}, which subjects would share. Use self.rng."
            for name, state in _global_states().items()
            if before.get(name, state) != state
        ]
    return _Trial(actions, problems, drew)


def _run(agent: Agent, env: Env, steps: int) -> tuple[list[str], list[str]]:
    actions, problems = list[str](), list[str]()
    observation = answers.reset(env, 0)
    for step in range(steps):
        if isinstance(agent, GivesProbabilities) and not problems:
            problems += _probability_problems(agent, observation, env.action_space)
        action = agent.act(observation)
        if not _is_in(env.action_space, action):
            problems.append(f"At step {step} act returned {action!r}, which is not in {env.action_space}.")
            break
        actions.append(repr(action))
        answers.check_step(answer := env.step(action))
        after, reward, terminated, truncated, info = answer
        agent.observe(Transition(observation, action, float(reward), after, terminated, truncated, info))
        observation = env.reset()[0] if terminated or truncated else after
    return actions, problems


def _is_in(space: gym.Space[Any], action: Any) -> bool:
    with warnings.catch_warnings(action="ignore"):  # Gymnasium remarks on a latency that is a plain float
        return space.contains(action)


def _probability_problems(agent: GivesProbabilities, observation: Any, space: gym.Space[Any]) -> list[str]:
    try:
        given = np.asarray(agent.action_probabilities(observation), float)
    except NotImplementedError:
        return []
    if given.shape == (getattr(space, "n", None),) and given.min() >= 0 and np.isclose(given.sum(), 1):
        return []
    return [f"action_probabilities must give a number for each action, adding up to 1; it gave {given}."]


def _generators(agent: Agent) -> bytes:
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    return pickle.dumps([each for each in vars(agent).values() if isinstance(each, kinds)])


def _global_states() -> dict[str, bytes]:
    states = {"Python": random.getstate(), "NumPy": np.random.get_state()}  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().tolist()
    return {name: pickle.dumps(state) for name, state in states.items()}
