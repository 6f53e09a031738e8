"""The floor and the ceiling against which agents are scored."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from agents.base import Agent, Env, Transition
from agents.chamber import RandomChamberAgent
from agents.discrete import DiscreteAgent
from agents.kernel_agent import learn_nothing
from gym_addiction.mazes.env import AddictionEnv
from gym_vigor.env import takes_latencies
from motivcore.checks import InputError
from motivcore.jit import kernel
from motivcore.kernels import batched
from motivcore.streams import below


@kernel
def act_at_random(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        step.action = below(agent, agent.n_actions)


@kernel
def even_probability(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        step.probability = 1 / agent.n_actions


class RandomDiscreteAgent(DiscreteAgent):
    act_kernel, observe_kernel, likelihood_kernel = act_at_random, learn_nothing, even_probability


class SamplingAgent(Agent):
    """Samples any action space."""

    def __init__(self, env: Env, *, seed: int | None = None) -> None:
        super().__init__(env, seed=seed)
        self.action_space = copy.deepcopy(env.action_space)
        self.action_space.seed(int(self.rng.integers(2**31)))

    def act(self, observation: Any) -> Any:
        return self.action_space.sample()

    def observe(self, transition: Transition) -> None:
        pass


@kernel
def follow_policy(subjects: Any, shared: Any, steps: Any) -> None:
    policies, _ = shared
    for agent, step in zip(subjects, steps):
        step.action = policies[agent.phase, step.state]


@kernel
def keep_time(subjects: Any, shared: Any, steps: Any) -> None:
    _, ends = shared
    for agent, step in zip(subjects, steps):
        agent.age += 1
        if step.truncated:
            agent.age = agent.phase = 0
        elif agent.age == ends[agent.phase] and agent.phase + 1 < len(ends):
            agent.phase += 1


class OptimalAddictionAgent(DiscreteAgent):
    """Is told the world, and follows the policy with the best long-run reward rate in each phase."""

    act_kernel, observe_kernel = follow_policy, keep_time

    @batched
    def __init__(self, env: Env, *, seed: int | None = None) -> None:
        from gym_addiction.mazes.solution import optimal_policy

        inner = env.unwrapped
        if not isinstance(inner, AddictionEnv) or _spaces(env) != _spaces(inner):
            raise InputError(
                "'optimal' knows the addiction worlds and FreeOperant-v0, with their own spaces; "
                f"it can't solve {env}"
            )
        policies = np.array([optimal_policy(inner.world, phase.terms) for phase in inner.phases])
        ends = np.cumsum([phase.steps for phase in inner.phases])
        super().__init__(env, seed=seed, fields=[("age", "i8"), ("phase", "i8")], shared=(policies, ends))


def _spaces(env: Env) -> tuple[Any, Any]:
    return env.observation_space, env.action_space


@batched
def random_agent(env: Env, *, seed: int | None = None) -> Agent:
    if all(isinstance(space, gym.spaces.Discrete) for space in _spaces(env)):
        return RandomDiscreteAgent(env, seed=seed)
    if takes_latencies(env) and _spaces(env) == _spaces(env.unwrapped):
        return RandomChamberAgent(env, seed=seed)
    return SamplingAgent(env, seed=seed)


@batched
def optimal_agent(env: Env, *, seed: int | None = None) -> Agent:
    if takes_latencies(env):
        from agents.vigor import OptimalChamberAgent

        return OptimalChamberAgent(env, seed=seed)
    return OptimalAddictionAgent(env, seed=seed)
