"""Kernel agents that choose an action and a latency in the free-operant chamber."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.base import Env, Transition
from agents.kernel_agent import KernelAgent, learn_nothing
from gym_vigor.adapters import latency_at_rule
from gym_vigor.chamber import blank_observations
from gym_vigor.env import chamber_of, complaint, spaces
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import kernel
from motivcore.kernels import batched
from motivcore.streams import below, uniform

_write_situation = records.packer("state", "features").pack_into
_read_choice = records.packer("action", "latency").unpack_from
_write_step = records.packer(
    *("state", "features", "action", "latency", "reward", "duration"),
    *("next_state", "next_features", "terminated", "truncated"),
).pack_into


class ChamberAgent(KernelAgent):
    """Checks observations and actions, and passes them to kernels.

    A kernel's `step.state` is twice the previous action, plus 1 if a pellet waits, and `step.features` holds
    each lever's memory from 0 to 1. The record has `n_actions`, `shortest` and `longest` (the latency range,
    which the act kernel must keep to) beside the subclass's `fields`.
    """

    _REBUILT = (*KernelAgent._REBUILT, "_chamber", "_states", "n_levers", "n_actions", "n_states")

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
        self._chamber = chamber = chamber_of(env, type(self).__name__)
        if env.observation_space != spaces(chamber)[0]:
            raise InputError(f"{type(self).__name__} needs the chamber's own observations; got {env}")
        self.n_levers, self.n_actions = len(chamber.levers), chamber.n_actions
        self.n_states = 2 * self.n_actions
        rows = blank_observations(self.n_levers)[:, : -self.n_levers].tolist()
        self._states = {tuple(row): state for state, row in enumerate(rows)}
        limits = [("n_actions", "i8"), ("shortest", "f8"), ("longest", "f8")]
        super().__init__(env, seed=seed, fields=[*fields, *limits], shared=shared, **parameters)

    def _allocate(self) -> None:
        super()._allocate()
        self.memory["n_actions"] = self.n_actions
        self.memory["shortest"], self.memory["longest"] = self._chamber.min_latency, self._chamber.max_latency

    @batched
    def act(self, observation: Any) -> tuple[int, float]:
        buffer = self._lone.buffer
        _write_situation(buffer, 0, *self.situation(observation))
        self._act()
        return _read_choice(buffer)

    @batched
    def observe(self, transition: Transition) -> None:
        observation, action, reward, after, terminated, truncated, info = transition
        if "duration" not in info:
            raise InputError(
                f"{type(self).__name__} chooses latencies, so it needs each step's duration: "
                "pass the env's info to Transition"
            )
        duration, chamber = info["duration"], self._chamber
        if not (math.isfinite(reward) and 0 < duration < math.inf):
            raise InputError(f"A step needs a finite reward and duration; got {reward!r} and {duration!r}")
        choice, latency = operator.index(action[0]), float(action[1])
        if not (0 <= choice < self.n_actions and chamber.min_latency <= latency <= chamber.max_latency):
            raise InputError(complaint(chamber, choice, latency))
        _write_step(
            self._lone.buffer,
            0,
            *self.situation(observation),
            choice,
            latency,
            reward,
            duration,
            *self.situation(after),
            terminated,
            truncated,
        )
        if self.cues:
            self._write_cues(info)
        self._observe()

    def situation(self, observation: Any) -> tuple[int, float, float]:
        """Return an observation's discrete state, and the two levers' memories."""
        try:
            values = np.asarray(observation).tolist()
            second = values.pop() if self.n_levers == 2 else 0.0
            first = values.pop()
            if 0.0 <= first <= 1.0 and 0.0 <= second <= 1.0:
                return self._states[tuple(values)], first, second
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            pass
        raise InputError(
            f"An observation is the previous action one-hot ({self.n_actions} numbers), the pellet flag and "
            f"{self.n_levers} more from 0 to 1; got {observation!r}"
        )


@kernel
def act_at_random(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        step.action = below(agent, agent.n_actions)
        step.latency = latency_at_rule(2 * uniform(agent) - 1, agent.shortest, agent.longest)


class RandomChamberAgent(ChamberAgent):
    """Takes any action, with a latency that is uniform on a log scale, as on the Box and Discrete ids."""

    act_kernel, observe_kernel = act_at_random, learn_nothing
