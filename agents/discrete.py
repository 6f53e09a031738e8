"""Kernel agents for worlds with discrete observations and actions."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agents.base import Env, Transition
from agents.kernel_agent import KernelAgent
from motivcore import records
from motivcore.checks import InputError
from motivcore.kernels import batched
from motivcore.tasks import TRIAL_ENDED

MAX_TABLE = 2**24  # states times actions

_write_state = records.packer("state").pack_into
_write_choice = records.packer("state", "action").pack_into
_read_action = records.packer("action").unpack_from
_read_probability = records.packer("probability").unpack_from
_write_step = records.packer(
    "state", "action", "reward", "duration", "next_state", "terminated", "truncated", "trial_ended"
).pack_into


def discrete_sizes(env: Env, agent: object) -> tuple[int, int]:
    """Return the numbers of states and actions, or explain why `agent` can't run in `env`."""
    states, actions = env.observation_space, env.action_space
    name = type(agent).__name__
    if not (isinstance(states, gym.spaces.Discrete) and isinstance(actions, gym.spaces.Discrete)):
        raise InputError(
            f"{name} needs Discrete observations and actions, as in AddictionLinear-v0 or FrozenLake-v1; "
            f"this env has observations {states} and actions {actions}"
        )
    n_states, n_actions = int(states.n), int(actions.n)
    if n_states * n_actions > MAX_TABLE:
        raise InputError(f"{name} holds up to {MAX_TABLE:,} state-action pairs; got {n_states * n_actions:,}")
    return n_states, n_actions


class DiscreteAgent(KernelAgent):
    """Checks states and actions, and passes them to kernels counted from 0.

    The record has `n_states` and `n_actions` beside the subclass's `fields`.
    """

    _REBUILT = (*KernelAgent._REBUILT, "n_states", "n_actions", "_first_state", "_first_action")

    @batched
    def __init__(
        self,
        env: Env,
        *,
        seed: int | None = None,
        fields: Sequence[records.Field] = (),
        shared: Any = records.NOTHING_SHARED,
        **parameters: Any,
    ) -> None:
        self.n_states, self.n_actions = discrete_sizes(env, self)
        self._first_state = int(getattr(env.observation_space, "start", 0))
        self._first_action = int(getattr(env.action_space, "start", 0))
        sizes = [("n_states", "i8"), ("n_actions", "i8")]
        super().__init__(env, seed=seed, fields=[*fields, *sizes], shared=shared, **parameters)

    def _allocate(self) -> None:
        super()._allocate()
        self.memory["n_states"], self.memory["n_actions"] = self.n_states, self.n_actions

    @batched
    def act(self, observation: Any) -> int:
        buffer = self._lone.buffer
        _write_state(buffer, 0, self._state(observation))
        self._act()
        action: int = _read_action(buffer)[0]
        return action + self._first_action

    @batched
    def observe(self, transition: Transition) -> None:
        observation, action, reward, after, terminated, truncated, info = transition
        duration, trial_ended = info.get("duration", 1.0), info.get(TRIAL_ENDED, False)
        if not (math.isfinite(reward) and 0 < duration < math.inf):
            raise InputError(f"A step needs a finite reward and duration; got {reward!r} and {duration!r}")
        _write_step(
            self._lone.buffer,
            0,
            self._state(observation),
            _index("action", action, self._first_action, self.n_actions),
            reward,
            duration,
            self._state(after),
            terminated or trial_ended,
            truncated,
            trial_ended,
        )
        if self.cues:
            self._write_cues(info)
        self._observe()

    @batched
    def action_probabilities(self, observation: Any) -> NDArray[np.float64]:
        """Return the probability of each action. It leaves the agent's random stream where it was."""
        buffer, stream = self._lone.buffer, self.memory["stream"].copy()
        probabilities = np.empty(self.n_actions)
        for action in range(self.n_actions):
            _write_choice(buffer, 0, self._state(observation), action)
            self._likelihood()
            (probabilities[action],) = _read_probability(buffer)
            self.memory["stream"] = stream
        return probabilities

    def _state(self, observation: Any) -> int:
        return _index("observation", observation, self._first_state, self.n_states)


def _index(name: str, value: Any, first: int, count: int) -> int:
    try:
        index = operator.index(value) - first
    except TypeError:
        index = -1
    if 0 <= index < count:
        return index
    raise InputError(f"{name} must be a whole number from {first} to {first + count - 1}; got {value!r}")
