"""The floor and the ceiling against which agents are scored."""

import copy
from typing import Any

import gymnasium as gym

from agents.base import Agent, Env, Transition
from agents.chamber import RandomChamberAgent
from agents.discrete import DiscreteAgent
from agents.kernel_agent import learn_nothing
from agents.optimal import OptimalPhasedAgent, OptimalTableAgent
from gym_vigor.env import takes_latencies
from motivcore.jit import kernel
from motivcore.kernels import batched
from motivcore.streams import below
from motivcore.tasks import Task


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


class ToldAgent(Agent):
    """Takes the env's own `optimal_action(state)`, which is quicker than solving a P that keeps changing."""

    def _set_up(self, env: Env) -> None:
        self._env: Any = env.unwrapped

    def check_env(self, env: Env) -> None:
        self._set_up(env)

    def act(self, observation: Any) -> Any:
        return self._env.optimal_action(observation)

    def observe(self, transition: Transition) -> None:
        pass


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
    inner = env.unwrapped
    # Kernels say that nothing but the tables decides a step.
    if hasattr(inner, "phase_tables") and Task(inner).kernels() and _spaces(env) == _spaces(inner):
        return OptimalPhasedAgent(env, seed=seed)
    if hasattr(inner, "optimal_action") and Task(inner).kernels() and _spaces(env) == _spaces(inner):
        return ToldAgent(env, seed=seed)
    return OptimalTableAgent(env, seed=seed)
