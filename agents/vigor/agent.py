"""Agents that are told the chamber and solve it."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.base import Env, parameter
from agents.chamber import ChamberAgent
from agents.kernel_agent import learn_nothing
from agents.vigor import envelope, softmax
from gym_vigor.env import FreeOperantEnv, chamber_of
from gym_vigor.equations import Floats, LatencyLaw, state_value
from gym_vigor.exact import Policy, Solution, solve
from gym_vigor.exact.lattice import corners
from gym_vigor.exact.solution import MAX_DOPAMINE, MAX_INVERSE_TEMPERATURE
from motivcore import checks, records
from motivcore.jit import kernel
from motivcore.kernels import batched


class SolvingAgent(ChamberAgent):
    """Holds the chamber's `solution`, solves again when the chamber changes, and learns nothing."""

    observe_kernel = learn_nothing

    _REBUILT = (*ChamberAgent._REBUILT, "solution")

    @batched
    def _set_up(self, env: Env) -> None:
        self.env_changed(env)

    @batched
    def env_changed(self, env: Env) -> None:
        self.solution = solve(chamber_of(env, type(self).__name__))
        self._share(self._tables())

    @property
    def optimal_rate(self) -> float:
        """R*: the best long-run reward a second."""
        return self.solution.optimal_rate

    def value(self, observation: Any) -> float:
        """Return V, which is 0 where a session starts."""
        return float(state_value(self.solution.best(*self._where(observation))[0][0]))

    def long_run(self) -> dict[str, float]:
        """Return this agent's exact long-run rates and mean latencies, named as `motivlab.run` names them."""
        return self.solution.long_run(self._policy())

    def _where(self, observation: Any) -> tuple[int, list[float]]:
        state, *memories = self.situation(observation)
        return int(state), memories

    def _tables(self) -> Any:
        raise NotImplementedError

    def _policy(self) -> Policy:
        raise NotImplementedError


class VigorAgent(SolvingAgent):
    """Solves Eq. 1 and acts by Eq. 3, a softmax over actions and continuous latencies.

    `inverse_temperature` is the paper's beta. `tonic_dopamine` scales the price of a latency and leaves V
    as it is: the paper's depletion is 0.4.
    """

    act_kernel = softmax.act

    inverse_temperature: float = parameter(
        default=3.0, low=0, high=MAX_INVERSE_TEMPERATURE, symbol="β", meaning="Sharpness of Eq. 3's softmax"
    )
    tonic_dopamine: float = parameter(
        default=1.0, low=0, high=MAX_DOPAMINE, symbol="k", meaning="Multiplies the price of a latency"
    )

    def _fields(self) -> Sequence[records.Field]:
        return envelope.FIELDS

    def migrate(self, arrays: dict[str, Any], version: int) -> dict[str, Any]:
        """The envelopes are worked out from the chamber, so they start afresh."""
        return arrays | {name: self.memory[name] for name, *_ in envelope.FIELDS}

    def q(self, observation: Any, latencies: ArrayLike) -> Floats:
        """Return Eq. 2 under this agent's tonic dopamine, with a row for each action."""
        qs = self.solution.q(*self._where(observation), latencies, self.tonic_dopamine)
        return qs.reshape(self.n_actions, *np.shape(latencies))

    def best_action(self, observation: Any) -> tuple[int, float]:
        (qs,), (latencies,) = self.solution.best(*self._where(observation), self.tonic_dopamine)
        return int(qs.argmax()), float(latencies[qs.argmax()])

    def latency_law(self, action: int, previous: int) -> LatencyLaw:
        """Return the distribution of an action's latencies after `previous`, on a ratio schedule."""
        chamber = self.solution.chamber
        if self.solution.lattice.terms["is_timed"]:
            raise checks.InputError(f"latency_law holds on ratio schedules, and not on {chamber.label}")
        cell = tuple(checks.integer("An action", each, 0, self.n_actions - 1) for each in (action, previous))
        cost, price = float(chamber.vigor_cost_table()[cell]), self.tonic_dopamine * self.optimal_rate
        return LatencyLaw(cost, price, self.inverse_temperature, chamber.min_latency, chamber.max_latency)

    def _tables(self) -> Any:
        return envelope.tables(self.solution)

    def _policy(self) -> Policy:
        return self.solution.softmax(self.inverse_temperature, self.tonic_dopamine)


@kernel
def act_greedily(subjects: Any, shared: Any, steps: Any) -> None:
    """Take the action whose interpolated Q is highest, after its interpolated latency."""
    terms, qs, latencies = shared
    for agent, step in zip(subjects, steps):
        nodes, weights = corners(terms[0], np.float64(step.features[0]), np.float64(step.features[1]))
        top = -np.inf
        for action in range(agent.n_actions):
            q = latency = 0.0
            for k in range(4):
                q += weights[k] * qs[step.state, nodes[k], action]
                latency += weights[k] * latencies[step.state, nodes[k], action]
            if q > top:
                top, step.action, step.latency = q, action, min(max(latency, agent.shortest), agent.longest)


@functools.lru_cache(maxsize=32)
def _greedy_tables(solution: Solution) -> tuple[Any, ...]:
    lattice = solution.lattice
    tables = solution.best(lattice.states, lattice.features)
    return lattice.terms, *(each.reshape(lattice.shape[0], -1, lattice.n_actions) for each in tables)


class OptimalChamberAgent(SolvingAgent):
    """The hard maximum of Eq. 1, which earns R*."""

    act_kernel = act_greedily

    @batched
    def _set_up(self, env: Env) -> None:
        if type(env.unwrapped).step is not FreeOperantEnv.step:
            raise checks.InputError(f"'optimal' can't know what {type(env.unwrapped).__name__}.step does")
        super()._set_up(env)

    def _tables(self) -> Any:
        return _greedy_tables(self.solution)

    def _policy(self) -> Policy:
        return self.solution.greedy()
